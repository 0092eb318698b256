package sensor_test

import (
	"math"
	"testing"
	"time"
)

func TestMPU6050Measures(t *testing.T) {
	b := newBench(t, "mpu6050")
	b.want(b.read(1, 0x75), 0x68)
	b.must(b.Set("accel_x", -9.80665/2))
	b.must(b.Set("accel_y", 30))
	b.must(b.Set("temperature", 37.53))
	b.must(b.Set("gyro_z", math.Pi/180))
	b.want(b.read(14, 0x3b), make([]byte, 14)...) // asleep

	b.write(0x6b, 0)
	b.want(b.read(14, 0x3b), 0xe0, 0, 0x7f, 0xff, 0x40, 0, 0x01, 0x54, 0, 0, 0, 0, 0, 131)
	b.must(b.Set("gyro_z", 10*math.Pi/180))
	b.write(0x1b, 1<<3, 3<<3)
	b.want(b.read(14, 0x3b), 0xfc, 0, 0x18, 0x79, 0x08, 0, 0x01, 0x54, 0, 0, 0, 0, 0x02, 0x8f)
}

func TestMPU6050StandbyAndReset(t *testing.T) {
	b := newBench(t, "mpu6050")
	b.write(0x6b, 0, 1<<3)
	b.want(b.read(2, 0x3f), 0, 0)
	b.write(0x6c, 0)
	b.want(b.read(2, 0x3f), 0x40, 0)
	b.write(0x75, 0)
	b.want(b.read(1, 0x75), 0x68)
	b.write(0x6b, 0x80)
	b.want(b.read(1, 0x6b), 0x40)
	b.want(b.read(2, 0x3f), 0, 0)
}

func TestMPU6050BurstReadsOneInstant(t *testing.T) {
	b := newBench(t, "mpu6050")
	b.write(0x6b, 0)
	b.write(0x3f)
	b.start(true)
	high := b.i2c.Read()
	b.must(b.Set("accel_z", 1))
	b.want([]byte{high, b.i2c.Read()}, 0x40, 0)
}

func TestMPU6050FIFOKeepsEachSamplesValue(t *testing.T) {
	b := newBench(t, "mpu6050")
	b.write(0x19, 9, 1) // 100 Hz
	b.write(0x23, 1<<7)
	b.write(0x6a, 0x44, 0)
	b.must(b.Set("temperature", 36.53))
	b.want(b.read(1, 0x3a), 0)
	b.wait(15 * time.Millisecond)
	b.must(b.Set("temperature", 37.53))
	b.wait(15 * time.Millisecond)
	b.want(b.read(8, 0x72), 0, 6, 0, 0, 0x01, 0x54, 0x01, 0x54)
	b.want(b.read(1, 0x3a), 1)
	b.want(b.read(1, 0x3a), 0)

	b.wait(time.Hour)
	b.want(b.read(2, 0x72), 4, 0)
	b.want(b.read(1, 0x3a), 0x11)
	b.write(0x6a, 0x44)
	b.want(b.read(2, 0x72), 0, 0)
}

func TestMPU6050TripsOnItsMotionProcessor(t *testing.T) {
	b := newBench(t, "mpu6050")
	b.write(0x6a, 0x40)
	b.write(0x6a, 0x80)
	if len(b.machine.Trips) != 1 {
		t.Fatalf("got the trips %v, want one", b.machine.Trips)
	}
	wantError(t, b.machine.Trips[0], "mpu6050.USER_CTRL")
}
