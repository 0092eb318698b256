/* A harness for CBMC: one step of the controller, from any valid state, with any error. */
#include "pid.h"

#include <float.h>

float nondet_float(void);

static float any_within(float limit)
{
	const float value = nondet_float();
	__CPROVER_assume(-limit <= value && value <= limit);
	return value;
}

void update_keeps_state_finite(void)
{
	const struct pid before = {
		.p = any_within(FLT_MAX),
		.i = any_within(FLT_MAX),
		.d = any_within(FLT_MAX),
		.integral = any_within(1.0f),
		.previous_error = any_within(FLT_MAX),
	};
	const float error = nondet_float();
	struct pid pid = before;
	float output = 0.0f;

	const bool accepted = pid_update(&pid, error, &output);

	if (accepted) {
		__CPROVER_assert(-1.0f <= output && output <= 1.0f, "the output is in range");
		__CPROVER_assert(-1.0f <= pid.integral && pid.integral <= 1.0f, "the integral is in range");
		__CPROVER_assert(-FLT_MAX <= pid.previous_error && pid.previous_error <= FLT_MAX, "the error kept is finite");
	} else {
		__CPROVER_assert(pid.integral == before.integral && pid.previous_error == before.previous_error,
				 "a rejected update changes nothing");
	}

	const bool small_error_rejected = !accepted && -1000.0f < error && error < 1000.0f;
	__CPROVER_cover(accepted);
	__CPROVER_cover(small_error_rejected);
}
