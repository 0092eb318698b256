// The secure monitor of an AArch64 board. It does the part of Trusted
// Firmware-A that a guest can see: it hands the GIC to the non-secure world,
// enters the guest, and serves PSCI 1.1 (Arm DEN 0022) over SMC (DEN 0028).
//
// Every core starts at the first byte, at EL3. A core that is off sleeps in
// WFI until a secure SGI wakes it, so starting one is as repeatable as any
// other instruction. The code is position independent, and reads all that it
// knows about the board from the parameters that monitor.go appends.

// Keep in step with the parameters and coreState types of monitor.go.
.equ P_GICD,        0
.equ P_GICC,        8
.equ P_LINES,       16
.equ P_TIMER_HZ,    24
.equ P_CORES,       32
.equ P_SHIFT,       40      // Of the core's number within MPIDR.
.equ P_SCR,         48
.equ P_SPSR,        56
.equ P_RESET,       64      // Lists of (address, value), ended by address 0.
.equ P_POWER_OFF,   192
.equ P_CORE_STATES, 320

.equ C_POWER,       0
.equ C_ENTRY,       8
.equ C_CONTEXT,     16
.equ C_SIZE_LOG2,   7       // The rest of a core's state is its stack.

// Power states, as AFFINITY_INFO reports them.
.equ ON,            0
.equ OFF,           1
.equ ON_PENDING,    2

.equ NOT_SUPPORTED,      -1
.equ INVALID_PARAMETERS, -2
.equ ALREADY_ON,         -4
.equ STILL_PENDING,      -5

// Where a guest's exceptions go until it sets vectors of its own. There is no memory here,
// so the core stops. The bridge's ClusterCore knows the address, and says why.
.equ NO_VECTORS,    0xfffffff800

.equ GICD_CTLR,       0x000
.equ GICD_IGROUPR,    0x080
.equ GICD_ISENABLER,  0x100
.equ GICD_IPRIORITYR, 0x400
.equ GICD_SGIR,       0xf00
.equ GICC_CTLR,       0x00
.equ GICC_PMR,        0x04
.equ GICC_IAR,        0x0c
.equ GICC_EOIR,       0x10
.equ WAKE_SGI,        15

// state_of puts the address of core \index's state in \out. x9 holds the parameters.
.macro state_of out, index
    add     \out, x9, #P_CORE_STATES
    add     \out, \out, \index, lsl #C_SIZE_LOG2
.endm

