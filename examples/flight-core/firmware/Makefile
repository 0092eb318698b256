CROSS ?= arm-none-eabi-

# Without contraction, the image rounds each operation as the proof does.
FLAGS := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -ffp-contract=off \
	-std=c11 -Os -g -Wall -Wextra -Werror -ffreestanding -nostdlib
SOURCES := startup.c main.c pid.c console.c flash.c

build/firmware.bin: build/firmware.elf
	$(CROSS)objcopy -O binary $< $@

build/firmware.elf: $(SOURCES) board.h pid.h link.ld Makefile
	mkdir -p build
	$(CROSS)gcc $(FLAGS) -T link.ld -o $@ $(SOURCES)
