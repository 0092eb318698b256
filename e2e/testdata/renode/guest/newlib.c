// An STM32F405 program whose C library prints and exits by semihosting.

#include <stdio.h>

void _start(void);

void reset(void)
{
	_start();
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {(void (*)(void))0x20010000, reset};

int main(void)
{
	printf("six sevens are %d\n", 6 * 7);
	return 3;
}
