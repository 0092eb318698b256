#include "pcie.h"

#include "console.h"
#include "timer.h"

#define PORT   0x1000120000
#define MIP    0x1000130000
#define RESCAL 0x1000119500
#define RESETS 0x1001504330 // the bank that holds the port's reset line

enum { RESET_ASSERT = 0, RESET_RELEASE = 4, RESET_PORT = BIT(12) };
enum { RESCAL_START = 0, RESCAL_DONE = 8 };
enum { MIP_EDGE = 0x20, MIP_HOST_MASK = 0x40, MIP_VIDEOCORE_MASK = 0x60 };

enum {
	BUS_NUMBERS = 0x0018,
	MEMORY_RANGE = 0x0020,
	MDIO_ADDRESS = 0x1100,
	MDIO_WRITE = 0x1104,
	MISC_CONTROL = 0x4008,
	OUTBOUND_BUS = 0x400c,
	INBOUND_BUS = 0x402c,
	CONTROL = 0x4064,
	STATUS = 0x4068,
	OUTBOUND_CPU = 0x4070,
	OUTBOUND_CPU_BASE_HIGH = 0x4080,
	OUTBOUND_CPU_LIMIT_HIGH = 0x4084,
	INBOUND_CPU = 0x40ac,
	HARD_DEBUG = 0x4304,
	CONFIG_INDEX = 0x9000,
};

#define MDIO_BUSY BIT(31)

enum {
	MISC_MEMORY_ACCESS = BIT(12),
	MISC_ABSENT_READS_ONES = BIT(13),
	CONTROL_RELEASE_PERST = BIT(2),
	STATUS_LINK_UP = BIT(4) | BIT(5),
	HARD_DEBUG_SERDES_OFF = BIT(27),
	INBOUND_4_KIB = 0x1c,
	INBOUND_ENABLE = 1,
};

enum { DEVICE_BUS = 1, WINDOW_MIB = 8, PERST_TO_CONFIG_US = 100000 };

static void reset_port(void)
{
	write32(RESCAL + RESCAL_START, 1);
	if (!await_bits(RESCAL + RESCAL_DONE, 1, 1, 10))
		fatal("pcie: resistor calibration did not finish");
	write32(RESCAL + RESCAL_START, 0);

	write32(RESETS + RESET_ASSERT, RESET_PORT);
	sleep_us(100);
	write32(RESETS + RESET_RELEASE, RESET_PORT);
	modify32(PORT + HARD_DEBUG, HARD_DEBUG_SERDES_OFF, 0);
	sleep_us(100);
}

// Tunes the PHY's PLL to the board's 54 MHz reference clock.
static void tune_phy(void)
{
	static const struct {
		uint16_t address, value;
	} settings[] = {
		{0x1f, 0x1600}, {0x16, 0x50b9}, {0x17, 0xbda1}, {0x18, 0x0094},
		{0x19, 0x97b4}, {0x1b, 0x5030}, {0x1c, 0x5030}, {0x1e, 0x0007},
	};
	for (size_t i = 0; i < COUNT(settings); i++) {
		write32(PORT + MDIO_ADDRESS, settings[i].address);
		write32(PORT + MDIO_WRITE, MDIO_BUSY | settings[i].value);
		if (!await_bits(PORT + MDIO_WRITE, MDIO_BUSY, 0, 10))
			fatal("pcie: the PHY does not answer");
	}
}

// Outbound, the CPU reaches the device's BARs; inbound, the device reaches the MIP.
static void open_windows(void)
{
	uint32_t first_mib = PCIE_WINDOW >> 20, last_mib = first_mib + WINDOW_MIB - 1;

	write_pair(PORT + OUTBOUND_BUS, 0);
	write32(PORT + OUTBOUND_CPU, (last_mib & 0xfff) << 20 | (first_mib & 0xfff) << 4);
	write32(PORT + OUTBOUND_CPU_BASE_HIGH, first_mib >> 12);
	write32(PORT + OUTBOUND_CPU_LIMIT_HIGH, last_mib >> 12);

	write_pair(PORT + INBOUND_BUS, PCIE_DOORBELL | INBOUND_4_KIB);
	write_pair(PORT + INBOUND_CPU, MIP | INBOUND_ENABLE);
	modify32(PORT + MISC_CONTROL, 0, MISC_MEMORY_ACCESS | MISC_ABSENT_READS_ONES);
}

static void route_messages_to_gic(void)
{
	for (uintptr_t half = MIP; half <= MIP + 0x10; half += 0x10) {
		write32(half + MIP_EDGE, ~0u);
		write32(half + MIP_VIDEOCORE_MASK, ~0u);
		write32(half + MIP_HOST_MASK, 0);
	}
}

void pcie_init(void)
{
	reset_port();
	tune_phy();
	open_windows();
	route_messages_to_gic();

	modify32(PORT + CONTROL, 0, CONTROL_RELEASE_PERST);
	sleep_us(PERST_TO_CONFIG_US);
	if (!await_bits(PORT + STATUS, STATUS_LINK_UP, STATUS_LINK_UP, 1000))
		fatal("pcie: no link");

	write32(PORT + BUS_NUMBERS, DEVICE_BUS << 16 | DEVICE_BUS << 8);
	write32(PORT + MEMORY_RANGE, (WINDOW_MIB - 1) << 20);
	write32(PORT + PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_BUS_MASTER);
	write32(PORT + CONFIG_INDEX, DEVICE_BUS << 20);
}

uintptr_t pcie_capability(uint8_t id)
{
	uint8_t offset = (uint8_t)read32(PCIE_DEVICE_CONFIG + PCI_CAPABILITIES);
	while (offset) {
		uint32_t header = read32(PCIE_DEVICE_CONFIG + offset);
		if ((uint8_t)header == id)
			return PCIE_DEVICE_CONFIG + offset;
		offset = (uint8_t)(header >> 8);
	}
	fatal("pcie: the device lacks capability %02x", id);
}
