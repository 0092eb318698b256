#include "irq.h"

#define GICD 0x107fff9000
#define GICC 0x107fffa000

enum { GICD_CTLR = 0x000, GICD_ISENABLER = 0x100, GICD_IPRIORITYR = 0x400, GICD_ITARGETSR = 0x800, GICD_ICFGR = 0xc00 };
enum { GICC_CTLR = 0x00, GICC_PMR = 0x04, GICC_IAR = 0x0c, GICC_EOIR = 0x10 };

enum { FIRST_SHARED = 32, INTERRUPTS = 320, PRIORITY = 0xa0, LOWEST_PRIORITY = 0xf0, CORE_0 = 1 };

static irq_handler *handlers[INTERRUPTS];

// Sets the field of interrupt `id` in a bank of registers with `width` bits for each.
static void set_field(uintptr_t bank, unsigned id, unsigned width, uint32_t value)
{
	unsigned bit = id * width;
	modify32(bank + bit / 32 * 4, (BIT(width) - 1) << bit % 32, value << bit % 32);
}

void irq_init(void)
{
	write32(GICD + GICD_CTLR, 1);
	write32(GICC + GICC_PMR, LOWEST_PRIORITY);
	write32(GICC + GICC_CTLR, 1);
	irq_unmask();
}

void irq_attach(unsigned id, enum irq_trigger trigger, irq_handler *handler)
{
	handlers[id] = handler;
	set_field(GICD + GICD_IPRIORITYR, id, 8, PRIORITY);
	if (id >= FIRST_SHARED) {
		set_field(GICD + GICD_ITARGETSR, id, 8, CORE_0);
		set_field(GICD + GICD_ICFGR, id, 2, trigger == IRQ_EDGE ? 2 : 0);
	}
	write32(GICD + GICD_ISENABLER + id / 32 * 4, BIT(id % 32));
}

// Called from the IRQ vector in start.S.
void irq_dispatch(void)
{
	uint32_t id = read32(GICC + GICC_IAR);
	if (id >= INTERRUPTS)
		return; // spurious
	handlers[id]();
	write32(GICC + GICC_EOIR, id);
}
