# Guests for the coverage tests: make OUT=DIR DIR/PROGRAM-TARGET.elf
OUT ?= .
OPT ?= -O0
CFLAGS = -g $(OPT) $(EXTRA) -Wall -Wextra -Werror -ffreestanding -nostdlib -static -fno-pie \
	-fno-asynchronous-unwind-tables -fno-stack-protector -Wl,--build-id=none,--no-warn-rwx-segments -T link.ld
AARCH64 = aarch64-linux-gnu-gcc -mgeneral-regs-only -mstrict-align
COMMON = board.c board.h link.ld

$(OUT)/%-aarch64.elf: %.c $(COMMON)
	$(AARCH64) $(CFLAGS) -DUART=0x09000000 -Wl,--defsym=load=0x40080000,--defsym=stack=0x40200000 board.c $< -o $@

$(OUT)/%-pi5.elf: %.c $(COMMON)
	$(AARCH64) $(CFLAGS) -DUART=0x107d001000 -Wl,--defsym=load=0x80000,--defsym=stack=0x200000 board.c $< -o $@

$(OUT)/%-thumb.elf: %.c $(COMMON)
	arm-none-eabi-gcc -mcpu=cortex-m4 $(CFLAGS) -Wl,--defsym=load=0x08000000,--defsym=stack=0x20010000 board.c $< -lgcc -o $@

$(OUT)/%-riscv64.elf: %.c $(COMMON)
	riscv64-unknown-elf-gcc -mcmodel=medany $(CFLAGS) -Wl,--defsym=load=0x80200000,--defsym=stack=0x80400000 board.c $< -o $@
