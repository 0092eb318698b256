// Package rig builds the Go devices of a board and runs them as one object. It knows no
// emulator: a backend passes it accesses and guest time, and meets its [Host] interface.
//
// A Rig is used from one goroutine. It is re-entrant, since a model's DMA may come back
// in as an access.
package rig

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/model"
)

// Host is what a rig needs from the emulator.
type Host interface {
	model.Machine
	// SetLine drives an interrupt output of the device whose own window is w. It is called
	// for every change, so a pulse is two calls.
	SetLine(w *Window, line int, high bool)
}

// Config says what to build.
type Config struct {
	Machine *hardware.Machine
	// Options are the board's options, such as pciex4_reset.
	Options map[string]string
	// CommandLine is what the firmware reports as the kernel's.
	CommandLine string
	// Log takes what users' device programs print.
	Log io.Writer
	// OnHang is called with a [*Fault], on another goroutine, if a built-in model never
	// returns. A user's program that hangs is ended, and its Fault is returned as usual.
	OnHang func(error)
	// Patience is how long a model may take over one call. The default is five seconds.
	Patience time.Duration
}

// A Window is a range of addresses that a device decodes.
type Window struct {
	Index   int    // in [Rig.Windows]
	Name    string // DEVICE for the device's own registers, or DEVICE.WINDOW
	Address uint64
	Size    uint64 // zero for a device that is not on the system bus
	Lines   int    // the number of the device's interrupt outputs, on its own window

	device model.Device
	levels []bool
}

// Level is the present level of an interrupt output.
func (w *Window) Level(line int) bool { return w.levels[line] }

// A Rig is the running Go devices of one board.
//
// Its methods return a [*model.AccessError] for an access that a model rejects, after which
// the guest goes on, and a [*Fault] for a model that broke, after which nothing works.
type Rig struct {
	config   Config
	host     Host
	system   *model.System
	windows  []*Window
	devices  []*device
	programs []*program
	epoch    uint64
	guard
}

// New builds the board's Go devices and powers them on. It gives up on starting users'
// programs when ctx ends. With a nil host the devices see no memory, which is enough to
// check a board or a scenario. The rig must be closed.
func New(ctx context.Context, config Config, host Host) (*Rig, error) {
	r, err := build(config, host)
	if err != nil {
		return nil, err
	}
	for _, p := range r.programs {
		if err = p.start(ctx); err != nil {
			break
		}
	}
	if err == nil {
		r.closed = make(chan struct{})
		go r.watch(r.closed, r.system, r.config.Patience, config.OnHang)
		err = r.Reset()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close ends the users' programs.
func (r *Rig) Close() error {
	r.stopWatching()
	var errs []error
	for _, p := range r.programs {
		errs = append(errs, p.stop())
	}
	return errors.Join(errs...)
}

// Windows lists the windows of all devices, in the board's order.
func (r *Rig) Windows() []*Window { return r.windows }

// Window finds a window by its name.
func (r *Rig) Window(name string) (*Window, bool) {
	i := slices.IndexFunc(r.windows, func(w *Window) bool { return w.Name == name })
	if i < 0 {
		return nil, false
	}
	return r.windows[i], true
}

// Now is the guest time that the models have reached.
func (r *Rig) Now() time.Duration { return r.system.Now() }

// NextTimer is the guest time at which [Rig.Advance] is next due, if any. Every call into
// the rig may change it.
func (r *Rig) NextTimer() (time.Duration, bool) { return r.system.Deadline() }

// Epoch changes whenever the value of a stable read may have.
func (r *Rig) Epoch() uint64 { return r.epoch }

// NewEnv returns an Env for something that is not on the board, such as an attached part.
// It is saved and restored with the rest, but the board's reset leaves it alone.
func (r *Rig) NewEnv(name string) *model.Env { return r.system.NewEnv(name) }

// Read makes a read at a guest time. The guest sees the value even if it is rejected.
// A stable value holds for as long as [Rig.Epoch] does.
func (r *Rig) Read(w *Window, offset uint64, width model.Width, now time.Duration) (value uint64, stable bool, err error) {
	err = r.call(&w.Name, now, func() (err error) {
		if p, remote := w.device.(*program); remote {
			value, stable, err = p.read(offset, width) // one exchange rather than two
		} else {
			stable = w.device.Stable(offset, width)
			value, err = w.device.Read(offset, width)
		}
		if stable = stable && err == nil; !stable {
			r.epoch++
		}
		return err
	})
	return value, stable, err
}

// Write makes a write at a guest time.
func (r *Rig) Write(w *Window, offset uint64, width model.Width, value uint64, now time.Duration) error {
	return r.call(&w.Name, now, func() error {
		r.epoch++
		return w.device.Write(offset, width, value&width.Mask())
	})
}

// Advance moves on to a guest time, and fires the timers that are due.
func (r *Rig) Advance(now time.Duration) error {
	return r.call(&r.config.Machine.Source.Board, now, nil)
}

// Do calls f at a guest time, to change the models from outside. A panic is blamed on name.
func (r *Rig) Do(name string, now time.Duration, f func() error) error {
	return r.call(&name, now, func() error {
		r.epoch++
		return f()
	})
}

// call runs f at a guest time, with the timers that come before it and those that it makes due.
func (r *Rig) call(name *string, now time.Duration, f func() error) (err error) {
	if r.fault != nil {
		return r.fault
	}
	outer := r.enter(name)
	defer r.leave(outer, r.system, &err)
	if outer != nil { // A model is in the middle of something, so time stands still.
		if f == nil {
			return nil
		}
		return f()
	}
	r.advance(max(now, r.Now()))
	if f != nil {
		err = f()
		r.advance(r.Now())
	}
	return err
}

// advance takes the deadlines one by one, so that many timers are not taken for a hang.
func (r *Rig) advance(now time.Duration) {
	for next, ok := r.NextTimer(); ok && next <= now; next, ok = r.NextTimer() {
		r.system.Advance(next)
		r.epoch++
		r.progress.Add(1)
	}
	if r.system.Advance(now) {
		r.epoch++
	}
}

// Reset resets every device, and then leaves them as the board's firmware would.
func (r *Rig) Reset() error {
	for _, d := range r.devices {
		if err := r.Do(d.Name, r.Now(), func() error { d.env.Reset(); return nil }); err != nil {
			return err
		}
	}
	for _, d := range r.devices {
		if d.handOver == nil {
			continue
		}
		if err := r.Do(d.Name, r.Now(), d.handOver); err != nil {
			return err
		}
	}
	return nil
}

// Save returns the guest time and the state of every model.
func (r *Rig) Save() (snapshot []byte, err error) {
	err = r.call(&r.config.Machine.Source.Board, r.Now(), func() error {
		for _, p := range r.programs {
			p.fetchState()
		}
		snapshot = r.system.Save()
		return nil
	})
	return snapshot, err
}

// Restore loads a snapshot of a rig that was built the same way. It makes no call to
// [Host.SetLine]; [Window.Level] gives the restored levels.
func (r *Rig) Restore(snapshot []byte) error {
	return r.Do(r.config.Machine.Source.Board, r.Now(), func() error { return r.system.Restore(snapshot) })
}
