package sensor_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/sensor"
)

// A bench has one part, on each kind of bus that it fits.
type bench struct {
	sensor.Part
	t       *testing.T
	machine modeltest.Machine
	system  *model.System
	i2c     *sensor.I2CBus
	spi     *sensor.SPIBus
	address uint8
}

func newBench(t *testing.T, kind string) *bench {
	t.Helper()
	b := &bench{t: t}
	b.system = model.NewSystem(&b.machine)
	env := b.system.NewEnv("buses")
	b.i2c, b.spi = sensor.NewI2CBus(env), sensor.NewSPIBus(env)
	var err error
	b.Part, err = sensor.New(kind, b.system.NewEnv(kind))
	b.must(err)
	if target, ok := b.Part.(sensor.I2CTarget); ok {
		choices, _ := target.Addresses()
		b.address = choices[0]
		b.must(b.i2c.Attach(target, b.address))
	}
	if _, ok := b.Part.(sensor.SPITarget); ok {
		b.must(b.spi.Attach(b.Part, 0))
	}
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) wait(d time.Duration) { b.system.Advance(b.system.Now() + d) }

func (b *bench) start(read bool, data ...byte) {
	b.t.Helper()
	acked := b.i2c.Start(b.address, read)
	for _, c := range data {
		acked = acked && b.i2c.Write(c)
	}
	if !acked {
		b.t.Fatalf("%#x refused % x", b.address, data)
	}
}

func (b *bench) write(data ...byte) {
	b.t.Helper()
	b.start(false, data...)
	b.i2c.Stop()
}

func (b *bench) read(n int, pointer ...byte) (data []byte) {
	b.t.Helper()
	b.start(false, pointer...)
	b.start(true)
	for range n {
		data = append(data, b.i2c.Read())
	}
	b.i2c.Stop()
	return data
}

// transfer exchanges bytes under one chip select.
func (b *bench) transfer(mode int, out ...byte) (data []byte) {
	b.spi.Select(1)
	for _, c := range out {
		in, _ := b.spi.Exchange(mode, 8, uint32(c))
		data = append(data, byte(in))
	}
	b.spi.Select(0)
	return data
}

