#include "uart.h"

#include "timer.h"

enum { DR = 0x00, FR = 0x18, IBRD = 0x24, FBRD = 0x28, LCRH = 0x2c, CR = 0x30 };

enum {
	FR_RX_EMPTY = BIT(4),
	FR_TX_FULL = BIT(5),
	LCRH_FIFOS = BIT(4),
	LCRH_8_BITS = 3 << 5,
	CR_ENABLE = BIT(0),
	CR_TX = BIT(8),
	CR_RX = BIT(9),
};

// At 115200 baud a FIFO takes longer than this to fill or to run dry.
enum { POLL_US = 500 };

void uart_init(uintptr_t uart, uint32_t baud)
{
	// The divisor is clock / (16 * baud), with six fraction bits.
	uint32_t divisor = (4 * RP1_CRYSTAL_HZ + baud / 2) / baud;

	rp1_clock_start(RP1_CLOCK_UART);
	write32(uart + CR, 0);
	write32(uart + IBRD, divisor >> 6);
	write32(uart + FBRD, divisor & 63);
	write32(uart + LCRH, LCRH_8_BITS | LCRH_FIFOS);
	write32(uart + CR, CR_ENABLE | CR_TX | CR_RX);
}

void uart_put(uintptr_t uart, uint8_t byte)
{
	// This spins rather than sleeps, so that fatal() can print from any state.
	while (read32(uart + FR) & FR_TX_FULL) {
	}
	write32(uart + DR, byte);
}

uint8_t uart_get(uintptr_t uart)
{
	while (read32(uart + FR) & FR_RX_EMPTY)
		sleep_us(POLL_US);
	return (uint8_t)read32(uart + DR);
}
