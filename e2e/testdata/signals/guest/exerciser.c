// Works each of RP1's blocks on command. A command is a line on the console:
// a word, then numbers in decimal or 0x hex. It is not echoed.

#include "adc.h"
#include "console.h"
#include "gpio.h"
#include "i2c.h"
#include "mpu6050.h"
#include "pwm.h"
#include "spi.h"
#include "timer.h"
#include "uart.h"

enum { MAX_LINE = 128, MAX_ARGUMENTS = 16, FIRST_PWM_PIN = 12 };

struct arguments {
	uint32_t at[MAX_ARGUMENTS];
	size_t count;
};

static unsigned watched_pin;
static volatile unsigned edges, last_edge_us;

static void read_line(uintptr_t uart, char *line)
{
	size_t size = 0;
	for (;;) {
		char c = (char)uart_get(uart);
		if (c != '\r' && c != '\n' && size < MAX_LINE - 1)
			line[size++] = c;
		else if (size > 0)
			break;
	}
	line[size] = '\0';
}

// Copies the arguments from `first` on, and returns how many there are.
static size_t bytes_from(const struct arguments *a, size_t first, uint8_t *bytes)
{
	size_t size = 0;
	for (; first + size < a->count; size++)
		bytes[size] = (uint8_t)a->at[first + size];
	return size;
}

static void print_bytes(const char *bus, bool ok, const uint8_t *bytes, size_t size)
{
	print("%s %s", bus, ok ? "ok" : "failed");
	for (size_t i = 0; ok && i < size; i++)
		print(" %02x", bytes[i]);
	print("\n");
}

// out PIN LEVEL
static void run_out(const struct arguments *a)
{
	gpio_output(a->at[0], a->at[1]);
}

// in PIN [PULL], where PULL is 0 for none, 1 for down and 2 for up
static void run_in(const struct arguments *a)
{
	static const enum gpio_pull pulls[] = {GPIO_FLOAT, GPIO_PULL_DOWN, GPIO_PULL_UP};

	gpio_input(a->at[0], pulls[a->at[1] % COUNT(pulls)]);
	print("gpio%u reads %d\n", a->at[0], gpio_read(a->at[0]));
}

// pulse PIN DELAY_US WIDTH_US
static void run_pulse(const struct arguments *a)
{
	gpio_output(a->at[0], false);
	sleep_us(a->at[1]);
	gpio_write(a->at[0], true);
	sleep_us(a->at[2]);
	gpio_write(a->at[0], false);
}

// mux PIN FUNCTION
static void run_mux(const struct arguments *a)
{
	gpio_select(a->at[0], a->at[1], GPIO_FLOAT);
}

// pwm CHANNEL HZ DUTY, which leaves the pin alone
static void run_pwm(const struct arguments *a)
{
	pwm_start(a->at[0], a->at[1]);
	pwm_set_duty(a->at[0], a->at[2]);
}

// sweep CHANNEL HZ STEP_US: from 0 to 100% in quarters
static void run_sweep(const struct arguments *a)
{
	pwm_start(a->at[0], a->at[1]);
	gpio_select(FIRST_PWM_PIN + a->at[0], GPIO_PWM0, GPIO_FLOAT);
	for (uint32_t duty = 0; duty <= PWM_FULL; duty += PWM_FULL / 4) {
		pwm_set_duty(a->at[0], duty);
		sleep_us(a->at[2]);
	}
}

static void start_i2c1(void)
{
	gpio_select(2, GPIO_I2C, GPIO_PULL_UP);
	gpio_select(3, GPIO_I2C, GPIO_PULL_UP);
	i2c_init(I2C(1));
}

// i2c TARGET BYTES_TO_READ [BYTE...]
static void run_i2c(const struct arguments *a)
{
	uint8_t out[MAX_ARGUMENTS], in[I2C_MAX_TRANSFER];

	start_i2c1();
	bool ok = i2c_transfer(I2C(1), (uint8_t)a->at[0], out, bytes_from(a, 2, out), in, a->at[1]);
	print_bytes("i2c", ok, in, a->at[1]);
}

