// Starts at EL1 with the MMU off, maps RAM and the UART in the high half, jumps
// there and drops the low half. Each table entry maps 1 GiB.
.equ RAM_BLOCK,    0x701            // Accessed, inner shareable, attribute 0.
.equ DEVICE_BLOCK, 0x405            // Accessed, attribute 1.
.equ DEVICE_GIB,   0x41
.equ TCR,          (2 << 32) | (2 << 30) | (25 << 16) | 25

    .section .text.start
    .global start
start:
    adrp    x1, table
    mov     x2, #RAM_BLOCK
    str     x2, [x1]
    ldr     x2, =(DEVICE_GIB << 30) | DEVICE_BLOCK
    str     x2, [x1, #8 * DEVICE_GIB]
    msr     ttbr0_el1, x1
    msr     ttbr1_el1, x1
    mov     x2, #0xff
    msr     mair_el1, x2
    ldr     x2, =TCR
    msr     tcr_el1, x2
    mrs     x3, sctlr_el1
    orr     x3, x3, #1
    msr     sctlr_el1, x3
    isb
    ldr     x3, =high
    br      x3

high:
    add     x1, x1, #4096           // An empty table.
    msr     ttbr0_el1, x1
    tlbi    vmalle1
#ifndef NO_VECTORS
    adr     x2, vectors
    msr     vbar_el1, x2
#endif
    isb
    ldr     x2, =stack_top
    mov     sp, x2
    bl      run
1:  wfi
    b       1b
    .ltorg

// Skips the instruction that faulted. The probes keep nothing in x9.
    .balign 0x800
vectors:
    .space  0x200
    mrs     x9, elr_el1
    add     x9, x9, #4
    msr     elr_el1, x9
    eret

    .bss
    .balign 4096
table:
    .space  3 * 4096
stack_top:
