/* Flies a model of one axis with the controller, on commands from the console. */
#include "board.h"
#include "pid.h"

enum { LOG_SECTOR = 11, STEPS = 400 };

static struct pid roll = { .p = 0.8f, .i = 0.1f, .d = 0.05f };

static void fly(void)
{
	const float setpoint = 0.5f; /* rad/s */
	float rate = 0.0f;
	for (int step = 0; step < STEPS; step++) {
		float torque = 0.0f;
		pid_update(&roll, setpoint - rate, &torque);
		rate += 0.2f * torque - 0.1f * rate;
	}
	console_print("roll rate ");
	console_print_number((uint32_t)(rate * 1000.0f + 0.5f));
	console_print(" mrad/s\r\n");
}

static void feed_nan(void)
{
	const float integral = roll.integral;
	float torque;
	const bool accepted = pid_update(&roll, __builtin_nanf(""), &torque);
	console_print(!accepted && roll.integral == integral ? "rejected, state kept\r\n" : "state lost\r\n");
}

int main(void)
{
	console_init();
	console_print("flight-core ready\r\n");
	for (;;) {
		switch (console_read()) {
		case 'f':
			fly();
			break;
		case 'n':
			feed_nan();
			break;
		case 'e':
			flash_erase(LOG_SECTOR);
			console_print("back from RAM\r\n");
			break;
		}
	}
}
