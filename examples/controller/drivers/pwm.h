// PWM0, whose channels 0 to 3 can reach GPIO 12 to 15.
#pragma once

#include "rp1.h"

// Duties are in thousandths of the period.
enum { PWM_FULL = 1000 };

// Starts a channel with a duty of 0.
void pwm_start(unsigned channel, uint32_t hz);

// Takes effect when the current period ends.
void pwm_set_duty(unsigned channel, uint32_t duty);
