#include "pwm.h"

#define PWM0       (RP1 + 0x98000)
#define CHANNEL(n) (PWM0 + 0x14 + 16 * (n))

#define GLOBAL_APPLY BIT(31)

enum { GLOBAL = 0 };
enum { CONTROL = 0, RANGE = 4, DUTY = 12 };
enum { CONTROL_TRAILING_EDGE = 0x101 };

static uint32_t period_ticks[4];

void pwm_start(unsigned channel, uint32_t hz)
{
	period_ticks[channel] = RP1_CRYSTAL_HZ / hz;

	rp1_clock_start(RP1_CLOCK_PWM0);
	write32(CHANNEL(channel) + CONTROL, CONTROL_TRAILING_EDGE);
	write32(CHANNEL(channel) + RANGE, period_ticks[channel] - 1);
	write32(CHANNEL(channel) + DUTY, 0);
	modify32(PWM0 + GLOBAL, 0, GLOBAL_APPLY | BIT(channel));
}

void pwm_set_duty(unsigned channel, uint32_t duty)
{
	write32(CHANNEL(channel) + DUTY, (uint32_t)((uint64_t)period_ticks[channel] * duty / PWM_FULL));
}
