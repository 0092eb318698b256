// Runs from the high half at EL1, and shows that only its page tables make that work.
#define HIGH 0xffffff8000000000
#define UART (HIGH + 0x107d001000)
#include "guest.h"

// Reads an address, and returns the syndrome of the fault, or 0.
static uint64_t probe(uint64_t address)
{
    __asm__ volatile("msr esr_el1, xzr; ldr w9, [%0]" : : "r"(address) : "x9", "memory");
    return READ_SYSTEM(esr_el1);
}

static void report_fault(const char *label, uint64_t address)
{
    uint64_t syndrome = probe(address);
    // The exception's class and the fault's status.
    report(label, (syndrome >> 26) << 8 | (syndrome & 0x3f));
}

void run(void)
{
    uint64_t pc;
    __asm__("adr %0, ." : "=r"(pc));
    report("level:", READ_SYSTEM(CurrentEL) >> 2);
    report("page of pc:", pc & ~0xffffull);
    report_fault("mapped:", pc);
    report_fault("low half:", pc - HIGH);
    report_fault("unmapped:", pc + (1ull << 30));
    report("fault address is right:", READ_SYSTEM(far_el1) == pc + (1ull << 30));
}
