// Holds a cart still on a slope. A thousand times a second it reads the tilt
// from an IMU and sets the motor's effort against it. An emergency stop cuts the
// motor from an interrupt, and stays in force until someone presses Resume.

#include "console.h"
#include "gpio.h"
#include "i2c.h"
#include "mpu6050.h"
#include "pwm.h"
#include "timer.h"

enum pin {
	PIN_IMU_SDA = 2,
	PIN_IMU_SCL = 3,
	PIN_MOTOR_PWM = 12,
	PIN_MOTOR_REVERSE = 16,
	PIN_EMERGENCY_STOP = 17,
	PIN_RESUME = 22,
	PIN_MOTOR_ENABLE = 27,
};

#define IMU_BUS I2C(1)

enum {
	LOOP_PERIOD_US = 1000,
	MOTOR_CHANNEL = 0,
	MOTOR_HZ = 20000,
	DUTY_PER_G = 800, // in thousandths, like every duty
	DUTY_LIMIT = 900,
};

enum state { STARTING, HOLDING, STOPPED, IMU_LOST };

static const char *const announcements[] = {
	[HOLDING] = "controller ready",
	[STOPPED] = "emergency stop",
	[IMU_LOST] = "imu lost",
};

static volatile bool stop_latched;

static void motor_off(void)
{
	gpio_write(PIN_MOTOR_ENABLE, false);
	pwm_set_duty(MOTOR_CHANNEL, 0);
}

static void motor_hold(int32_t milli_g)
{
	uint32_t duty = (uint32_t)(milli_g < 0 ? -milli_g : milli_g) * DUTY_PER_G / 1000;

	gpio_write(PIN_MOTOR_REVERSE, milli_g < 0);
	pwm_set_duty(MOTOR_CHANNEL, duty < DUTY_LIMIT ? duty : DUTY_LIMIT);
	gpio_write(PIN_MOTOR_ENABLE, true);
}

static void on_emergency_stop(void)
{
	motor_off();
	stop_latched = true;
	gpio_clear_edge(PIN_EMERGENCY_STOP);
#ifndef SEEDED_BUG
	// Without this the first stop works, and RP1 never reports another.
	rp1_irq_acknowledge(RP1_VECTOR_GPIO);
#endif
}

static void set_up(void)
{
	irq_init();
	timer_init();
	rp1_init();
	print("pcie link up, rp1 found\n");

	gpio_output(PIN_MOTOR_ENABLE, false);
	gpio_output(PIN_MOTOR_REVERSE, false);
	pwm_start(MOTOR_CHANNEL, MOTOR_HZ);
	gpio_select(PIN_MOTOR_PWM, GPIO_PWM0, GPIO_FLOAT);

	gpio_select(PIN_IMU_SDA, GPIO_I2C, GPIO_PULL_UP);
	gpio_select(PIN_IMU_SCL, GPIO_I2C, GPIO_PULL_UP);
	i2c_init(IMU_BUS);

	gpio_input(PIN_RESUME, GPIO_PULL_DOWN);
	gpio_input(PIN_EMERGENCY_STOP, GPIO_PULL_DOWN);
	gpio_interrupt_on_rise(PIN_EMERGENCY_STOP);
	rp1_irq_attach(RP1_VECTOR_GPIO, on_emergency_stop);

	// A button that is down at power-on makes no edge.
	if (gpio_read(PIN_EMERGENCY_STOP))
		stop_latched = true;
}

static enum state control_step(void)
{
	static bool imu_awake;
	struct acceleration tilt = {0};

	imu_awake = (imu_awake || mpu6050_wake(IMU_BUS)) && mpu6050_read(IMU_BUS, &tilt);

	// Masked, or a stop between the decision and the write would be undone.
	irq_mask();
	if (stop_latched && gpio_read(PIN_RESUME) && !gpio_read(PIN_EMERGENCY_STOP))
		stop_latched = false;
	enum state state = stop_latched ? STOPPED : imu_awake ? HOLDING : IMU_LOST;
	if (state == HOLDING)
		motor_hold(tilt.x);
	else
		motor_off();
	irq_unmask();
	return state;
}

int main(void)
{
	print("controller starting\n");
	set_up();

	enum state announced = STARTING;
	for (uint64_t next = now_us();; next += LOOP_PERIOD_US) {
		sleep_until_us(next);
		enum state state = control_step();
		if (state != announced)
			print("%s\n", announcements[state]);
		announced = state;
	}
}
