// The GIC-400 and the CPU's interrupt mask.
#pragma once

#include "mmio.h"

enum irq_trigger { IRQ_LEVEL, IRQ_EDGE };

typedef void irq_handler(void);

// Starts the GIC and unmasks interrupts.
void irq_init(void);

// Routes the interrupt `id` to this core and to `handler`.
void irq_attach(unsigned id, enum irq_trigger trigger, irq_handler *handler);

static inline void irq_mask(void)
{
	__asm__ volatile("msr daifset, #2" ::: "memory");
}

static inline void irq_unmask(void)
{
	__asm__ volatile("msr daifclr, #2; isb" ::: "memory");
}

// Returns once an interrupt is pending, even a masked one.
static inline void wait_for_interrupt(void)
{
	__asm__ volatile("wfi" ::: "memory");
}
