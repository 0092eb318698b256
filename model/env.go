package model

import (
	"fmt"
	"time"
)

// An Env is one block's view of the machine, and the owner of its state.
type Env struct {
	system    *System
	name      string
	children  []*Env
	parts     []part
	lines     []*Line
	onReset   []func()
	onRestore []func()
}

// A part is a piece of state that an Env looks after.
type part interface {
	reset()
	save(*encoder)
	load(*decoder)
}

// Name is the block's name in messages, such as "rp1.i2c1".
func (e *Env) Name() string { return e.name }

// Sub returns the Env of a block within this one. It is reset with its parent.
func (e *Env) Sub(name string) *Env {
	child := e.system.NewEnv(e.name + "." + name)
	e.children = append(e.children, child)
	return child
}

// Now is the guest time since power-on. A reset does not rewind it.
func (e *Env) Now() time.Duration { return e.system.now }

// Memory is the guest's address space, for DMA.
func (e *Env) Memory() Memory { return e.system.machine }

// RequestReset asks for the whole board to be reset, as a watchdog does.
func (e *Env) RequestReset() { e.system.machine.RequestReset() }

// RequestPowerOff asks for the board to be turned off.
func (e *Env) RequestPowerOff() { e.system.machine.RequestPowerOff() }

// Trip tells the tripwire of something unsupported that cannot be rejected as an access,
// such as a DMA transfer to nowhere. It is summarised under the given register's name.
func (e *Env) Trip(register, format string, args ...any) {
	e.system.machine.Trip(&AccessError{Device: e.name, Register: register, Reason: fmt.Sprintf(format, args...)})
}

// OnReset calls f at power-on and after each reset, once all state has its reset value.
func (e *Env) OnReset(f func()) { e.onReset = append(e.onReset, f) }

// OnRestore calls f after a restore, to rebuild whatever is derived from kept state.
func (e *Env) OnRestore(f func()) { e.onRestore = append(e.onRestore, f) }

// Reset resets this block and those within it. Registers and kept data take their first
// values, and timers stop; then lines fall; then the OnReset functions run.
func (e *Env) Reset() {
	e.walk(func(e *Env) {
		for _, p := range e.parts {
			p.reset()
		}
	})
	e.walk(func(e *Env) {
		for _, l := range e.lines {
			l.Set(false)
		}
	})
	e.walk(func(e *Env) {
		for _, f := range e.onReset {
			f()
		}
	})
}

func (e *Env) walk(visit func(*Env)) {
	visit(e)
	for _, child := range e.children {
		child.walk(visit)
	}
}

// A Wire is the receiving end of a signal, such as an interrupt controller's input.
// A nil Wire leads nowhere.
type Wire func(high bool)

// A Line is an output that drives a [Wire], which hears only of changes. A reset lowers
// it. A restore is silent, since the receiver restores its own state.
type Line struct {
	to   Wire
	high bool
}

// NewLine returns a line that starts low.
func (e *Env) NewLine(to Wire) *Line {
	l := &Line{to: to}
	e.lines = append(e.lines, l)
	e.Persist(&l.high)
	return l
}

// Set drives the line.
func (l *Line) Set(high bool) {
	if l.high == high {
		return
	}
	l.high = high
	if l.to != nil {
		l.to(high)
	}
}

// Pulse raises the line and lowers it again, for an edge-triggered input.
func (l *Line) Pulse() {
	l.Set(true)
	l.Set(false)
}

// High reports the line's level.
func (l *Line) High() bool { return l.high }
