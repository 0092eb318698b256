// A guest for SiFive's FU540. Hart 0 sleeps for a second and prints a random number; the others only sleep.

#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(uintptr_t)(address))

#define UART_DATA     REG(0x10010000)
#define UART_TRANSMIT REG(0x10010008)
#define COMPARE_LOW   REG(0x02004000)
#define COMPARE_HIGH  REG(0x02004004)
#define RNG_CONTROL   REG(0x50000000)
#define RNG_DATA      REG(0x50000008)

enum { TIMER_HZ = 1000000, TIMER_INTERRUPT = 0x80, RNG_ENABLE = 4 };

__attribute__((naked)) void _start(void)
{
	__asm__("	csrr a0, mhartid\n"
		"	bnez a0, 1f\n"
		"	li sp, 0x80002000\n"
		"	call main\n"
		"1:	csrw mie, zero\n"
		"	wfi\n"
		"	j 1b");
}

int main(void)
{
	COMPARE_LOW = TIMER_HZ;
	COMPARE_HIGH = 0;
	__asm__ volatile("csrw mie, %0; wfi" : : "r"(TIMER_INTERRUPT));

	RNG_CONTROL = RNG_ENABLE;
	uint32_t number = RNG_DATA;

	UART_TRANSMIT = 1;
	for (const char *c = "random "; *c; c++)
		UART_DATA = *c;
	for (int shift = 28; shift >= 0; shift -= 4)
		UART_DATA = "0123456789abcdef"[number >> shift & 0xf];
	UART_DATA = '\n';
	return 0;
}
