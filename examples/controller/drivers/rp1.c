#include "rp1.h"

#include "console.h"

#define CLOCKS (RP1 + 0x018000)
#define APBS   (RP1 + 0x108000)

#define MSIX_ENABLE BIT(31)

enum { RP1_PCI_ID = 0x00011de4, CAPABILITY_MSIX = 0x11 };
enum { MSIX_TABLE_OFFSET = 4, ENTRY_SIZE = 16, ENTRY_DATA = 8, ENTRY_MASKED = 12 };
enum { APBS_VECTORS = 0x008, APBS_SET = 0x800 };
enum { VECTOR_ENABLE = BIT(0), VECTOR_ACKNOWLEDGE = BIT(2), VECTOR_AWAITS_ACKNOWLEDGE = BIT(3) };
enum { CLOCK_CONTROL = 0, CLOCK_DIVIDER = 4, CLOCK_ENABLE = BIT(11), CLOCK_SOURCE_SHIFT = 5 };

// Bus addresses of the MSI-X table, the peripherals and the SRAM.
static const uint32_t bars[] = {0x410000, 0, 0x400000};

static uintptr_t msix_table;

void rp1_init(void)
{
	pcie_init();

	uint32_t id = read32(PCIE_DEVICE_CONFIG + PCI_ID);
	if (id != RP1_PCI_ID)
		fatal("rp1: found device %08x instead", id);
	for (size_t i = 0; i < COUNT(bars); i++)
		write32(PCIE_DEVICE_CONFIG + PCI_BAR0 + 4 * i, bars[i]);
	write32(PCIE_DEVICE_CONFIG + PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_BUS_MASTER);

	uintptr_t msix = pcie_capability(CAPABILITY_MSIX);
	msix_table = PCIE_WINDOW + bars[0] + (read32(msix + MSIX_TABLE_OFFSET) & ~7u);
	modify32(msix, 0, MSIX_ENABLE);
}

void rp1_irq_attach(enum rp1_vector vector, irq_handler *handler)
{
	irq_attach(PCIE_FIRST_IRQ + vector, IRQ_EDGE, handler);

	uintptr_t entry = msix_table + ENTRY_SIZE * vector;
	write_pair(entry, PCIE_DOORBELL);
	write32(entry + ENTRY_DATA, vector);
	write32(entry + ENTRY_MASKED, false);
	write32(APBS + APBS_VECTORS + 4 * vector, VECTOR_AWAITS_ACKNOWLEDGE | VECTOR_ENABLE);
}

void rp1_irq_acknowledge(enum rp1_vector vector)
{
	write32(APBS + APBS_SET + APBS_VECTORS + 4 * vector, VECTOR_ACKNOWLEDGE);
}

void rp1_clock_start(enum rp1_clock clock)
{
	// Each clock has its own number for the crystal.
	static const struct {
		uint32_t offset, crystal;
	} slots[] = {
		[RP1_CLOCK_UART] = {0x054, 2},
		[RP1_CLOCK_PWM0] = {0x074, 2},
		[RP1_CLOCK_ADC] = {0x144, 0},
	};
	uintptr_t slot = CLOCKS + slots[clock].offset;

	write32(slot + CLOCK_DIVIDER, 1);
	write32(slot + CLOCK_CONTROL, CLOCK_ENABLE | slots[clock].crystal << CLOCK_SOURCE_SHIFT);
}
