include drivers/build.mk

.PHONY: all clean
all: $(OUT)/controller.elf $(OUT)/controller-bug.elf

$(OUT)/controller-bug.elf: CPPFLAGS += -DSEEDED_BUG
$(OUT)/controller.elf $(OUT)/controller-bug.elf: controller.c $(DRIVERS)
	$(LINK)

clean:
	$(RM) $(OUT)/controller.elf $(OUT)/controller-bug.elf
