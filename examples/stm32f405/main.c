// A small shell on USART1, driven by interrupts. Registers are from ST's RM0090.
#include <stdbool.h>
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define RCC_APB2ENR REGISTER(0x40023844)
#define USART1_SR REGISTER(0x40011000)
#define USART1_DR REGISTER(0x40011004)
#define USART1_BRR REGISTER(0x40011008)
#define USART1_CR1 REGISTER(0x4001100c)
#define SYST_CSR REGISTER(0xe000e010)
#define SYST_RVR REGISTER(0xe000e014)
#define SYST_CVR REGISTER(0xe000e018)
#define NVIC_ISER1 REGISTER(0xe000e104)

enum {
    CORE_HZ = 168000000,
    APB2_HZ = CORE_HZ / 2,
    USART1EN = 1 << 4,
    USART1_IRQ = 37,
    RXNE = 1 << 5,
    TXE = 1 << 7,
    RE = 1 << 2,
    TE = 1 << 3,
    RXNEIE = 1 << 5,
    UE = 1 << 13,
    SYSTICK_ON_CORE_CLOCK = 7,
};

volatile uint32_t milliseconds;
uint32_t sum = 100;

static volatile char received[64];
static volatile uint32_t head, tail;

void on_tick(void)
{
    milliseconds++;
}

void on_usart1(void)
{
    while (USART1_SR & RXNE) {
        received[head++ % sizeof received] = (char)USART1_DR;
    }
}

static void put(char c)
{
    while (!(USART1_SR & TXE)) {
    }
    USART1_DR = (uint8_t)c;
}

static void print(const char *text)
{
    while (*text) {
        put(*text++);
    }
}

static void print_number(uint32_t number)
{
    if (number > 9) {
        print_number(number / 10);
    }
    put((char)('0' + number % 10));
}

// Reads a line such as "add 23", and returns its first letter.
static char read_command(uint32_t *number)
{
    char command = 0;
    for (*number = 0;;) {
        while (tail == head) {
            __asm__ volatile("wfi");
        }
        char c = received[tail++ % sizeof received];
        if (c == '\r' || c == '\n') {
            print("\r\n");
            return command;
        }
        put(c);
        command = command ? command : c;
        if (c >= '0' && c <= '9') {
            *number = *number * 10 + (uint32_t)(c - '0');
        }
    }
}

int main(void)
{
    RCC_APB2ENR |= USART1EN;
    USART1_BRR = APB2_HZ / 115200;
    USART1_CR1 = UE | TE | RE | RXNEIE;
    NVIC_ISER1 = 1u << (USART1_IRQ - 32);
    SYST_RVR = CORE_HZ / 1000 - 1;
    SYST_CVR = 0;
    SYST_CSR = SYSTICK_ON_CORE_CLOCK;

    print("stm32f405 ready: add N, sleep MS, exit CODE\r\n");
    while (true) {
        uint32_t number;
        print("> ");
        switch (read_command(&number)) {
        case 'a':
            sum += number;
            print("sum is ");
            print_number(sum);
            print("\r\n");
            break;
        case 's':
            for (uint32_t start = milliseconds; milliseconds - start < number;) {
                __asm__ volatile("wfi");
            }
            print("awake\r\n");
            break;
        case 'e':
            return (int)number;
        }
    }
}
