// Package model is the API for register-level device models. It knows no emulator.
//
// A device is built in an [Env], and takes all that has state from it: a [Bank] of
// registers, interrupt [Line]s, guest-time [Timer]s, and plain data through [Env.Keep].
// The Env resets, saves and restores all of these, so a device has no code for that.
//
//	func NewAlarm(env *model.Env, irq model.Wire) model.Device {
//		line := env.NewLine(irq)
//		timer := env.NewTimer(func() { line.Set(true) })
//		bank := model.NewBank(env, model.Layout{})
//		bank.Add(model.Register{Name: "DELAY", Offset: 0, Writable: 0xffff, Write: func(_, ms uint32) {
//			line.Set(false)
//			timer.After(time.Duration(ms&0xffff) * time.Millisecond)
//		}})
//		return bank
//	}
//
// Models are deterministic and run on one goroutine. They never block, and never read the
// host's clock. Package modeltest tests them, and package program serves one to a board.
package model

import (
	"fmt"
	"strings"
)

// Width is the size of an access in bytes. Widths combine with | into a set.
type Width uint8

// The widths of a guest's accesses.
const (
	Byte   Width = 1
	Half   Width = 2
	Word   Width = 4
	Double Width = 8
)

// Mask has a one for each bit that an access of this width carries.
func (w Width) Mask() uint64 { return 1<<(8*uint(w)) - 1 }

// A Device answers a guest's accesses, at offsets from its own base.
//
// It rejects an access that it does not support with an [*AccessError], before it changes
// any state. The guest still sees the value that a rejected Read returns.
type Device interface {
	Read(offset uint64, width Width) (uint64, error)
	Write(offset uint64, width Width, value uint64) error

	// Stable reports whether this read has no side effect, and keeps its value as time
	// passes. The emulator may then repeat the value without asking, until the next write,
	// unstable read, timer or injection anywhere on the board. False is always safe.
	Stable(offset uint64, width Width) bool
}

// An AccessError is an access that a model does not support. It feeds the tripwire: a
// warning by default, and a failure in strict mode.
type AccessError struct {
	Device   string // the innermost block, such as "rp1.i2c1"
	Register string // empty where no register is modelled
	Offset   uint64 // from the block's base
	Width    Width  // zero if no single access is at fault; see [Env.Trip]
	Write    bool
	Value    uint64 // what was written
	Reason   string
}

// Place names the register, or failing that the offset: "rp1.i2c1.IC_CON", "mailbox+0x24".
func (e *AccessError) Place() string {
	if e.Register != "" {
		return e.Device + "." + e.Register
	}
	return fmt.Sprintf("%s+%#x", e.Device, e.Offset)
}

func (e *AccessError) Error() string {
	var b strings.Builder
	switch bits := 8 * int(e.Width); {
	case e.Width == 0:
	case e.Write:
		fmt.Fprintf(&b, "%d-bit write of %#x to ", bits, e.Value)
	default:
		fmt.Fprintf(&b, "%d-bit read of ", bits)
	}
	return b.String() + e.Place() + ": " + e.Reason
}

// RejectRead is the error for an unsupported read of a device that has no [Bank].
func (e *Env) RejectRead(offset uint64, width Width, reason string) error {
	return &AccessError{Device: e.name, Offset: offset, Width: width, Reason: reason}
}

// RejectWrite is the error for an unsupported write to a device that has no [Bank].
func (e *Env) RejectWrite(offset uint64, width Width, value uint64, reason string) error {
	return &AccessError{Device: e.name, Offset: offset, Width: width, Write: true, Value: value, Reason: reason}
}
