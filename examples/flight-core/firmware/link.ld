ENTRY(reset)

MEMORY {
	flash (rx) : ORIGIN = 0x08000000, LENGTH = 1M
	sram (rwx) : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS {
	.vectors : { KEEP(*(.vectors)) } > flash
	.text : { *(.text .text.* .rodata .rodata.*) } > flash

	/* At the bottom of RAM, so that an overflow faults and corrupts nothing. */
	.stack (NOLOAD) : { . += 2K; stack_top = .; } > sram

	/* reset() copies these two from flash in one go. */
	.ramfunc : ALIGN(4) { copy_start = .; *(.ramfunc); . = ALIGN(4); } > sram AT > flash
	.data : { *(.data .data.*); . = ALIGN(4); copy_end = .; } > sram AT > flash
	copy_source = LOADADDR(.ramfunc);

	.bss : ALIGN(4) { bss_start = .; *(.bss .bss.* COMMON); . = ALIGN(4); bss_end = .; } > sram
}
