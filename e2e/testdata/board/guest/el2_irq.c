// Stays at EL2, routes only IRQs there, and takes one from the timer.
#include "guest.h"

#define GICD 0x107fff9000
#define GICC 0x107fffa000
#define TIMER_INTERRUPT 30
#define HCR_IMO (1u << 4)
#define WRITE_SYSTEM(name, value) __asm__ volatile("msr " #name ", %0" : : "r"((uint64_t)(value)))

__asm__(".text; .balign 2048; vectors: .skip 0x280; b interrupted");
extern const char vectors[];

void secondary(void)
{
    for (;;) {
        __asm__ volatile("wfi");
    }
}

void interrupted(void)
{
    report("interrupt", REGISTER(GICC + 0xc));
    report("at EL", (int64_t)(READ_SYSTEM(CurrentEL) >> 2));
    secondary();
}

void primary(void)
{
#ifndef NO_VECTORS
    WRITE_SYSTEM(vbar_el2, vectors);
#endif
    WRITE_SYSTEM(hcr_el2, READ_SYSTEM(hcr_el2) | HCR_IMO);
    REGISTER(GICD + 0x100) = 1u << TIMER_INTERRUPT;
    REGISTER(GICD) = 1;
    REGISTER(GICC + 4) = 0xf0;
    REGISTER(GICC) = 1;
    WRITE_SYSTEM(cntp_tval_el0, 54000);
    WRITE_SYSTEM(cntp_ctl_el0, 1);
    __asm__ volatile("msr daifclr, #2");
    secondary();
}
