// RP1 as a PCIe device: its address, its interrupts and its clocks.
#pragma once

#include "irq.h"
#include "pcie.h"

// The peripherals: BAR1, which rp1_init() puts at bus address 0.
#define RP1 PCIE_WINDOW

// In most blocks, a write at these offsets from a register sets or clears bits atomically.
enum { RP1_SET = 0x2000, RP1_CLEAR = 0x3000 };

enum { RP1_CRYSTAL_HZ = 50000000, RP1_SYSTEM_HZ = 200000000 };

enum rp1_vector { RP1_VECTOR_GPIO = 0 };
enum rp1_clock { RP1_CLOCK_UART, RP1_CLOCK_PWM0, RP1_CLOCK_ADC };

// Brings up the link, assigns the BARs and turns MSI-X on.
void rp1_init(void);

// Routes a block's interrupt through MSI-X, the MIP and the GIC to `handler`.
// After each message the vector is silent until rp1_irq_acknowledge().
void rp1_irq_attach(enum rp1_vector vector, irq_handler *handler);
void rp1_irq_acknowledge(enum rp1_vector vector);

// Runs a block's clock at RP1_CRYSTAL_HZ.
void rp1_clock_start(enum rp1_clock clock);
