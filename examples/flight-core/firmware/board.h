/* The parts of the STM32F405 that the firmware uses. Registers are from ST's RM0090. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

void console_init(void);
char console_read(void);
void console_print(const char *text);
void console_print_number(uint32_t number);

/* Erases a sector. Flash cannot be read meanwhile, so this runs from RAM. */
void flash_erase(uint32_t sector);

#endif
