/* Runs much of libgcc, whose Thumb code is dense with IT blocks. */
#include "board.h"

void program(void)
{
	volatile double x = 1.5, zero = 0;
	volatile long long n = -1234567890123;
	for (int i = 1; i < 40; i++) {
		x = x * x / (i - 20.25) + (float)n;
		if (x > 1e100 || x != x || x / zero < 0)
			x = 1e-310 * i;
		n = n / (i - 50) * 41 + (long long)x % 1000;
	}
}
