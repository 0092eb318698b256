// The smallest Pi 5 guest that uses the console, the GIC and the timer, and no RP1.

#include "console.h"
#include "timer.h"
#include "uart.h"

int main(void)
{
	print("hello from the pi 5\n");
	irq_init();
	timer_init();
	sleep_us(10000);
	print("slept until %u us\n", (unsigned)now_us());
	for (;;)
		uart_put(CONSOLE, uart_get(CONSOLE));
}
