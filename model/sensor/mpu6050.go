package sensor

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// Registers and bits, named as in InvenSense's MPU-6000/6050 register map.
const (
	mpuSmplrtDiv   = 0x19
	mpuConfig      = 0x1a
	mpuGyroConfig  = 0x1b
	mpuAccelConfig = 0x1c
	mpuFIFOEn      = 0x23
	mpuIntStatus   = 0x3a
	mpuData        = 0x3b // seven words, in the order of the quantities
	mpuDataEnd     = 0x60 // with the external sensors' data
	mpuSignalReset = 0x68
	mpuUserCtrl    = 0x6a
	mpuPwrMgmt1    = 0x6b
	mpuPwrMgmt2    = 0x6c
	mpuFIFOCountH  = 0x72
	mpuFIFOCountL  = 0x73
	mpuFIFORW      = 0x74
	mpuWhoAmI      = 0x75
	mpuRegisters   = 0x80

	mpuDataReady    = 1 << 0 // INT_STATUS
	mpuFIFOOverflow = 1 << 4
	mpuResetBits    = 0x07 // USER_CTRL: these clear themselves
	mpuFIFOReset    = 1 << 2
	mpuFIFOOn       = 1 << 6
	mpuCoprocessors = 1<<5 | 1<<7
	mpuTempDis      = 1 << 3 // PWR_MGMT_1
	mpuSleep        = 1 << 6
	mpuDeviceReset  = 1 << 7

	mpuIdentity = 0x68
	mpuFIFOSize = 1024
	gravity     = 9.80665
)

// mpuWords has, for each data word, its standby bit in PWR_MGMT_2 and its bit in FIFO_EN.
var mpuWords = [...]struct{ standby, fifo byte }{
	{1 << 5, 1 << 3}, {1 << 4, 1 << 3}, {1 << 3, 1 << 3},
	mpuTemperature: {0, 1 << 7},
	{1 << 2, 1 << 6}, {1 << 1, 1 << 5}, {1 << 0, 1 << 4},
}

const mpuTemperature = 3

// mpu6050 is InvenSense's accelerometer and gyroscope.
type mpu6050 struct {
	*chip
	env   *model.Env
	state mpuState
}

type mpuState struct {
	regs       [mpuRegisters]byte
	pointer    byte
	pointing   bool // the next byte written is a register's number
	fifo       []byte
	nextSample time.Duration
}

func newMPU6050(env *model.Env, kind string) Part {
	accel := func(axis string, initial float64) Quantity {
		return Quantity{Name: "accel_" + axis, Unit: "m/s²", Min: -157, Max: 157, Initial: initial}
	}
	gyro := func(axis string) Quantity { return Quantity{Name: "gyro_" + axis, Unit: "rad/s", Min: -35, Max: 35} }
	m := &mpu6050{env: env, chip: newChip(env, kind,
		accel("x", 0), accel("y", 0), accel("z", gravity), ambient, gyro("x"), gyro("y"), gyro("z"))}
	m.catchUp = m.takeSamples
	m.powerOn()
	env.Persist(&m.state)
	return m
}

// ambient is the temperature of a part that is rated for the industrial range.
var ambient = Quantity{Name: "temperature", Unit: "°C", Min: -40, Max: 85, Initial: 25}

func (m *mpu6050) powerOn() {
	m.state = mpuState{}
	m.state.regs[mpuPwrMgmt1] = mpuSleep
	m.state.regs[mpuWhoAmI] = mpuIdentity
}

func (m *mpu6050) Addresses() (choices []uint8, span uint8) { return []uint8{0x68, 0x69}, 1 }

// Start freezes the data registers, so that a burst reads one instant.
func (m *mpu6050) Start(_ uint8, read bool) bool {
	s := &m.state
	m.takeSamples()
	for i := range mpuWords {
		if m.measures(i) {
			binary.BigEndian.PutUint16(s.regs[mpuData+2*i:], m.count(i))
		}
	}
	binary.BigEndian.PutUint16(s.regs[mpuFIFOCountH:], uint16(len(s.fifo)))
	s.pointing = !read
	return true
}

func (m *mpu6050) Stop() {}

