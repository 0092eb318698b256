#include "spi.h"

#include "timer.h"

enum { CONTROL = 0x00, ENABLE = 0x08, SELECT = 0x10, DIVIDER = 0x14, RX_LEVEL = 0x24, INTERRUPT_MASK = 0x2c, DATA = 0x60 };
enum { CONTROL_8_BITS = 7 << 16 };
enum { SPI_HZ = 1000000, BYTE_US = 8 };

bool spi_exchange(uintptr_t bus, unsigned chip_select, uint8_t *data, size_t size)
{
	if (size > SPI_MAX_TRANSFER)
		return false;

	write32(bus + CONTROL, CONTROL_8_BITS);
	write32(bus + DIVIDER, RP1_SYSTEM_HZ / SPI_HZ);
	write32(bus + INTERRUPT_MASK, 0);
	write32(bus + ENABLE, true);

	// The chip select lets go whenever the FIFO runs dry, so fill it before selecting.
	for (size_t i = 0; i < size; i++)
		write32(bus + DATA, data[i]);
	write32(bus + SELECT, BIT(chip_select));

	bool ok = await_bits(bus + RX_LEVEL, ~0u, (uint32_t)size, BYTE_US);
	for (size_t i = 0; ok && i < size; i++)
		data[i] = (uint8_t)read32(bus + DATA);

	write32(bus + ENABLE, false);
	write32(bus + SELECT, 0);
	return ok;
}
