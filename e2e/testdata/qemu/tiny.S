// A guest for virt that says "ready", and then does what its defines ask.
	.globl	_start
_start:
	mov	x2, #0x09000000		// the UART
	adr	x1, ready
1:	ldrb	w0, [x1], #1
	cbz	w0, 2f
	strb	w0, [x2]
	b	1b
2:
#ifdef POWER_OFF
	ldr	x0, =0x84000008		// PSCI SYSTEM_OFF
	hvc	#0
#endif
#ifdef PANIC_ON_STDERR
	mov	x0, #1			// SYS_OPEN
	adr	x1, open
	hlt	#0xf000
	adr	x1, write
	str	x0, [x1]
	mov	x0, #5			// SYS_WRITE
	hlt	#0xf000
#endif
	.globl	sleep
	.type	sleep, %function
sleep:	wfi
	b	sleep
	.size	sleep, . - sleep

	.balign	8
open:	.quad	terminal, 8, 3		// appending to the terminal is standard error
write:	.quad	0, panic, panic_end - panic
	.globl	answer
	.type	answer, %object
answer:	.word	42
	.size	answer, 4
ready:	.asciz	"ready\n"
terminal:
	.asciz	":tt"
panic:	.ascii	"panicked at src/main.rs:7:5:\nno frame\n"
panic_end:
