/* Draws a ticket for each key that is pressed, and has it doubled. */
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))

#define UART_DATA      REG(0x40000000)
#define UART_FLAGS     REG(0x40000018)
#define UART_CONTROL   REG(0x40000030)
#define TICKET         REG(0x40001000)
#define DOUBLER_INPUT  REG(0x40002000)
#define DOUBLER_RESULT REG(0x40002004)
#define NVIC_ENABLE    REG(0xe000e100)

enum { UART_ON = 0x301, UART_EMPTY = 0x10, DOUBLER_IRQ = 0, FIRST_IRQ_VECTOR = 16, STACK_TOP = 0x10000 };

static void report(const char *what, uint32_t digit)
{
	for (const char *c = what; *c; c++)
		UART_DATA = *c;
	UART_DATA = '0' + digit % 10;
	UART_DATA = '\n';
}

static void doubler_interrupt(void)
{
	report("doubled ", DOUBLER_RESULT);
}

void reset(void)
{
	UART_CONTROL = UART_ON;
	NVIC_ENABLE = 1 << DOUBLER_IRQ;
	for (;;) {
		uint32_t ticket = TICKET;

		report("ticket ", ticket);
		DOUBLER_INPUT = ticket;
		while (UART_FLAGS & UART_EMPTY) {
		}
		(void)UART_DATA;
	}
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
	(void (*)(void))STACK_TOP,
	reset,
	[FIRST_IRQ_VECTOR + DOUBLER_IRQ] = doubler_interrupt,
};
