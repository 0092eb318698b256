include ../../../../examples/controller/drivers/build.mk

.PHONY: all
all: $(OUT)/probe.elf $(OUT)/newlib.elf $(OUT)/harts.elf

$(OUT)/probe.elf: probe.c $(DRIVERS)
	$(LINK)

$(OUT)/newlib.elf: newlib.c
	arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -Wall -Wextra -Werror --specs=rdimon.specs -o $@ $< \
		-Wl,--entry=reset,--section-start=.vectors=0x08000000,-Ttext-segment=0x08010000,-Tdata=0x20000000,--defsym=__stack=0x20010000

$(OUT)/harts.elf: harts.c
	riscv64-unknown-elf-gcc -march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany -Os -Wall -Wextra -Werror -ffreestanding -nostdlib \
		-Wl,-N,-Ttext=0x80000000,--no-warn-rwx-segments -o $@ $<
