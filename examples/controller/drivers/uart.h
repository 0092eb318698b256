// PL011 UARTs: the debug UART and RP1's six.
#pragma once

#include "rp1.h"

#define UART(n) (RP1 + 0x30000 + 0x4000 * (n))

// Starts one of RP1's UARTs at 8N1.
void uart_init(uintptr_t uart, uint32_t baud);

void uart_put(uintptr_t uart, uint8_t byte);

// Sleeps until a byte has arrived.
uint8_t uart_get(uintptr_t uart);