func (m *mpu6050) Receive(b byte) {
	s := &m.state
	if s.pointing {
		s.pointer, s.pointing = b%mpuRegisters, false
		return
	}
	m.takeSamples()
	switch r := m.next(); {
	case r == mpuPwrMgmt1 && b&mpuDeviceReset != 0:
		m.powerOn()
	case r == mpuPwrMgmt1 && m.asleep():
		s.regs[r], s.nextSample = b, m.env.Now()+m.samplePeriod()
	case r == mpuUserCtrl:
		if b&mpuCoprocessors != 0 {
			m.env.Trip("USER_CTRL", "the auxiliary I2C controller and the motion processor are not modelled")
		}
		if s.regs[r] = b &^ mpuResetBits; b&mpuFIFOReset != 0 {
			s.fifo = nil
		}
	case r == mpuFIFORW:
		m.push(b)
	case r >= mpuIntStatus && r <= mpuDataEnd, r == mpuSignalReset, r >= mpuFIFOCountH:
		// Nothing is stored here.
	default:
		s.regs[r] = b
	}
}

func (m *mpu6050) Send() byte {
	s := &m.state
	r := m.next()
	if r == mpuFIFORW && len(s.fifo) > 0 {
		// An empty FIFO repeats its last byte.
		s.regs[r], s.fifo = s.fifo[0], s.fifo[1:]
	}
	b := s.regs[r]
	if r == mpuIntStatus {
		s.regs[r] = 0
	}
	return b
}

// next returns the register pointer and moves it on. It stays at the FIFO's port.
func (m *mpu6050) next() byte {
	r := m.state.pointer
	if r != mpuFIFORW {
		m.state.pointer = (r + 1) % mpuRegisters
	}
	return r
}

func (m *mpu6050) asleep() bool { return m.state.regs[mpuPwrMgmt1]&mpuSleep != 0 }

func (m *mpu6050) measures(word int) bool {
	regs := &m.state.regs
	if word == mpuTemperature {
		return !m.asleep() && regs[mpuPwrMgmt1]&mpuTempDis == 0
	}
	return !m.asleep() && regs[mpuPwrMgmt2]&mpuWords[word].standby == 0
}

// count converts a quantity at the range that is set, and saturates beyond it.
func (m *mpu6050) count(word int) uint16 {
	fullScale := func(config int) float64 { return float64(int(1) << (m.state.regs[config] >> 3 & 3)) }
	value := m.Value(word)
	switch {
	case word < mpuTemperature:
		value *= 16384 / gravity / fullScale(mpuAccelConfig)
	case word == mpuTemperature:
		value = (value - 36.53) * 340
	default:
		value *= 131 * 180 / math.Pi / fullScale(mpuGyroConfig)
	}
	return uint16(int16(min(max(math.Round(value), math.MinInt16), math.MaxInt16)))
}

func (m *mpu6050) samplePeriod() time.Duration {
	tick := time.Millisecond
	if filter := m.state.regs[mpuConfig] & 7; filter == 0 || filter == 7 {
		tick /= 8
	}
	return tick * (time.Duration(m.state.regs[mpuSmplrtDiv]) + 1)
}

// takeSamples takes the samples that have fallen due, so that the part needs no timer.
func (m *mpu6050) takeSamples() {
	s, now := &m.state, m.env.Now()
	if m.asleep() || now < s.nextSample {
		return
	}
	period := m.samplePeriod()
	due := (now-s.nextSample)/period + 1
	s.nextSample += due * period
	s.regs[mpuIntStatus] |= mpuDataReady
	if s.regs[mpuUserCtrl]&mpuFIFOOn == 0 {
		return
	}
	var frame []byte
	for i, word := range mpuWords {
		if s.regs[mpuFIFOEn]&word.fifo == 0 {
			continue
		}
		count := binary.BigEndian.Uint16(s.regs[mpuData+2*i:])
		if m.measures(i) {
			count = m.count(i)
		}
		frame = binary.BigEndian.AppendUint16(frame, count)
	}
	// The samples are all alike, so more than it takes to overflow the FIFO change nothing.
	for range min(due, mpuFIFOSize) {
		m.push(frame...)
	}
}

// push adds to the FIFO, which loses its oldest bytes when it is full.
func (m *mpu6050) push(data ...byte) {
	s := &m.state
	if s.fifo = append(s.fifo, data...); len(s.fifo) > mpuFIFOSize {
		s.fifo = s.fifo[len(s.fifo)-mpuFIFOSize:]
		s.regs[mpuIntStatus] |= mpuFIFOOverflow
	}
}
