//go:build linux

#include "textflag.h"

// RAM below the image.
#define PAGE_TABLE 0x40180000
#define FAKE_G     0x40181000
#define STACK_TOP  0x401f0000

// start is the entry point. It sets up what compiled Go code assumes, in place of the runtime.
TEXT ·start(SB), NOSPLIT|NOFRAME, $0-0
	// Allow floating-point and SIMD registers.
	MOVD $(3<<20), R0
	MSR  R0, CPACR_EL1

	// Map two 1 GiB blocks one to one: devices, and RAM, which then allows unaligned access.
	MOVD $PAGE_TABLE, R0
	MOVD $0x401, R1
	MOVD $0x40000705, R2
	STP  (R1, R2), (R0)
	MSR  R0, TTBR0_EL1
	MOVD $0xff00, R0
	MSR  R0, MAIR_EL1
	MOVD $0x803520, R0
	MSR  R0, TCR_EL1
	ISB  $15
	MRS  SCTLR_EL1, R0
	ORR  $1, R0
	MSR  R0, SCTLR_EL1
	ISB  $15

	// A goroutine of zeros passes every stack check.
	MOVD $FAKE_G, g
	MOVD $STACK_TOP, R0
	MOVD R0, RSP
	B    ·main(SB)

// func psci(function uint64)
TEXT ·psci(SB), NOSPLIT, $0-8
	MOVD function+0(FP), R0
	HVC
	RET

// func caller() uint64
TEXT ·caller(SB), NOSPLIT|NOFRAME, $0-8
	MOVD LR, ret+0(FP)
	RET

// func load(address uintptr) uint32
TEXT ·load(SB), NOSPLIT, $0-12
	MOVD  address+0(FP), R0
	MOVWU (R0), R0
	MOVW  R0, ret+8(FP)
	RET

// func store(address uintptr, value uint32)
TEXT ·store(SB), NOSPLIT, $0-12
	MOVD  address+0(FP), R0
	MOVWU value+8(FP), R1
	MOVW  R1, (R0)
	RET
