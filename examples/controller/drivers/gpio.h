// The header's pins, GPIO 0 to 27.
#pragma once

#include "rp1.h"

enum gpio_pull { GPIO_FLOAT = 0, GPIO_PULL_DOWN = BIT(2), GPIO_PULL_UP = BIT(3) };

// Columns of the datasheet's table of pin functions.
enum gpio_function {
	GPIO_SPI0 = 0,
	GPIO_PWM0 = 0,
	GPIO_UART1_TO_4 = 2,
	GPIO_I2C = 3,
	GPIO_UART0 = 4,
	GPIO_SOFTWARE = 5,
};

// Hands a pin to a block.
void gpio_select(unsigned pin, enum gpio_function function, enum gpio_pull pull);

void gpio_input(unsigned pin, enum gpio_pull pull);
void gpio_output(unsigned pin, bool level);

bool gpio_read(unsigned pin);
void gpio_write(unsigned pin, bool level);

// A rising edge raises RP1_VECTOR_GPIO until gpio_clear_edge().
void gpio_interrupt_on_rise(unsigned pin);
void gpio_clear_edge(unsigned pin);
