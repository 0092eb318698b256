OUT ?= .

$(OUT)/firmware.elf: firmware.c
	arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -g -Wall -Wextra -Werror -ffreestanding -nostdlib \
		-Wl,--entry=reset,--section-start=.vectors=0,-Ttext=0x100 -o $@ $<
