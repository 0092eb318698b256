MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    SRAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

ENTRY(reset)

SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH
    .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > SRAM AT > FLASH
    .bss : { *(.bss*) . = ALIGN(4); bss_end = .; } > SRAM
    data_image = LOADADDR(.data);
    stack_top = ORIGIN(SRAM) + LENGTH(SRAM);
}
