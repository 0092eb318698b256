// Reports the hand-off, races four cores through PSCI, then resets or powers off on a key.
#include "guest.h"
#include "psci.h"

enum {
    CORES = 4,
    ROUNDS = 20000,
    AFFINITY_OFF = 1,
};

static volatile uint64_t go, mpidr[CORES], level[CORES];
static uint64_t total;
// A digest of the order in which the cores took their turns.
static volatile uint64_t order;

static void await_off(uint64_t core)
{
    while (psci(PSCI_AFFINITY_INFO, core << 8, 0, 0) != AFFINITY_OFF) {
    }
}

static void race(uint64_t core)
{
    mpidr[core] = READ_SYSTEM(mpidr_el1);
    level[core] = READ_SYSTEM(CurrentEL) >> 2;
    while (!go) {
    }
    for (int i = 0; i < ROUNDS; i++) {
        __atomic_fetch_add(&total, 1, __ATOMIC_SEQ_CST);
        order = order * 31 + core;
    }
}

void secondary(uint64_t context)
{
    race(context);
    psci(PSCI_CPU_OFF, 0, 0, 0);
    print("CPU_OFF returned\n");
}

static void exercise_cores(void)
{
    for (uint64_t core = 1; core < CORES; core++) {
        report("before:", psci(PSCI_AFFINITY_INFO, core << 8, 0, 0));
        report("CPU_ON:", start_core(core));
        while (!mpidr[core]) {
        }
        report("mpidr:", mpidr[core]);
        report("its level:", level[core]);
    }
    report("already on:", start_core(1));
    report("no such core:", start_core(CORES));
    report("no such thread:", psci(PSCI_CPU_ON, 1, (uintptr_t)secondary_start, 0));
    go = 1;
    race(0);
    for (uint64_t core = 1; core < CORES; core++) {
        await_off(core);
    }
    report("on again:", start_core(2));
    await_off(2);
    report("total:", total);
    report("order:", order);
    report("counter:", READ_SYSTEM(cntpct_el0));
}

void primary(const uint32_t *tree, uint64_t x1, uint64_t x2, uint64_t x3)
{
    report("level:", READ_SYSTEM(CurrentEL) >> 2);
    report("masks:", READ_SYSTEM(daif));
    report("tree:", __builtin_bswap32(*tree));
    report("x1-x3:", x1 | x2 | x3);
    report("midr:", READ_SYSTEM(midr_el1));
    report("timer:", READ_SYSTEM(cntfrq_el0));
    report("version:", psci(PSCI_VERSION, 0, 0, 0));
    report("has CPU_ON:", psci(PSCI_FEATURES, PSCI_CPU_ON, 0, 0));
    report("has MIGRATE_INFO_TYPE:", psci(PSCI_FEATURES, PSCI_MIGRATE_INFO_TYPE, 0, 0));
    report("unknown call:", psci(0xc2001234, 0, 0, 0));
    exercise_cores();
    print("r to reset, anything else to power off\n");
    psci(read_key() == 'r' ? PSCI_SYSTEM_RESET : PSCI_SYSTEM_OFF, 0, 0, 0);
    print("the call returned\n");
}