func (b *bench) want(got []byte, want ...byte) {
	b.t.Helper()
	if !bytes.Equal(got, want) {
		b.t.Fatalf("got % x, want % x", got, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}

func TestNames(t *testing.T) {
	if got := newBench(t, "MPU-6050").Kind(); got != "mpu6050" {
		t.Errorf("the kind is %q", got)
	}
	_, err := sensor.New("bmp180", nil)
	wantError(t, err, `unknown part "bmp180"; the parts are mpu6050, bme280`)
}

func TestValuesAreChecked(t *testing.T) {
	b := newBench(t, "bme280")
	b.must(b.Set("pressure", 110_000))
	for _, bad := range []float64{1013.25, math.NaN(), math.Inf(1)} {
		wantError(t, b.Set("pressure", bad), "30000 to 110000 Pa")
	}
	if got, err := b.Get("pressure"); got != 110_000 || err != nil {
		t.Errorf("the pressure is %g, %v", got, err)
	}
	wantError(t, b.Set("presure", 1), "temperature, pressure, humidity")
	_, err := newBench(t, "24c02").Get("x")
	wantError(t, err, "measures nothing")
}

func TestI2CFaults(t *testing.T) {
	b := newBench(t, "mpu6050")
	b.write(0x19, 9)
	for fault, want := range map[sensor.Fault]byte{sensor.Nack: 9, sensor.Absent: 0xff} {
		b.write(0x19)
		b.start(true)
		b.SetFault(fault)
		b.want([]byte{b.i2c.Read()}, want)
		if b.i2c.Start(b.address, false) || b.i2c.Write(0) {
			t.Fatalf("the part answers despite the fault %v", fault)
		}
		b.SetFault(sensor.NoFault)
		b.want(b.read(1, 0x19), 9)
	}
}

func TestSPIFaults(t *testing.T) {
	b := newBench(t, "loopback")
	for fault, want := range map[sensor.Fault]uint32{sensor.Nack: 0xff, sensor.Absent: 0} {
		b.want(b.transfer(1, 0xc3), 0xc3)
		b.spi.Select(1)
		b.SetFault(fault)
		if _, driven := b.spi.Exchange(0, 8, 0); driven != want {
			t.Fatalf("after the fault %v it drives %#x, want %#x", fault, driven, want)
		}
		b.spi.Select(0)
		b.want(b.transfer(0, 0xc3), 0)
		b.SetFault(sensor.NoFault)
	}
}

func TestMCP3008(t *testing.T) {
	b := newBench(t, "mcp3008")
	b.must(b.Set("vref", 4.096))
	b.must(b.Set("ch5", 2.741)) // 0x2ad
	b.must(b.Set("ch4", 0.688))
	b.must(b.Set("ch7", 5))
	b.want(b.transfer(0, 0x01, 0xd0, 0, 0, 0), 0, 0x02, 0xad, 0x6a, 0x80) // with the result in reverse
	b.want(b.transfer(3, 0x60+4*5, 0, 0), 0, 0xab, 0x5a)                  // Linux's framing
	b.want(b.transfer(0, 0x01, 0x50, 0), 0, 0x02, 0x01)                   // 5 less 4
	b.want(b.transfer(0, 0x01, 0x40, 0), 0, 0, 0)                         // 4 less 5
	b.want(b.transfer(0, 0x01, 0xf0, 0), 0, 0x03, 0xff)
	b.want(b.transfer(1, 0x01, 0xf0, 0), 0, 0, 0)
}

func TestEEPROM(t *testing.T) {
	b := newBench(t, "24c02")
	b.write(0x06, 1, 2, 3) // wraps within its page
	b.wait(5*time.Millisecond - 1)
	if b.i2c.Start(b.address, true) {
		t.Fatal("the part answers during its write cycle")
	}
	b.wait(1)
	b.want(b.read(10, 0xff), 0xff, 3, 0xff, 0xff, 0xff, 0xff, 0xff, 1, 2, 0xff)

	b.start(false, 0x00, 9) // never stopped, so never written
	b.want(b.read(1, 0x00), 3)
}

func TestEEPROMAddressing(t *testing.T) {
	b := newBench(t, "24c32")
	b.write(0x1f, 0xff, 7) // beyond 4 KiB
	b.wait(time.Second)
	b.want(b.read(1, 0x0f, 0xff), 7)

	b = newBench(t, "24c16")
	b.address = 0x53
	b.write(0x00, 8)
	b.wait(time.Second)
	b.address = 0x52
	b.want(b.read(2, 0xff), 0xff, 8)
}

// poke does something at random, and returns what came back.
func (b *bench) poke(r *rand.Rand) uint32 {
	data := []byte{byte(r.Uint32()), 0x23, 0x6a, 0x6b, 0x74, 0x40, 0xf8, 0xf4, 0x27, 0}[r.IntN(10)]
	switch r.IntN(16) {
	case 0, 1:
		return model.Flag(b.i2c.Start(b.address+uint8(r.IntN(9)/8), r.IntN(3) == 0), 1)
	case 2:
		b.i2c.Stop()
	case 3:
		b.spi.Select(r.Uint64N(2))
	case 4:
		b.wait(time.Duration(r.Int64N(2 << r.IntN(30))))
	case 5:
		b.SetFault(sensor.Fault(max(r.IntN(20)-17, 0)))
		for _, q := range b.Quantities() {
			b.must(b.Set(q.Name, q.Min+r.Float64()*(q.Max-q.Min)))
		}
	case 6, 7:
		return uint32(b.i2c.Read())
	case 8, 9, 10:
		in, _ := b.spi.Exchange(0, []int{8, 8, 5, 32}[r.IntN(4)], uint32(data))
		return in
	default:
		return model.Flag(b.i2c.Write(data), 1)
	}
	return 0
}

func TestNoTrafficBreaksAPartOrItsSnapshot(t *testing.T) {
	for _, kind := range sensor.Kinds() {
		original := newBench(t, kind)
		for seed := range uint64(10) {
			restored := newBench(t, kind)
			restored.must(restored.system.Restore(original.system.Save()))
			r1, r2 := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 0))
			for step := range 1000 {
				if got, want := restored.poke(r1), original.poke(r2); got != want {
					t.Fatalf("%s, seed %d, step %d: a restored copy gave %#x, want %#x", kind, seed, step, got, want)
				}
			}
		}
	}
}
