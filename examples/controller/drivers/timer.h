// Time, from the core's generic timer.
#pragma once

#include "mmio.h"

// Call after irq_init().
void timer_init(void);

// Microseconds since reset.
uint64_t now_us(void);

// Sleeps with interrupts unmasked. Not for use in a handler.
void sleep_until_us(uint64_t deadline);
void sleep_us(uint64_t duration);

// Waits until the bits of `mask` in a register read as `want`, looking every
// `interval_us`. Returns false if they still do not after a hundred looks.
bool await_bits(uintptr_t address, uint32_t mask, uint32_t want, uint32_t interval_us);
