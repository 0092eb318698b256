// Entry point and exception vectors. The firmware enters at EL2 with the MMU
// off; main runs at EL1 with interrupts masked.

#define HCR_EL1_IS_AARCH64  (1 << 31)
#define CNTHCTL_EL1_ACCESS  3
#define SPSR_EL1H_MASKED    0x3c5
#define SAVED_REGISTERS     (20 * 8)

	.section .text.start
	.global _start
_start:
	mrs	x0, CurrentEL
	cmp	x0, #(2 << 2)
	b.ne	at_el1
	mov	x0, #HCR_EL1_IS_AARCH64
	msr	hcr_el2, x0
	mov	x0, #CNTHCTL_EL1_ACCESS
	msr	cnthctl_el2, x0
	mov	x0, #SPSR_EL1H_MASKED
	msr	spsr_el2, x0
	adr	x0, at_el1
	msr	elr_el2, x0
	eret

at_el1:
	adr	x0, vectors
	msr	vbar_el1, x0
	adr	x0, bss_start
	adr	x1, stack_top
	mov	sp, x1
1:	stp	xzr, xzr, [x0], #16
	cmp	x0, x1
	b.lo	1b
	bl	main
2:	wfi
	b	2b

.macro unexpected count
	.rept	\count
	.balign	0x80
	b	fault
	.endr
.endm

	.text
	.balign	0x800
vectors:
	unexpected 5

	// An IRQ taken from EL1. Only what a C function may overwrite is saved.
	.balign	0x80
	stp	x0, x1, [sp, #-SAVED_REGISTERS]!
	stp	x2, x3, [sp, #16]
	stp	x4, x5, [sp, #32]
	stp	x6, x7, [sp, #48]
	stp	x8, x9, [sp, #64]
	stp	x10, x11, [sp, #80]
	stp	x12, x13, [sp, #96]
	stp	x14, x15, [sp, #112]
	stp	x16, x17, [sp, #128]
	stp	x18, x30, [sp, #144]
	bl	irq_dispatch
	ldp	x18, x30, [sp, #144]
	ldp	x16, x17, [sp, #128]
	ldp	x14, x15, [sp, #112]
	ldp	x12, x13, [sp, #96]
	ldp	x10, x11, [sp, #80]
	ldp	x8, x9, [sp, #64]
	ldp	x6, x7, [sp, #48]
	ldp	x4, x5, [sp, #32]
	ldp	x2, x3, [sp, #16]
	ldp	x0, x1, [sp], #SAVED_REGISTERS
	eret

	unexpected 10

fault:
	adr	x0, fault_format
	mrs	x1, esr_el1
	mrs	x2, elr_el1
	b	fatal

	.section .rodata
fault_format:
	.asciz	"exception %x at %x"
