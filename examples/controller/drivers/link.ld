/* The Pi's firmware loads a bare-metal image at 0x80000 and jumps to its first byte. */
ENTRY(_start)

PHDRS {
	code PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
}

SECTIONS {
	. = 0x80000;
	.text : { KEEP(*(.text.start)) *(.text .text.*) } :code
	.rodata : { *(.rodata .rodata.*) } :code
	.data ALIGN(4096) : { *(.data .data.*) } :data
	.bss ALIGN(16) : {
		bss_start = .;
		*(.bss .bss.* COMMON)
		. = ALIGN(16) + 16K;
		stack_top = .;
	} :data
	/DISCARD/ : { *(.comment .note.* .eh_frame) }
}
