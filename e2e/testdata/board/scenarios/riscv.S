// Prints on the FE310's first UART.
    .global _start
_start:
    li      t0, 0x10013000
    li      t1, 1
    sw      t1, 8(t0)
    li      t1, 'V'
    sw      t1, 0(t0)
1:  wfi
    j       1b
