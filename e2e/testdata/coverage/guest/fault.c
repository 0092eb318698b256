/* Faults in the middle of straight-line code. */
#include "board.h"

void program(void)
{
	volatile int stage = 1;
	stage = stage + 2; /* before */
	FAULTING_LOAD(); /* before */
	stage = stage + 3; /* missed */
	stage = stage + 4; /* missed */
	print("survived\n"); /* missed */
}
