#include "board.h"

#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB2ENR REGISTER(0x40023844)
#define GPIOA_MODER REGISTER(0x40020000)
#define GPIOA_AFRH REGISTER(0x40020024)
#define USART1_SR REGISTER(0x40011000)
#define USART1_DR REGISTER(0x40011004)
#define USART1_BRR REGISTER(0x40011008)
#define USART1_CR1 REGISTER(0x4001100c)

enum {
	AHB1ENR_GPIOAEN = 1 << 0,
	APB2ENR_USART1EN = 1 << 4,
	SR_RXNE = 1 << 5,
	SR_TXE = 1 << 7,
	CR1_RE = 1 << 2,
	CR1_TE = 1 << 3,
	CR1_UE = 1 << 13,
};

void console_init(void)
{
	RCC_AHB1ENR |= AHB1ENR_GPIOAEN;
	RCC_APB2ENR |= APB2ENR_USART1EN;
	GPIOA_AFRH |= 0x77 << 4; /* PA9 and PA10 take function 7, USART1 */
	GPIOA_MODER |= 0xa << 18;
	USART1_BRR = 139; /* 115200 baud from the 16 MHz clock of reset */
	USART1_CR1 = CR1_UE | CR1_TE | CR1_RE;
}

char console_read(void)
{
	while (!(USART1_SR & SR_RXNE))
		;
	return (char)USART1_DR;
}

void console_print(const char *text)
{
	for (; *text; text++) {
		while (!(USART1_SR & SR_TXE))
			;
		USART1_DR = (uint8_t)*text;
	}
}

void console_print_number(uint32_t number)
{
	if (number >= 10)
		console_print_number(number / 10);
	console_print((const char[]){ (char)('0' + number % 10), '\0' });
}
