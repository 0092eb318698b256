/* An image that keeps every rule, unless a macro seeds a fault. */
#define IN_RAM __attribute__((section(".ramfunc"), noipa))
#ifndef LEAF_PLACE
#define LEAF_PLACE IN_RAM
#endif

volatile int status = 1;
void (*volatile hook)(void);
static volatile int counter;

LEAF_PLACE __attribute__((noipa)) static void leaf(void) { counter++; }

/* Its call of leaf is a tail call. */
IN_RAM static void wait(void)
{
	while (status)
		;
	leaf();
}

IN_RAM void erase(void)
{
	wait();
#ifdef INDIRECT
	hook();
#endif
	status = 2;
}

void _start(void)
{
	for (;;)
		erase();
}
