#include "timer.h"

#include "irq.h"

enum { PHYSICAL_TIMER_IRQ = 30, LOOKS = 100 };

static uint64_t ticks_per_us;
static volatile bool alarm_rang;

static void set_alarm_enabled(uint64_t enabled)
{
	__asm__ volatile("msr cntp_ctl_el0, %0; isb" ::"r"(enabled));
}

static void on_alarm(void)
{
	set_alarm_enabled(false);
	alarm_rang = true;
}

void timer_init(void)
{
	uint64_t hz;
	__asm__("mrs %0, cntfrq_el0" : "=r"(hz));
	ticks_per_us = hz / 1000000;
	irq_attach(PHYSICAL_TIMER_IRQ, IRQ_LEVEL, on_alarm);
}

uint64_t now_us(void)
{
	uint64_t ticks;
	__asm__ volatile("isb; mrs %0, cntpct_el0" : "=r"(ticks));
	return ticks / ticks_per_us;
}

void sleep_until_us(uint64_t deadline)
{
	// Masked, or the alarm could ring between the test and the wait and be slept through.
	irq_mask();
	alarm_rang = false;
	__asm__ volatile("msr cntp_cval_el0, %0" ::"r"(deadline * ticks_per_us));
	set_alarm_enabled(true);
	while (!alarm_rang) {
		wait_for_interrupt();
		irq_unmask();
		irq_mask();
	}
	irq_unmask();
}

void sleep_us(uint64_t duration)
{
	sleep_until_us(now_us() + duration);
}

bool await_bits(uintptr_t address, uint32_t mask, uint32_t want, uint32_t interval_us)
{
	for (unsigned look = 0; look < LOOKS; look++) {
		if ((read32(address) & mask) == want)
			return true;
		sleep_us(interval_us);
	}
	return false;
}
