// The vector table, and what runs before and after main.
#include <stdint.h>

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

int main(void);
void on_tick(void);
void on_usart1(void);

// Hands an exit code to the host. Without semihosting, the breakpoint is a fault.
static void exit_with(int code)
{
    enum { SYS_EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };
    const uint32_t block[] = {APPLICATION_EXIT, (uint32_t)code};
    register uint32_t operation __asm__("r0") = SYS_EXIT_EXTENDED;
    register const uint32_t *argument __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
}

static void halt(void)
{
    for (;;) {
        __asm__ volatile("wfi");
    }
}

void reset(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *to = data_start; to < bss_end; to++) {
        *to = to < data_end ? *from++ : 0;
    }
    exit_with(main());
    halt();
}

enum { RESET = 1, HARD_FAULT = 3, SYSTICK = 15, USART1 = 16 + 37 };

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))stack_top,
    [RESET] = reset,
    [HARD_FAULT] = halt,
    [SYSTICK] = on_tick,
    [USART1] = on_usart1,
};
