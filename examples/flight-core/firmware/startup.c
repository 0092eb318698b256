#include "board.h"

#define CPACR REGISTER(0xe000ed88)
#define CPACR_FPU_ON (0xfu << 20)

/* From link.ld. */
extern uint32_t stack_top[], copy_source[], copy_start[], copy_end[], bss_start[], bss_end[];

int main(void);

void reset(void)
{
	const uint32_t *from = copy_source;
	for (uint32_t *to = copy_start; to < copy_end; to++)
		*to = *from++;
	for (uint32_t *to = bss_start; to < bss_end; to++)
		*to = 0;
	CPACR |= CPACR_FPU_ON;
	__asm__ volatile("dsb; isb");
	main();
}

static void fault(void)
{
	console_print("hard fault\r\n");
	for (;;)
		;
}

__attribute__((section(".vectors"), used)) static const struct {
	uint32_t *stack;
	void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = { stack_top, reset, fault, fault };
