// What the guests share: the debug UART and system registers.
#pragma once
#include <stdint.h>

#ifndef UART
#define UART 0x107d001000
#endif
#define UART_FLAGS 0x18
#define UART_RX_EMPTY (1u << 4)

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define READ_SYSTEM(name) ({ uint64_t value; __asm__ volatile("mrs %0, " #name : "=r"(value)); value; })

static inline void print(const char *text)
{
    while (*text) {
        REGISTER(UART) = (uint8_t)*text++;
    }
}

// Prints a line of a label and a hexadecimal number.
static inline void report(const char *label, int64_t value)
{
    // An address in the high half is no error code.
    int negative = value < 0 && value > -100;
    uint64_t magnitude = negative ? -value : value;
    print(label);
    print(negative ? " -0x" : " 0x");
    for (int shift = (63 - __builtin_clzll(magnitude | 1)) & ~3; shift >= 0; shift -= 4) {
        REGISTER(UART) = "0123456789abcdef"[magnitude >> shift & 15];
    }
    print("\n");
}

static inline char read_key(void)
{
    while (REGISTER(UART + UART_FLAGS) & UART_RX_EMPTY) {
    }
    return (char)REGISTER(UART);
}
