# AArch64 guests that look at the hand-off of virt-pi5: make OUT=DIR
OUT ?= build
CC := aarch64-linux-gnu-gcc
CFLAGS := -O2 -Wall -Wextra -Werror -ffreestanding -fno-pie -mgeneral-regs-only -mstrict-align -mno-outline-atomics
LDFLAGS := -nostdlib -static -no-pie -Wl,--build-id=none,--no-warn-rwx-segments -T guest.ld

all: $(OUT)/cores.elf $(OUT)/high_half.elf

$(OUT)/cores.elf: OFFSET := 0
$(OUT)/high_half.elf: OFFSET := 0xffffff8000000000

$(OUT)/%.elf: %.c %_start.S guest.h guest.ld
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--defsym=OFFSET=$(OFFSET) -o $@ $*_start.S $*.c
