// At EL1, one core changes a mapping and some code that another has in use.
#include "guest.h"
#include "psci.h"

#define GIB(n) ((uint64_t)(n) << 30)
#define RAM_BLOCK 0x701
#define DEVICE_BLOCK 0x405
#define WINDOW 2
#define MOVE_TO_W0(value) (0x52800000 | (value) << 5)
#define RETURN 0xd65f03c0

static volatile uint64_t table[512] __attribute__((aligned(4096)));
static volatile uint32_t code[1024] __attribute__((aligned(4096)));
static volatile uint32_t asked, answered;

static void enable_mmu(void)
{
    __asm__ volatile("msr ttbr0_el1, %0; msr mair_el1, %1; msr tcr_el1, %2; isb; msr sctlr_el1, %3; isb"
                     :
                     : "r"(table), "r"(0xffull), "r"(2ull << 32 | 25), "r"(READ_SYSTEM(sctlr_el1) | 1)
                     : "memory");
}

void secondary(void)
{
    enable_mmu();
    for (;; answered++) {
        while (asked == answered) {
        }
        __asm__ volatile("isb" : : : "memory");
        report("window shows:", REGISTER(GIB(WINDOW) + 0x8000));
        report("code returns:", ((int (*)(void))code)());
    }
}

void primary(void)
{
    table[0] = RAM_BLOCK;
    table[UART / GIB(1)] = (UART & -GIB(1)) | DEVICE_BLOCK;
    for (uint32_t gib = 3; gib <= 5; gib++) {
        REGISTER(GIB(gib) + 0x8000) = gib;
    }
    enable_mmu();
    start_core(1);
    for (uint32_t gib = 3; gib <= 5; gib++) {
        table[WINDOW] = 0;
        __asm__ volatile("dsb ishst; tlbi vaae1is, %0; dsb ish" : : "r"((GIB(WINDOW) + 0x8000) >> 12) : "memory");
        table[WINDOW] = GIB(gib) | RAM_BLOCK;
        code[0] = MOVE_TO_W0(gib);
        code[1] = RETURN;
        __asm__ volatile("dc cvau, %0; dsb ish; ic ivau, %0; dsb ish" : : "r"(code) : "memory");
        for (asked++; asked != answered;) {
        }
    }
    psci(PSCI_SYSTEM_OFF, 0, 0, 0);
}
