/* The guests keep all their variables on the stack. */
ENTRY(start)
SECTIONS {
	. = load;
	.text : { KEEP(*(.text.start)) *(.text*) }
	.rodata : { *(.rodata* .srodata*) }
}
