/* What a test program needs from its board. Start-up prints "done" when the
 * program returns, and "trapped" at any exception. */
#pragma once

void program(void);
void print(const char *text);
char read_key(void);

/* A load that faults and that does not end an emulator's block. */
#if defined(__aarch64__)
#define FAULTING_LOAD() __asm__ volatile("mov x9, #0x80000000; ldr x9, [x9]" ::: "x9")
#elif defined(__thumb__)
#define FAULTING_LOAD() __asm__ volatile("mov r3, #0x60000000; ldr r3, [r3]" ::: "r3")
#elif defined(__riscv)
#define FAULTING_LOAD() __asm__ volatile("ld t1, 0(zero)" ::: "t1")
#endif
