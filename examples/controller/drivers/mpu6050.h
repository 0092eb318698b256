// An MPU-6050 inertial sensor at I2C address 0x68.
#pragma once

#include "mmio.h"

// In thousandths of the earth's gravity.
struct acceleration {
	int32_t x, y, z;
};

// Both return false if the sensor does not answer.
bool mpu6050_wake(uintptr_t bus);
bool mpu6050_read(uintptr_t bus, struct acceleration *out);
