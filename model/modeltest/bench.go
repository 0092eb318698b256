// Package modeltest runs device models in tests, with no emulator.
//
//	b := modeltest.New(t, func(b *modeltest.Bench) model.Device {
//		return NewAlarm(b.Env, b.Wire("irq"))
//	})
//	b.Write(0, 5)
//	b.Advance(5 * time.Millisecond)
//	b.WantLevel("irq", true)
//	b.RejectsRead(4, model.Word, "no register")
package modeltest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// A Builder makes the device under test from the bench's Env and wires.
type Builder func(*Bench) model.Device

// A Bench is a fake machine around one device. Its helpers fail the test at once.
type Bench struct {
	Machine
	System *model.System
	Env    *model.Env
	Device model.Device

	t      testing.TB
	levels map[string]*bool
	rises  map[string]int
}

// New builds a device in an Env named "dut", and powers it on.
func New(t testing.TB, build Builder) *Bench {
	b := &Bench{t: t, levels: map[string]*bool{}, rises: map[string]int{}}
	b.System = model.NewSystem(&b.Machine)
	b.Env = b.System.NewEnv("dut")
	b.Device = build(b)
	b.Env.Reset()
	return b
}

// Wire returns an input that the bench watches under the given name.
func (b *Bench) Wire(name string) model.Wire {
	level := new(bool)
	b.Env.Persist(level)
	b.levels[name] = level
	return func(high bool) {
		if high && !*level {
			b.rises[name]++
		}
		*level = high
		b.record("%s=%v at %v", name, high, b.System.Now())
	}
}

// Wires returns n inputs, named prefix0, prefix1 and so on.
func (b *Bench) Wires(prefix string, n int) []model.Wire {
	wires := make([]model.Wire, n)
	for i := range wires {
		wires[i] = b.Wire(fmt.Sprint(prefix, i))
	}
	return wires
}

// Level is a wire's present level.
func (b *Bench) Level(name string) bool {
	b.t.Helper()
	level, ok := b.levels[name]
	if !ok {
		b.t.Fatalf("the bench has no wire %q", name)
	}
	return *level
}

// WantLevel checks a wire's present level.
func (b *Bench) WantLevel(name string, want bool) {
	b.t.Helper()
	if got := b.Level(name); got != want {
		b.t.Fatalf("%s is %v at %v, want %v", name, got, b.System.Now(), want)
	}
}

// WantRises checks how many rising edges a wire has had in all.
func (b *Bench) WantRises(name string, want int) {
	b.t.Helper()
	b.Level(name)
	if got := b.rises[name]; got != want {
		b.t.Fatalf("%s rose %d times, want %d", name, got, want)
	}
}

// Advance lets guest time pass, firing timers.
func (b *Bench) Advance(d time.Duration) { b.System.Advance(b.System.Now() + d) }

// Read reads a word, which must be accepted.
func (b *Bench) Read(offset uint64) uint32 {
	b.t.Helper()
	return uint32(b.ReadWidth(offset, model.Word))
}

// ReadWidth makes a read, which must be accepted.
func (b *Bench) ReadWidth(offset uint64, width model.Width) uint64 {
	b.t.Helper()
	value, err := b.Device.Read(offset, width)
	if err != nil {
		b.t.Fatalf("rejected: %v", err)
	}
	b.Advance(0)
	return value
}

// Want reads a word and checks it.
func (b *Bench) Want(offset uint64, want uint32) {
	b.t.Helper()
	if got := b.Read(offset); got != want {
		b.t.Fatalf("offset %#x reads %#x, want %#x", offset, got, want)
	}
}

// Write writes a word, which must be accepted.
func (b *Bench) Write(offset uint64, value uint32) {
	b.t.Helper()
	b.WriteWidth(offset, model.Word, uint64(value))
}

// WriteWidth makes a write, which must be accepted.
func (b *Bench) WriteWidth(offset uint64, width model.Width, value uint64) {
	b.t.Helper()
	if err := b.Device.Write(offset, width, value); err != nil {
		b.t.Fatalf("rejected: %v", err)
	}
	b.Advance(0)
}

// RejectsRead checks that a read is rejected, with a message that contains want, and that
// it changes nothing. It returns the value that the guest sees.
func (b *Bench) RejectsRead(offset uint64, width model.Width, want string) uint64 {
	b.t.Helper()
	before := b.state()
	value, err := b.Device.Read(offset, width)
	b.wantRejected(before, err, want)
	return value
}

// RejectsWrite checks that a write is rejected, with a message that contains want, and
// that it changes nothing.
func (b *Bench) RejectsWrite(offset uint64, width model.Width, value uint64, want string) {
	b.t.Helper()
	before := b.state()
	b.wantRejected(before, b.Device.Write(offset, width, value), want)
}

// WantTrip checks that the device has called [model.Env.Trip] with a message that contains want.
func (b *Bench) WantTrip(want string) {
	b.t.Helper()
	if !slices.ContainsFunc(b.Trips, func(e *model.AccessError) bool { return strings.Contains(e.Error(), want) }) {
		b.t.Fatalf("tripped with %v, want %q", b.Trips, want)
	}
}

func (b *Bench) wantRejected(before state, err error, want string) {
	b.t.Helper()
	if _, ok := errors.AsType[*model.AccessError](err); !ok {
		b.t.Fatalf("got %v, want an AccessError", err)
	}
	if !strings.Contains(err.Error(), want) {
		b.t.Fatalf("rejected with %q, want %q", err, want)
	}
	if b.changedSince(before) {
		b.t.Fatalf("state changed on a rejected access: %v", err)
	}
}

// state is all that an access could change.
type state struct {
	models  []byte
	effects int
}

func (b *Bench) state() state { return state{b.System.Save(), len(b.effects)} }

func (b *Bench) changedSince(s state) bool {
	return len(b.effects) != s.effects || !bytes.Equal(b.System.Save(), s.models)
}
