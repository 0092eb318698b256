// The debug UART, which the firmware leaves running.
#pragma once

#include "mmio.h"

#define CONSOLE 0x107d001000

// Prints with %s, %c, %d, %u and %x; numbers take a zero-padded width, as in %02x.
void print(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Prints why the firmware cannot go on, and halts.
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
