#include "board.h"

#define IN_RAM __attribute__((section(".ramfunc"), noinline))

#define FLASH_KEYR REGISTER(0x40023c04)
#define FLASH_SR REGISTER(0x40023c0c)
#define FLASH_CR REGISTER(0x40023c10)

#define SR_BSY (1u << 16)
#define CR_SER (1u << 1)
#define CR_SNB(sector) ((sector) << 3)
#define CR_STRT (1u << 16)
#define CR_LOCK (1u << 31)

IN_RAM static void flash_wait(void)
{
	while (FLASH_SR & SR_BSY)
		;
}

IN_RAM void flash_erase(uint32_t sector)
{
	FLASH_KEYR = 0x45670123;
	FLASH_KEYR = 0xcdef89ab;
	FLASH_CR = CR_SER | CR_SNB(sector);
	FLASH_CR = CR_SER | CR_SNB(sector) | CR_STRT;
	flash_wait();
	FLASH_CR = CR_LOCK;
}