// this_core loads the parameters into x9, the core's number into x10 and its state into x11.
.macro this_core
    adr     x9, parameters
    mrs     x10, mpidr_el1
    ldr     x11, [x9, #P_SHIFT]
    lsr     x10, x10, x11
    and     x10, x10, #0xff
    state_of x11, x10
.endm

// call is a row of the table of functions.
.macro call id, handler
    .word   \id, \handler - calls
.endm

    .text
// Only an SMC reaches EL3. The first vector is for a stack that is never
// selected, so it doubles as the reset vector.
vectors:
    b       cold_start
    .org    0x400
    b       smc

cold_start:
    this_core
    adr     x0, vectors
    msr     vbar_el3, x0
    msr     cptr_el3, xzr
    ldr     x0, [x9, #P_TIMER_HZ]
    msr     cntfrq_el0, x0
    ldr     x0, [x9, #P_SCR]
    msr     scr_el3, x0
    cbnz    x10, sleep

    // The first core makes every shared interrupt non-secure.
    ldr     x0, [x9, #P_GICD]
    ldr     x1, [x9, #P_LINES]
    mov     w2, #-1
    add     x3, x0, #GICD_IGROUPR
1:  str     w2, [x3, #4]!
    subs    x1, x1, #32
    b.gt    1b
    mov     w2, #1
    str     w2, [x0, #GICD_CTLR]
    b       enter_guest

// Sleeps until CPU_ON, deaf to everything but the secure SGI.
sleep:
    ldp     x0, x1, [x9, #P_GICD]
    mov     w2, #1 << WAKE_SGI
    mvn     w3, w2
    str     w3, [x0, #GICD_IGROUPR]
    str     w2, [x0, #GICD_ISENABLER]
    str     wzr, [x0, #GICD_IPRIORITYR + (WAKE_SGI & ~3)]
    mov     w2, #0xff
    str     w2, [x1, #GICC_PMR]
    mov     w2, #1
    str     w2, [x1, #GICC_CTLR]
1:  wfi
    ldr     w2, [x1, #GICC_IAR]
    and     w3, w2, #0x3ff
    cmp     w3, #WAKE_SGI
    b.ne    1b
    str     w2, [x1, #GICC_EOIR]

// Gives the core its reset state below EL3, and leaves for its entry point.
enter_guest:
    ldp     x0, x1, [x9, #P_GICD]
    mov     w2, #-1
    str     w2, [x0, #GICD_IGROUPR]
    mov     w2, #0xff
    str     w2, [x1, #GICC_PMR]
    str     wzr, [x1, #GICC_CTLR]

    mov     x0, #1 << 31            // EL1 is AArch64, and nothing traps to EL2.
    msr     hcr_el2, x0
    ldr     w0, =0x30c50830         // MMUs and caches off.
    msr     sctlr_el2, x0
    ldr     w0, =0x30d00800
    msr     sctlr_el1, x0
    mov     x0, #0x33ff
    msr     cptr_el2, x0
    mov     x0, #NO_VECTORS
    msr     vbar_el2, x0
    msr     vbar_el1, x0
    msr     cntvoff_el2, xzr        // CNTHCTL_EL2 is left alone: Renode has none, and never traps the timers.
    tlbi    alle2
    tlbi    alle1

    add     sp, x11, #1 << C_SIZE_LOG2
    ldr     x0, [x9, #P_SPSR]
    msr     spsr_el3, x0
    ldp     x1, x0, [x11, #C_ENTRY]
    msr     elr_el3, x1
    str     xzr, [x11, #C_POWER]
    .irp    n, 1, 2, 3, 9, 10, 11
    mov     x\n, #0
    .endr
    eret

// Handlers may change x1-x3 and x9-x13, and answer in x0.
smc:
    stp     x1, x2, [sp, #-64]!
    stp     x3, x9, [sp, #16]
    stp     x10, x11, [sp, #32]
    stp     x12, x13, [sp, #48]
    tbnz    w0, #30, 1f
    mov     w1, w1                  // The 32-bit convention ignores the upper halves.
    mov     w2, w2
    mov     w3, w3
1:  mov     w13, w0
    adr     x12, 2f
    b       find_call
2:  cbz     x13, not_supported
    this_core
    br      x13

// Turns the function number in w13 into its handler, or 0, and returns to x12.
find_call:
    adr     x9, calls
    mov     x10, x9
1:  ldr     w11, [x10], #8
    cmp     w11, w13
    ccmp    w11, #0, #4, ne
    b.ne    1b
    ldrsw   x13, [x10, #-4]
    cbz     w11, 2f
    add     x13, x13, x9
2:  br      x12

not_supported:
    mov     x0, #NOT_SUPPORTED
    b       return
invalid_parameters:
    mov     x0, #INVALID_PARAMETERS
    b       return
success:
    mov     x0, #0
return:
    ldp     x12, x13, [sp, #48]
    ldp     x10, x11, [sp, #32]
    ldp     x3, x9, [sp, #16]
    ldp     x1, x2, [sp], #64
    eret

smccc_version:
    ldr     w0, =0x10002
    b       return

psci_version:
    ldr     w0, =0x10001
    b       return

features:
    mov     w13, w1
    adr     x12, 1f
    b       find_call
1:  cbz     x13, not_supported
    b       success

// Every suspended state is a standby, which the specification allows.
cpu_suspend:
    wfi
    b       success

cpu_off:
    msr     cntp_ctl_el0, xzr
    msr     cntv_ctl_el0, xzr
    msr     cnthp_ctl_el2, xzr
    // The SGI is made secure before the core is shown as off, or a prompt CPU_ON would be lost.
    ldr     x0, [x9, #P_GICD]
    mov     w1, #~(1 << WAKE_SGI)
    str     w1, [x0, #GICD_IGROUPR]
    mov     x0, #OFF
    str     x0, [x11, #C_POWER]
    b       sleep

// target loads the number of the core whose MPIDR is x1 into x10, and its state into x11.
.macro target
    ldp     x12, x13, [x9, #P_CORES]
    lsr     x10, x1, x13
    lsl     x13, x10, x13
    cmp     x13, x1
    ccmp    x10, x12, #2, eq
    b.hs    invalid_parameters
    state_of x11, x10
.endm

cpu_on:
    target
    mov     x12, #ON_PENDING
1:  ldaxr   x13, [x11]
    cmp     x13, #OFF
    b.ne    2f
    stlxr   w13, x12, [x11]
    cbnz    w13, 1b
    stp     x2, x3, [x11, #C_ENTRY]
    dsb     sy
    mov     w1, #1 << 16
    lsl     w1, w1, w10
    orr     w1, w1, #WAKE_SGI
    ldr     x0, [x9, #P_GICD]
    str     w1, [x0, #GICD_SGIR]
    b       success
2:  clrex
    mov     x0, #ALREADY_ON
    cbz     x13, return
    mov     x0, #STILL_PENDING
    b       return

affinity_info:
    cbnz    x2, invalid_parameters
    target
    ldr     x0, [x11, #C_POWER]
    b       return

system_off:
    add     x0, x9, #P_POWER_OFF
    b       1f
system_reset:
    add     x0, x9, #P_RESET
1:  ldp     x1, x2, [x0], #16
    cbz     x1, halt
    str     w2, [x1]
    b       1b

// Stops the core for good, without costing the host anything.
halt:
    adr     x9, parameters
    ldr     x1, [x9, #P_GICC]
    str     wzr, [x1, #GICC_CTLR]
1:  wfi
    b       1b

calls:
    call    0x80000000, smccc_version
    call    0x80000001, features
    call    0x84000000, psci_version
    call    0x84000001, cpu_suspend
    call    0xc4000001, cpu_suspend
    call    0x84000002, cpu_off
    call    0x84000003, cpu_on
    call    0xc4000003, cpu_on
    call    0x84000004, affinity_info
    call    0xc4000004, affinity_info
    call    0x84000008, system_off
    call    0x84000009, system_reset
    call    0x8400000a, features
    .word   0, 0

    .ltorg
    .balign 16
parameters:
