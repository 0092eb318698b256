MEMORY {
	flash : ORIGIN = 0x08000000, LENGTH = 64K
	ram : ORIGIN = DEFINED(ram_start) ? ram_start : 0x20000000, LENGTH = 16K
}
SECTIONS {
	.text : { *(.text .text.*) } > flash
	.ramfunc : ALIGN(64) { *(.ramfunc) } > ram AT > flash
	.data : { *(.data .sdata) } > ram AT > flash
	.bss : { *(.bss .sbss) } > ram
	/DISCARD/ : { *(.eh_frame .note.* .ARM.exidx) }
}
