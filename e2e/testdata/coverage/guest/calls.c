/* A CPU-bound guest that does little but call and return, which costs coverage most. */
#include "board.h"

#ifndef ROUNDS
#define ROUNDS 10
#endif

static unsigned fibonacci(unsigned n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

void program(void)
{
	unsigned sum = 0;
	for (int round = 0; round < ROUNDS; round++)
		sum += fibonacci(20);
	print(sum ? "computed\n" : "zero\n");
}
