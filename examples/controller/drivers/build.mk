# Links a program with these drivers: include this file, make the program depend
# on its own source and $(DRIVERS), and use $(LINK) as the recipe.
DRIVERS_DIR := $(dir $(lastword $(MAKEFILE_LIST)))
DRIVERS := $(wildcard $(addprefix $(DRIVERS_DIR),*.S *.c *.h *.ld *.mk))

CROSS_COMPILE ?= aarch64-linux-gnu-
OUT ?= .

# With the MMU off an unaligned access faults, and the IRQ vector saves no FP registers.
TARGET_FLAGS := -mcpu=cortex-a76 -mstrict-align -mgeneral-regs-only -ffreestanding -nostdlib -static \
	-fno-pie -no-pie -ffunction-sections -Wl,--gc-sections,--build-id=none -T $(DRIVERS_DIR)link.ld
CFLAGS ?= -std=gnu17 -O2 -g -Wall -Wextra -Werror

LINK = $(CROSS_COMPILE)gcc $(TARGET_FLAGS) $(CFLAGS) $(CPPFLAGS) -I$(DRIVERS_DIR) -o $@ $(filter %.S %.c,$^)
