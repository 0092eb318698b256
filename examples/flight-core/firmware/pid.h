/* A PID controller whose state survives any input: the C twin of core/src/pid.rs. */
#ifndef PID_H
#define PID_H

#include <stdbool.h>

struct pid {
	float p, i, d; /* gains for one step of the loop; they must be finite */
	float integral, previous_error;
};

/* Takes one step and writes an output from -1 to 1. If the step has no finite
 * result, it returns false and changes nothing. */
bool pid_update(struct pid *pid, float error, float *output);

#endif
