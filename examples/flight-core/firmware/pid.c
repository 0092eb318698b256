#include "pid.h"

#include <float.h>

static bool is_finite(float value)
{
	return value >= -FLT_MAX && value <= FLT_MAX;
}

static float clamp(float value)
{
	return value < -1.0f ? -1.0f : value > 1.0f ? 1.0f : value;
}

bool pid_update(struct pid *pid, float error, float *output)
{
	if (!is_finite(error))
		return false;
	const float change = error - pid->previous_error;
	if (!is_finite(change))
		return false;

	const float integral = clamp(pid->integral + pid->i * error);
	const float steady = integral + pid->p * error;
	const float damping = pid->d * change;
	/* Both can overflow, in opposite directions, and their sum is then NaN. */
	const float demand = steady + damping;
	if (!is_finite(demand))
		return false;

	pid->integral = integral;
	pid->previous_error = error;
	*output = clamp(demand);
	return true;
}
