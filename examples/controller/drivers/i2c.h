// RP1's I2C controllers, at 400 kHz.
#pragma once

#include "rp1.h"

#define I2C(n) (RP1 + 0x70000 + 0x4000 * (n))

// The most bytes, written and read together, in one transfer: what the FIFO holds.
enum { I2C_MAX_TRANSFER = 32 };

void i2c_init(uintptr_t bus);

// Writes `out`, then reads `in` after a repeated start. Either may be empty.
// Returns false if the target refuses a byte or the bus hangs.
bool i2c_transfer(uintptr_t bus, uint8_t target, const uint8_t *out, size_t out_size, uint8_t *in, size_t in_size);
