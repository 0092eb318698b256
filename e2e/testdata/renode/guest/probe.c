// A Pi 5 guest that does what it is told: a letter, hexadecimal arguments, and a newline.
//
//   r ADDRESS        read a word          j ADDRESS       jump
//   w ADDRESS VALUE  write a word         s MICROSECONDS  sleep
//   p ADDRESS COUNT  read many times      g               bring up RP1, with GPIO 17 as an input
//   x                print a '!' between two stores to `stage`

#include "console.h"
#include "gpio.h"
#include "timer.h"
#include "uart.h"

volatile uint32_t stage;

__attribute__((noinline)) static uint32_t peek(uintptr_t address, uint64_t count)
{
	uint32_t value = 0;

	while (count--)
		value = read32(address);
	return value;
}

__attribute__((noinline)) static void poke(uintptr_t address, uint32_t value)
{
	write32(address, value);
}

// Reads the rest of a line.
static void read_arguments(uint64_t arguments[2])
{
	int index = -1;

	for (uint8_t c; (c = uart_get(CONSOLE)) != '\n' && c != '\r';) {
		if (c == ' ')
			index = index < 1 ? index + 1 : 1;
		else if (index >= 0)
			arguments[index] = arguments[index] << 4 | (c <= '9' ? c - '0' : c - 'a' + 10);
	}
}

int main(void)
{
	irq_init();
	timer_init();
	for (;;) {
		uint64_t arguments[2] = {0, 0};

		print("probe> ");
		uint8_t command = uart_get(CONSOLE);
		read_arguments(arguments);
		switch (command) {
		case 'r':
		case 'p':
			print("read %08x\n", peek(arguments[0], command == 'p' ? arguments[1] : 1));
			break;
		case 'w':
			poke(arguments[0], (uint32_t)arguments[1]);
			break;
		case 'j':
			((void (*)(void))arguments[0])();
			break;
		case 's':
			sleep_us(arguments[0]);
			print("awake\n");
			break;
		case 'g':
			rp1_init();
			gpio_input(17, GPIO_PULL_DOWN);
			break;
		case 'x':
			stage = 1;
			write32(CONSOLE, '!');
			stage = 2;
			break;
		}
	}
}
