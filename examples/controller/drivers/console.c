#include "console.h"

#include <stdarg.h>

#include "irq.h"
#include "uart.h"

static void put(char c)
{
	if (c == '\n')
		uart_put(CONSOLE, '\r');
	uart_put(CONSOLE, (uint8_t)c);
}

static void put_number(unsigned value, unsigned base, int width)
{
	if (value >= base || width > 1)
		put_number(value / base, base, width - 1);
	put("0123456789abcdef"[value % base]);
}

static void put_formatted(const char *format, va_list arguments)
{
	for (; *format; format++) {
		if (*format != '%') {
			put(*format);
			continue;
		}
		int width = 0;
		while (*++format >= '0' && *format <= '9')
			width = width * 10 + *format - '0';

		switch (*format) {
		case 's':
			for (const char *s = va_arg(arguments, const char *); *s; s++)
				put(*s);
			break;
		case 'c':
			put((char)va_arg(arguments, int));
			break;
		case 'd': {
			int value = va_arg(arguments, int);
			if (value < 0)
				put('-');
			put_number(value < 0 ? -(unsigned)value : (unsigned)value, 10, width);
			break;
		}
		case 'u':
		case 'x':
			put_number(va_arg(arguments, unsigned), *format == 'x' ? 16 : 10, width);
			break;
		default:
			put(*format);
		}
	}
}

void print(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	put_formatted(format, arguments);
	va_end(arguments);
}

void fatal(const char *format, ...)
{
	irq_mask();
	print("BOOT_FATAL ");
	va_list arguments;
	va_start(arguments, format);
	put_formatted(format, arguments);
	va_end(arguments);
	put('\n');
	for (;;)
		wait_for_interrupt();
}
