# Builds firmware.elf with Arm's bare-metal GCC. OUT chooses another directory.
OUT ?= .
CC := arm-none-eabi-gcc
CFLAGS := -mcpu=cortex-m4 -mthumb -Os -g -Wall -Wextra -Werror -ffreestanding

$(OUT)/firmware.elf: main.c startup.c firmware.ld
	$(CC) $(CFLAGS) -nostdlib -T firmware.ld -o $@ main.c startup.c
