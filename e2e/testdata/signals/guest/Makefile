include ../../../../examples/controller/drivers/build.mk

.PHONY: all
all: $(OUT)/hello.elf $(OUT)/exerciser.elf

$(OUT)/%.elf: %.c $(DRIVERS)
	$(LINK)
