# AArch64 guests that look at the hand-off of virt-pi5: make OUT=DIR
OUT ?= build
CC := aarch64-linux-gnu-gcc
CFLAGS := -O2 -Wall -Wextra -Werror -ffreestanding -fno-pie -mgeneral-regs-only -mstrict-align -mno-outline-atomics
LDFLAGS := -nostdlib -static -no-pie -Wl,--build-id=none,--no-warn-rwx-segments -T guest.ld
OFFSET := 0

all: $(OUT)/cores.elf $(OUT)/coherence.elf $(OUT)/high_half.elf $(OUT)/el2_irq.elf

$(OUT)/cores.elf $(OUT)/coherence.elf: cores_start.S psci.h
$(OUT)/el2_irq.elf: cores_start.S
$(OUT)/high_half.elf: high_half_start.S
$(OUT)/high_half.elf: OFFSET := 0xffffff8000000000

$(OUT)/%.elf: %.c guest.h guest.ld
	@mkdir -p $(OUT)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--defsym=OFFSET=$(OFFSET) -o $@ $(filter %.S %.c,$^)
