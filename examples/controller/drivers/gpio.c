#include "gpio.h"

#define IO_BANK (RP1 + 0xd0000)
#define RIO     (RP1 + 0xe0000)
#define PADS    (RP1 + 0xf0000)

#define CONTROL(pin) (IO_BANK + 4 + 8 * (pin))
#define PAD(pin)     (PADS + 4 + 4 * (pin))

enum { PCIE_INTERRUPT_ENABLE = 0x11c };
enum { RIO_OUT = 0, RIO_OUTPUT_ENABLE = 4, RIO_IN = 8 };
enum { CONTROL_FUNCTION = 0x1f, CONTROL_ON_RISE = BIT(21), CONTROL_CLEAR_EDGES = BIT(28) };
enum { PAD_SCHMITT = BIT(1), PAD_4_MA = 1 << 4, PAD_INPUT_ENABLE = BIT(6) };

void gpio_select(unsigned pin, enum gpio_function function, enum gpio_pull pull)
{
	modify32(CONTROL(pin), CONTROL_FUNCTION, function);
	write32(PAD(pin), PAD_INPUT_ENABLE | PAD_4_MA | PAD_SCHMITT | pull);
}

void gpio_input(unsigned pin, enum gpio_pull pull)
{
	write32(RIO + RP1_CLEAR + RIO_OUTPUT_ENABLE, BIT(pin));
	gpio_select(pin, GPIO_SOFTWARE, pull);
}

void gpio_output(unsigned pin, bool level)
{
	// The level comes first, so that the pin never shows the other one.
	gpio_write(pin, level);
	write32(RIO + RP1_SET + RIO_OUTPUT_ENABLE, BIT(pin));
	gpio_select(pin, GPIO_SOFTWARE, GPIO_FLOAT);
}

bool gpio_read(unsigned pin)
{
	return read32(RIO + RIO_IN) & BIT(pin);
}

void gpio_write(unsigned pin, bool level)
{
	write32(RIO + (level ? RP1_SET : RP1_CLEAR) + RIO_OUT, BIT(pin));
}

void gpio_interrupt_on_rise(unsigned pin)
{
	gpio_clear_edge(pin);
	write32(CONTROL(pin) + RP1_SET, CONTROL_ON_RISE);
	write32(IO_BANK + RP1_SET + PCIE_INTERRUPT_ENABLE, BIT(pin));
}

void gpio_clear_edge(unsigned pin)
{
	write32(CONTROL(pin) + RP1_SET, CONTROL_CLEAR_EDGES);
}
