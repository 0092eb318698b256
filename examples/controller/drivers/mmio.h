// Register access. With the MMU off all memory is device memory, so accesses
// stay in order and need no barriers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(n) (1u << (n))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline uint32_t read32(uintptr_t address)
{
	return *(volatile uint32_t *)address;
}

static inline void write32(uintptr_t address, uint32_t value)
{
	*(volatile uint32_t *)address = value;
}

// Writes a 64-bit value to a pair of registers, low word first.
static inline void write_pair(uintptr_t address, uint64_t value)
{
	write32(address, (uint32_t)value);
	write32(address + 4, (uint32_t)(value >> 32));
}

// Replaces the bits of `mask` with `value`.
static inline void modify32(uintptr_t address, uint32_t mask, uint32_t value)
{
	write32(address, (read32(address) & ~mask) | value);
}
