// Package designware models Synopsys's DesignWare I2C and SPI controllers, as RP1
// configures them. Transfers take guest time, at the rate that the driver programs.
//
// A controller knows nothing of pins or parts. Whoever builds it gives it a [Clock] and a
// bus, and calls Resume when either may have stopped holding it up.
package designware

import (
	"math"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// A Clock returns a controller's input frequency in hertz, which is zero while it is stopped.
type Clock func() float64

// span is how long some cycles of a running clock take.
func (c Clock) span(cycles uint32) time.Duration {
	return time.Duration(math.Ceil(float64(cycles) * float64(time.Second) / c()))
}

// registers adds the kinds of register that both controllers have.
type registers struct {
	*model.Bank
	enabled func() bool
	update  func() // acts on a change of state
}

// setting adds a register whose changes the controller acts on.
func (r registers) setting(name string, offset uint64, reset uint32, bits model.Field) *model.Reg {
	return r.Add(model.Register{Name: name, Offset: offset, Reset: reset, Writable: bits, Write: func(_, _ uint32) { r.update() }})
}

// locked adds a setting that ignores writes while the controller is enabled.
func (r registers) locked(name string, offset uint64, reset uint32, bits model.Field) (reg *model.Reg) {
	reg = r.Add(model.Register{Name: name, Offset: offset, Reset: reset, Writable: bits, Write: func(old, _ uint32) {
		if r.enabled() {
			reg.Set(old)
		}
		r.update()
	}})
	return reg
}

// status adds a read-only view of the controller's state.
func (r registers) status(name string, offset uint64, read func() uint32) {
	r.Add(model.Register{Name: name, Offset: offset, ReadOnly: true, Read: read, Stable: model.Always})
}

// constant adds a register that identifies the controller.
func (r registers) constant(name string, offset uint64, value uint32) {
	r.Add(model.Register{Name: name, Offset: offset, Reset: value, ReadOnly: true})
}

// clearing adds a register that clears some latched interrupts when it is read.
func (r registers) clearing(name string, offset uint64, latched *uint32, bits model.Field) {
	r.Add(model.Register{
		Name: name, Offset: offset, ReadOnly: true,
		Stable: func() bool { return *latched&bits == 0 },
		Read: func() uint32 {
			was := *latched & bits
			*latched &^= bits
			r.update()
			return model.Flag(was != 0, 1)
		},
	})
}

// dma adds the DMA registers, which drivers may set up but not switch on.
func (r registers) dma(control, txLevel, rxLevel string, offset uint64) {
	r.Add(model.Register{Name: control, Offset: offset, Unsupported: 0x3})
	r.setting(txLevel, offset+4, 0, 0x3f)
	r.setting(rxLevel, offset+8, 0, 0x3f)
}

// pop takes the oldest entry of a FIFO that is not empty.
func pop[T any](fifo *[]T) T {
	head := (*fifo)[0]
	*fifo = (*fifo)[1:]
	return head
}
