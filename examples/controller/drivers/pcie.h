// The BCM2712's x4 PCIe port, which leads to RP1, and the MIP, which turns the
// messages that come back into GIC interrupts.
#pragma once

#include "mmio.h"

// Where the CPU sees bus address 0.
#define PCIE_WINDOW 0x1f00000000

// The configuration space of the device on the link.
#define PCIE_DEVICE_CONFIG 0x1000128000

// A device that writes n to this bus address raises the interrupt PCIE_FIRST_IRQ + n.
#define PCIE_DOORBELL 0xfffffff000
enum { PCIE_FIRST_IRQ = 160 };

enum { PCI_ID = 0x00, PCI_COMMAND = 0x04, PCI_BAR0 = 0x10, PCI_CAPABILITIES = 0x34 };
enum { PCI_COMMAND_MEMORY = BIT(1), PCI_COMMAND_BUS_MASTER = BIT(2) };

// Resets the port, opens its windows and trains the link.
void pcie_init(void);

// Returns the address of one of the device's capabilities.
uintptr_t pcie_capability(uint8_t id);
