// Gives each core a stack. x0 passes through: the device tree, or CPU_ON's context.
    .section .text.start
    .global start, secondary_start
start:
    adr     x5, primary
    b       1f
secondary_start:
    adr     x5, secondary
1:  mrs     x4, mpidr_el1
    ubfx    x4, x4, #8, #8
    add     x4, x4, #1
    ldr     x6, =stacks
    lsl     x4, x4, #12
    add     x4, x6, x4
    mov     sp, x4
    br      x5

    .bss
    .balign 16
stacks:
    .space  4 * 4096
