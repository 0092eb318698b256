/* Start-up and a console for virt, the Pi 5 at EL1, and the STM32F405. */
#include "board.h"

#define REGISTER(type, address) (*(volatile type *)(address))

void run(void);
void trapped(void);

#if defined(__aarch64__)
__asm__(".section .text.start, \"ax\"; .global start\n"
	"start: ldr x0, =stack; mov sp, x0; adr x0, vectors; msr vbar_el1, x0\n"
	"  mov x0, #0xff; msr mair_el1, x0; ldr x0, =0x200800019; msr tcr_el1, x0\n"
	"  adr x0, gigabytes; msr ttbr0_el1, x0; isb\n"
	"  mrs x0, sctlr_el1; orr x0, x0, #1; msr sctlr_el1, x0; isb; b run; .ltorg\n"
	/* The MMU maps the first two gigabytes and the Pi's UART to themselves. */
	".balign 4096; gigabytes: .quad 0x401, 0x40000401; .skip 63 * 8; .quad 0x1040000401\n"
	".balign 2048; vectors: .rept 8; b trapped; .balign 128; .endr; .text");
#define SET_UP()
#define DATA REGISTER(unsigned, UART)
#define HAS_KEY !(REGISTER(unsigned, UART + 0x18) & 0x10)

#elif defined(__thumb__)
__asm__(".section .text.start, \"ax\"; .global start\n"
	".word stack, run; .rept 13; .word trapped; .endr; .word tick; .thumb_set start, run; .text");
__asm__(".thumb_func; tick: bx lr");
#ifndef TICK /* cycles between interrupts, or 0 for none */
#define TICK 0
#endif
/* SysTick and USART1 on; the MPU forbids 32 bytes at 0x60000000. */
#define SET_UP() (REGISTER(unsigned, 0xe000e014) = TICK, REGISTER(unsigned, 0xe000e010) = TICK ? 7 : 0, \
	REGISTER(unsigned, 0x4001100c) = 0x200c, REGISTER(unsigned, 0xe000ed9c) = 0x60000010, \
	REGISTER(unsigned, 0xe000eda0) = 4 << 1 | 1, REGISTER(unsigned, 0xe000ed94) = 5)
#define DATA REGISTER(unsigned, 0x40011004)
#define HAS_KEY (REGISTER(unsigned, 0x40011000) & 0x20)

#elif defined(__riscv)
__asm__(".section .text.start, \"ax\"; .global start\n"
	"start: lla sp, stack; lla t0, 1f; csrw stvec, t0; j run\n"
	".balign 4; 1: j trapped; .text");
#define SET_UP()
#define DATA REGISTER(unsigned char, 0x10000000)
#define HAS_KEY (REGISTER(unsigned char, 0x10000005) & 1)
#endif

void print(const char *text)
{
	while (*text)
		DATA = *text++;
}

char read_key(void)
{
	while (!HAS_KEY)
		continue;
	return DATA;
}

static void halt(const char *reason)
{
	print(reason);
	for (;;)
		__asm__ volatile("wfi");
}

void trapped(void)
{
	halt("trapped\n");
}

void run(void)
{
	SET_UP();
#ifdef WARM_UP /* so that QEMU has stopped stepping when the program starts */
	for (volatile unsigned i = 0; i < WARM_UP; i++)
		continue;
#endif
	program();
	halt("done\n");
}
