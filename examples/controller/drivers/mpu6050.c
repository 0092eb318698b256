#include "mpu6050.h"

#include "i2c.h"

enum { ADDRESS = 0x68, IDENTITY = 0x68, COUNTS_PER_G = 16384 };
enum { ACCEL_XOUT_H = 0x3b, PWR_MGMT_1 = 0x6b, WHO_AM_I = 0x75 };
enum { AWAKE_ON_GYRO_CLOCK = 1 };

static bool read_registers(uintptr_t bus, uint8_t first, uint8_t *in, size_t size)
{
	return i2c_transfer(bus, ADDRESS, &first, 1, in, size);
}

static int32_t milli_g(const uint8_t *word)
{
	return (int16_t)(word[0] << 8 | word[1]) * 1000 / COUNTS_PER_G;
}

bool mpu6050_wake(uintptr_t bus)
{
	static const uint8_t wake[] = {PWR_MGMT_1, AWAKE_ON_GYRO_CLOCK};
	uint8_t identity;

	return read_registers(bus, WHO_AM_I, &identity, 1) && identity == IDENTITY &&
	       i2c_transfer(bus, ADDRESS, wake, sizeof wake, NULL, 0);
}

bool mpu6050_read(uintptr_t bus, struct acceleration *out)
{
	uint8_t raw[6];

	if (!read_registers(bus, ACCEL_XOUT_H, raw, sizeof raw))
		return false;
	*out = (struct acceleration){milli_g(raw), milli_g(raw + 2), milli_g(raw + 4)};
	return true;
}
