// Package bcm2712 models the blocks of the Raspberry Pi 5's SoC that guests need, apart
// from its cores, GIC and debug UART.
//
// Broadcom publishes no datasheet. The registers come from the drivers in Linux, U-Boot,
// Trusted Firmware-A and Circle, and nothing was compared with real silicon.
package bcm2712