// imu READINGS PERIOD_US
static void run_imu(const struct arguments *a)
{
	start_i2c1();
	bool ok = mpu6050_wake(I2C(1));
	print("imu %s\n", ok ? "awake" : "failed");

	uint64_t start = now_us();
	for (uint32_t i = 0; ok && i < a->at[0]; i++) {
		struct acceleration g;
		sleep_until_us(start + a->at[1] / 2 + (uint64_t)i * a->at[1]);
		if (mpu6050_read(I2C(1), &g))
			print("imu %d %d %d mg\n", g.x, g.y, g.z);
	}
}

// spi CHIP_SELECT BYTE...
static void run_spi(const struct arguments *a)
{
	uint8_t data[MAX_ARGUMENTS];
	size_t size = bytes_from(a, 1, data);

	for (unsigned pin = 7; pin <= 11; pin++)
		gpio_select(pin, GPIO_SPI0, GPIO_FLOAT);
	print_bytes("spi", spi_exchange(SPI(0), a->at[0], data, size), data, size);
}

// adc INPUT
static void run_adc(const struct arguments *a)
{
	print("adc %u mV\n", adc_millivolts(a->at[0]));
}

// uart BAUD: greets on UART0, and answers one line with its reverse
static void run_uart(const struct arguments *a)
{
	char line[MAX_LINE];
	size_t size = 0;

	uart_init(UART(0), a->at[0]);
	gpio_select(14, GPIO_UART0, GPIO_FLOAT);
	gpio_select(15, GPIO_UART0, GPIO_PULL_UP);
	for (const char *c = "uart0 listening\n"; *c; c++)
		uart_put(UART(0), (uint8_t)*c);

	read_line(UART(0), line);
	while (line[size])
		size++;
	while (size > 0)
		uart_put(UART(0), (uint8_t)line[--size]);
	uart_put(UART(0), '\n');
	print("uart0 heard %s\n", line);
}

static void on_edge(void)
{
	last_edge_us = (unsigned)now_us();
	edges++;
	gpio_clear_edge(watched_pin);
	rp1_irq_acknowledge(RP1_VECTOR_GPIO);
}

// watch PIN: counts its rising edges in an interrupt handler
static void run_watch(const struct arguments *a)
{
	watched_pin = a->at[0];
	gpio_input(watched_pin, GPIO_PULL_DOWN);
	gpio_interrupt_on_rise(watched_pin);
	rp1_irq_attach(RP1_VECTOR_GPIO, on_edge);
}

// edges [SLEEP_US]
static void run_edges(const struct arguments *a)
{
	sleep_us(a->at[0]);
	print("%u edges, the last at %u us\n", edges, last_edge_us);
}

static const struct {
	const char *name;
	void (*run)(const struct arguments *);
} commands[] = {
	{"out", run_out},
	{"in", run_in},
	{"pulse", run_pulse},
	{"mux", run_mux},
	{"pwm", run_pwm},
	{"sweep", run_sweep},
	{"i2c", run_i2c},
	{"imu", run_imu},
	{"spi", run_spi},
	{"adc", run_adc},
	{"uart", run_uart},
	{"watch", run_watch},
	{"edges", run_edges},
};

// Returns what follows `word` in `line`, or NULL if the line starts otherwise.
static const char *after_word(const char *line, const char *word)
{
	while (*word && *line == *word)
		line++, word++;
	return !*word && (!*line || *line == ' ') ? line : NULL;
}

static void parse_arguments(const char *text, struct arguments *a)
{
	a->count = 0;
	for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
		uint32_t base = 10;

		while (*text == ' ')
			text++;
		a->at[i] = 0;
		a->count += *text != '\0';
		for (; *text && *text != ' '; text++) {
			if (*text == 'x')
				base = 16;
			else
				a->at[i] = a->at[i] * base + (uint32_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
		}
	}
}

static void run(const char *line)
{
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *rest = after_word(line, commands[i].name);
		if (rest) {
			struct arguments a;
			parse_arguments(rest, &a);
			commands[i].run(&a);
			print("done\n");
			return;
		}
	}
	fatal("unknown command: %s", line);
}

int main(void)
{
	irq_init();
	timer_init();
	rp1_init();
	print("exerciser ready\n");
	for (;;) {
		char line[MAX_LINE];
		read_line(CONSOLE, line);
		run(line);
	}
}
