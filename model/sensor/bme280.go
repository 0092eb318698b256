package sensor

import (
	"encoding/binary"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// Registers and values, named as in Bosch's BME280 datasheet.
const (
	bmeID       = 0xd0
	bmeReset    = 0xe0
	bmeCtrlHum  = 0xf2
	bmeStatus   = 0xf3
	bmeCtrlMeas = 0xf4
	bmeConfig   = 0xf5
	bmePress    = 0xf7
	bmeTemp     = 0xfa
	bmeHum      = 0xfd

	bmeIdentity  = 0x60
	bmeResetWord = 0xb6
	bmeMeasuring = 1 << 3 // status
	bmeMode      = 3      // ctrl_meas: 0 sleeps, 1 and 2 measure once
	bmeNormal    = 3
	bmeSPIRead   = 1 << 7

	// What a measurement reads when it was skipped, or has never been made.
	bmeSkipped    = 0x80000
	bmeSkippedHum = 0x8000
)

// The order of the quantities.
const (
	bmeTemperature = iota
	bmePressure
	bmeHumidity
)

// bme280 is Bosch's temperature, pressure and humidity sensor.
type bme280 struct {
	*chip
	env      *model.Env
	state    bmeState
	transfer bmeTransfer
}

type bmeState struct {
	regs    [256]byte
	osrsH   byte          // ctrl_hum, which takes effect when ctrl_meas is written
	started time.Duration // when the mode was set
}

type bmeTransfer struct {
	pointer  byte
	pointed  bool // the next byte written is a value; the one after it is a register again
	reading  bool // on SPI
	in, out  byte
	position int
}

func newBME280(env *model.Env, kind string) Part {
	b := &bme280{env: env, chip: newChip(env, kind, ambient,
		Quantity{Name: "pressure", Unit: "Pa", Min: 30_000, Max: 110_000, Initial: 101_325},
		Quantity{Name: "humidity", Unit: "%", Max: 100, Initial: 40})}
	b.catchUp = b.finishForced
	b.powerOn()
	env.Persist(&b.state)
	env.Persist(&b.transfer)
	return b
}

func (b *bme280) powerOn() {
	b.state = bmeState{}
	b.state.regs[bmeID] = bmeIdentity
	putCalibration(&b.state.regs)
	b.measure()
}

func (b *bme280) Addresses() (choices []uint8, span uint8) { return []uint8{0x76, 0x77}, 1 }

func (b *bme280) Start(uint8, bool) bool {
	b.Select()
	return true
}

func (b *bme280) Stop() {}

// Receive takes pairs of register and value: writes do not increment the pointer.
func (b *bme280) Receive(data byte) {
	t := &b.transfer
	if t.pointed = !t.pointed; t.pointed {
		t.pointer = data
		return
	}
	s := &b.state
	b.update()
	switch t.pointer {
	case bmeReset:
		if data == bmeResetWord {
			b.powerOn()
		}
	case bmeCtrlHum:
		s.regs[bmeCtrlHum] = data & 7
	case bmeCtrlMeas:
		s.regs[bmeCtrlMeas], s.osrsH, s.started = data, s.regs[bmeCtrlHum], b.env.Now()
	case bmeConfig:
		s.regs[bmeConfig] = data
	}
}

func (b *bme280) Send() byte {
	data := b.state.regs[b.transfer.pointer]
	b.transfer.pointer++
	return data
}

func (b *bme280) Takes(mode int) bool { return risingEdge(mode) }

// Select freezes the registers, so that a burst reads one measurement.
func (b *bme280) Select() {
	b.transfer = bmeTransfer{pointer: b.transfer.pointer}
	b.update()
}

func (b *bme280) Shift(in bool) (out, driven bool) {
	t := &b.transfer
	out, driven = t.out&0x80 != 0, t.reading
	t.in, t.out = t.in<<1|byte(model.Flag(in, 1)), t.out<<1
	if t.position = (t.position + 1) % 8; t.position != 0 {
		return out, driven
	}
	switch {
	case t.reading:
	case t.pointed:
		b.Receive(t.in)
	default:
		// The read bit stands in for the top bit of the register's number, which is always set.
		t.reading = t.in&bmeSPIRead != 0
		b.Receive(t.in | bmeSPIRead)
	}
	if t.reading {
		t.out = b.Send()
	}
	return out, driven
}

// oversampling returns the settings for temperature, pressure and humidity. Zero skips one.
func (b *bme280) oversampling() [3]byte {
	ctrl := b.state.regs[bmeCtrlMeas]
	return [3]byte{bmeTemperature: ctrl >> 5, bmePressure: ctrl >> 2 & 7, bmeHumidity: b.state.osrsH}
}

// duration is the datasheet's typical time for a measurement.
func (b *bme280) duration() time.Duration {
	d := time.Millisecond
	for i, setting := range b.oversampling() {
		if setting == 0 {
			continue
		}
		d += 2 * time.Millisecond << (min(setting, 5) - 1)
		if i != bmeTemperature {
			d += time.Millisecond / 2
		}
	}
	return d
}

// finishForced completes a single measurement whose time is up, and goes back to sleep.
func (b *bme280) finishForced() {
	s := &b.state
	if mode := s.regs[bmeCtrlMeas] & bmeMode; mode != 0 && mode != bmeNormal && b.env.Now() >= s.started+b.duration() {
		b.measure()
		s.regs[bmeCtrlMeas] &^= bmeMode
	}
}

// update brings the status and the data up to the present, so that the part needs no timer.
func (b *bme280) update() {
	s := &b.state
	b.finishForced()
	mode, elapsed := s.regs[bmeCtrlMeas]&bmeMode, b.env.Now()-s.started
	if mode == bmeNormal && elapsed >= b.duration() {
		b.measure()
		standby := [...]time.Duration{500, 62_500, 125_000, 250_000, 500_000, 1_000_000, 10_000, 20_000}
		elapsed %= b.duration() + standby[s.regs[bmeConfig]>>5]*time.Microsecond
	}
	s.regs[bmeStatus] = byte(model.Flag(mode != 0 && elapsed < b.duration(), bmeMeasuring))
}

// measure fills the data registers.
func (b *bme280) measure() {
	raw := rawBME280(b.Value(bmeTemperature), b.Value(bmePressure), b.Value(bmeHumidity))
	for i, skipped := range [...]uint32{bmeSkipped, bmeSkipped, bmeSkippedHum} {
		if b.oversampling()[i] == 0 {
			raw[i] = skipped
		} else if raw[i] == skipped {
			raw[i]++ // drivers would take it for a skipped measurement
		}
	}
	regs := &b.state.regs
	// Each 20-bit value is left-aligned in three bytes. The next one overwrites the fourth.
	binary.BigEndian.PutUint32(regs[bmePress:], raw[bmePressure]<<12)
	binary.BigEndian.PutUint32(regs[bmeTemp:], raw[bmeTemperature]<<12)
	binary.BigEndian.PutUint16(regs[bmeHum:], uint16(raw[bmeHumidity]))
}
