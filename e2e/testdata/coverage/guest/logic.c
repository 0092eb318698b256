/* Ordinary C, which also runs on the host under gcov. */
#include "board.h"

static int clamp(int value, int low, int high)
{
	if (value < low)
		return low; /* missed */
	if (value > high)
		return high;
	return value;
}

static inline __attribute__((always_inline)) int twice(int value)
{
	if (value > 1000)
		value = 1000; /* missed */
	return 2 * value;
}

static int classify(int kind)
{
	int weight = 0;
	switch (kind) {
	case 0:
		weight += 1;
		/* fall through */
	case 1:
		weight += 2;
		break;
	case 2:
		weight = 7;
		break;
	case 40:
		weight = 9; /* missed */
		break; /* missed */
	default:
		weight = -1;
	}
	return weight;
}

static int factorial(int n)
{
	return n < 2 ? 1 : n * factorial(n - 1);
}

/* Both ends of the branch run, yet it only ever goes one way. */
static int always(int armed)
{
	int level = 1;
	if (armed) /* one way */
		level = 5;
	return level;
}

int unused(int value)
{
	return value + 1; /* missed */
}

void program(void)
{
	int total = 0;
	for (int i = 0; i < 4; i++) /* both ways */
		total += classify(i) + clamp(i, 0, 2);
	while (total > 12 && total < 100)
		total -= 3;
	total += twice(factorial(4));
	total += always(total);
	if (total == 0)
		print("zero\n"); /* missed */
}
