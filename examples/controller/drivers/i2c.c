#include "i2c.h"

#include "timer.h"

enum {
	CONTROL = 0x00,
	TARGET = 0x04,
	DATA = 0x10,
	FAST_HIGH_TICKS = 0x1c,
	FAST_LOW_TICKS = 0x20,
	INTERRUPT_MASK = 0x30,
	EVENTS = 0x34,
	CLEAR_EVENTS = 0x40,
	ENABLE = 0x6c,
};

enum { CONTROL_MASTER = BIT(0), CONTROL_FAST = 2 << 1, CONTROL_RESTART = BIT(5), CONTROL_NO_SLAVE = BIT(6) };
enum { DATA_READ = BIT(8), DATA_STOP = BIT(9) };
enum { EVENT_ABORT = BIT(6), EVENT_STOP = BIT(9) };

enum { BIT_TICKS = RP1_SYSTEM_HZ / 400000, BYTE_US = 25 };

void i2c_init(uintptr_t bus)
{
	write32(bus + ENABLE, false);
	write32(bus + CONTROL, CONTROL_MASTER | CONTROL_FAST | CONTROL_RESTART | CONTROL_NO_SLAVE);
	write32(bus + FAST_HIGH_TICKS, BIT_TICKS * 2 / 5);
	write32(bus + FAST_LOW_TICKS, BIT_TICKS * 3 / 5);
	write32(bus + INTERRUPT_MASK, 0);
}

bool i2c_transfer(uintptr_t bus, uint8_t target, const uint8_t *out, size_t out_size, uint8_t *in, size_t in_size)
{
	size_t size = out_size + in_size;
	if (size == 0 || size > I2C_MAX_TRANSFER)
		return false;

	write32(bus + TARGET, target);
	write32(bus + ENABLE, true);
	for (size_t i = 0; i < size; i++)
		write32(bus + DATA, (i < out_size ? out[i] : DATA_READ) | (i == size - 1 ? DATA_STOP : 0));

	sleep_us(BYTE_US * (size + 2)); // the address goes out up to twice
	bool ok = await_bits(bus + EVENTS, EVENT_STOP, EVENT_STOP, BYTE_US) && !(read32(bus + EVENTS) & EVENT_ABORT);
	for (size_t i = 0; ok && i < in_size; i++)
		in[i] = (uint8_t)read32(bus + DATA);

	read32(bus + CLEAR_EVENTS);
	write32(bus + ENABLE, false);
	return ok;
}
