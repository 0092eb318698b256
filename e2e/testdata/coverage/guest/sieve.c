/* A CPU-bound guest: loops, data-dependent branches and calls. */
#include "board.h"

#ifndef ROUNDS
#define ROUNDS 10
#endif
#define SIZE 8192

static __attribute__((noinline)) unsigned mix(unsigned crc, unsigned value)
{
	crc ^= value;
	for (int bit = 0; bit < 8; bit++)
		crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
	return crc;
}

void program(void)
{
	volatile char composite[SIZE];
	unsigned crc = 1;
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < SIZE; i++)
			composite[i] = 0;
		for (int i = 2; i < SIZE; i++) {
			if (composite[i])
				continue;
			crc = mix(crc, i);
			for (int multiple = 2 * i; multiple < SIZE; multiple += i)
				composite[multiple] = 1;
		}
	}
	print(crc ? "computed\n" : "zero\n");
}
