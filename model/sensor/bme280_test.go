package sensor_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// compensate decodes a reading as a driver does: with the calibration read from the part,
// and the datasheet's integer arithmetic rather than the floating point that the model inverts.
func (b *bench) compensate(data []byte) (celsius, pascals, percent float64) {
	cal, hum := b.read(26, 0x88), b.read(7, 0xe1)
	unsigned := func(i int) int64 { return int64(binary.LittleEndian.Uint16(cal[2*i:])) }
	signed := func(i int) int64 { return int64(int16(unsigned(i))) }
	raw := func(i int) int64 { return int64(binary.BigEndian.Uint32(data[i:]) >> 12) }

	d := raw(3)>>4 - unsigned(0)
	fine := (raw(3)>>3-unsigned(0)<<1)*signed(1)>>11 + d*d>>12*signed(2)>>14

	v := fine - 128000
	offset := v*v*signed(8) + v*signed(7)<<17 + signed(6)<<35
	scale := (1<<47 + v*v*signed(5)>>8 + v*signed(4)<<12) * unsigned(3) >> 33
	p := ((1<<20-raw(0))<<31 - offset) * 3125 / scale
	p = (p+signed(11)*(p>>13)*(p>>13)>>25+signed(10)*p>>19)>>8 + signed(9)<<4

	h2, h3, h6 := int64(int16(binary.LittleEndian.Uint16(hum))), int64(hum[2]), int64(int8(hum[6]))
	h4, h5 := int64(int8(hum[3]))<<4|int64(hum[4]&0xf), int64(int8(hum[5]))<<4|int64(hum[4]>>4)
	u := fine - 76800
	h := (int64(binary.BigEndian.Uint16(data[6:]))<<14 - h4<<20 - h5*u + 16384) >> 15
	h *= ((u*h6>>10*(u*h3>>11+32768)>>10+2097152)*h2 + 8192) >> 14
	h -= (h >> 15) * (h >> 15) >> 7 * int64(cal[25]) >> 4
	return float64(fine) / 5120, float64(p) / 256, float64(h>>12) / 1024
}

func TestBME280ReadsBackWhatIsSet(t *testing.T) {
	b := newBench(t, "bme280")
	b.want(b.read(1, 0xd0), 0x60)
	b.write(0xf2, 1, 0xf4, 0x27)
	b.wait(8 * time.Millisecond)
	r := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		var want [3]float64
		for i, q := range b.Quantities() {
			want[i] = min(max(q.Min+(r.Float64()*1.2-0.1)*(q.Max-q.Min), q.Min), q.Max)
			b.must(b.Set(q.Name, want[i]))
		}
		celsius, pascals, percent := b.compensate(b.read(8, 0xf7))
		if math.Abs(celsius-want[0]) > 0.005 || math.Abs(pascals-want[1]) > 1 || math.Abs(percent-want[2]) > 0.02 {
			t.Fatalf("read %g °C, %g Pa and %g %%, want %v", celsius, pascals, percent, want)
		}
	}
}

func TestBME280ForcedMeasurementTakesTime(t *testing.T) {
	b := newBench(t, "bme280")
	b.write(0xf4, 0x25, 0xf2, 1) // humidity comes too late to count
	b.wait(5500*time.Microsecond - 1)
	b.want(b.read(2, 0xf3), 0x08, 0x25)
	b.want(b.read(8, 0xf7), 0x80, 0, 0, 0x80, 0, 0, 0x80, 0)
	b.wait(1)
	b.must(b.Set("temperature", 80))
	b.want(b.read(2, 0xf3), 0, 0x24)
	data := b.read(8, 0xf7)
	b.want(data[6:], 0x80, 0)
	if celsius, _, _ := b.compensate(data); math.Abs(celsius-25) > 0.005 {
		t.Fatalf("read %g °C, want the 25 of when it measured", celsius)
	}

	b.write(0xe0, 0x01)
	b.want(b.read(1, 0xf4), 0x24)
	b.write(0xe0, 0xb6)
	b.want(b.read(1, 0xf4), 0)
}

func TestBME280OnSPI(t *testing.T) {
	b := newBench(t, "bme280")
	b.want(b.transfer(3, 0xd0, 0), 0, 0x60)
	b.want(b.transfer(2, 0xd0, 0), 0, 0)
	b.transfer(0, 0x72, 1, 0x74, 0x25)
	b.wait(time.Second)
	b.want(b.transfer(0, 0xf2, 0, 0, 0), 0, 1, 0, 0x24)
	b.want(b.transfer(0, 0xf7, 0, 0, 0, 0, 0, 0, 0, 0)[1:], b.read(8, 0xf7)...)
}
