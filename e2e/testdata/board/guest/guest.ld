/* Loaded at 0x80000, and linked OFFSET above that. */
ENTRY(start)
SECTIONS
{
    . = OFFSET + 0x80000;
    .text : AT(0x80000) { KEEP(*(.text.start)) *(.text*) *(.rodata*) }
    .data : { *(.data*) }
    .bss : { *(.bss*) }
    /DISCARD/ : { *(.eh_frame*) }
}
