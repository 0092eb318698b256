// RP1's SPI controllers, in mode 0 at 1 MHz.
#pragma once

#include "rp1.h"

#define SPI(n) (RP1 + 0x50000 + 0x4000 * (n))

// The most bytes in one transfer: what the FIFO holds.
enum { SPI_MAX_TRANSFER = 64 };

// Sends `data` and replaces it with what came back. Returns false if the bus hangs.
bool spi_exchange(uintptr_t bus, unsigned chip_select, uint8_t *data, size_t size);
