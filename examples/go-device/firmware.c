/* Has the CRC engine checksum a string, sleeps until its interrupt, and prints the result. */
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))

#define UART_DATA    REG(0x40000000)
#define UART_CONTROL REG(0x40000030)
#define CRC_ADDRESS  REG(0x40001000)
#define CRC_LENGTH   REG(0x40001004)
#define CRC_START    REG(0x40001008)
#define CRC_STATUS   REG(0x4000100c)
#define CRC_RESULT   REG(0x40001010)
#define NVIC_ENABLE  REG(0xe000e100)

enum { UART_TRANSMIT = 0x101, CRC_IRQ = 0, FIRST_IRQ_VECTOR = 16, STACK_TOP = 0x10000 };

static void print(const char *text)
{
	while (*text)
		UART_DATA = *text++;
}

static void crc_interrupt(void)
{
	uint32_t result = CRC_RESULT;

	CRC_STATUS = CRC_STATUS;
	print("crc ");
	for (int shift = 28; shift >= 0; shift -= 4)
		UART_DATA = "0123456789abcdef"[result >> shift & 0xf];
	print("\n");
}

void reset(void)
{
	static const char message[] = "123456789";

	UART_CONTROL = UART_TRANSMIT;
	print("starting the engine\n");
	NVIC_ENABLE = 1 << CRC_IRQ;
	CRC_ADDRESS = (uintptr_t)message;
	CRC_LENGTH = sizeof message - 1;
	CRC_START = 1;
	for (;;)
		__asm__ volatile("wfi");
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
	(void (*)(void))STACK_TOP,
	reset,
	[FIRST_IRQ_VECTOR + CRC_IRQ] = crc_interrupt,
};
