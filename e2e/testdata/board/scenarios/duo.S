// The first core starts the second, which prints the letter that it was given.
    .global _start
_start:
    ldr     w0, =0xc4000003
    mov     x1, #1
    adr     x2, second
    mov     x3, #'Q'
    smc     #0
    b       idle
second:
    mov     x1, #0x9000000
    str     w0, [x1]
idle:
    wfi
    b       idle
