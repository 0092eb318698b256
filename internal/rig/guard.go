package rig

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

const defaultPatience = 5 * time.Second

// A Fault is a model that panicked, hung or died.
type Fault struct {
	Device string
	Reason string // such as "panicked: index out of range"
	Stack  string // of a panic
}

func (f *Fault) Error() string { return fmt.Sprintf("the model of %s %s", f.Device, f.Reason) }

// guard turns a model's panic or hang into a [Fault] that names it.
type guard struct {
	fault    *Fault                  // the first one; it ends the rig's life
	running  atomic.Pointer[string]  // the window that is being called
	awaited  atomic.Pointer[program] // the user's program that owes an answer
	progress atomic.Uint64
	closed   chan struct{}
}

// enter notes a call into a model, and returns the call that it is nested in, if any.
func (g *guard) enter(name *string) (outer *string) {
	if outer = g.running.Swap(name); outer == nil {
		g.progress.Add(1)
	}
	return outer
}

// leave is deferred. It replaces *err with the rig's fault, if it has one by now.
func (g *guard) leave(outer *string, system *model.System, err *error) {
	name := g.running.Swap(outer)
	if cause := recover(); cause != nil {
		g.fail(&Fault{Device: cmp.Or(system.Firing(), *name), Reason: fmt.Sprint("panicked: ", cause), Stack: string(debug.Stack())})
	}
	if g.fault != nil {
		*err = g.fault
	}
}

func (g *guard) fail(f *Fault) {
	if g.fault == nil {
		g.fault = f
	}
}

// watch breaks off the wait for a program that outlasts the patience, and reports any other
// call that outlasts twice that. It counts ticks rather than reading the clock, so that a
// host that was suspended is not taken for a hang.
func (g *guard) watch(closed <-chan struct{}, system *model.System, patience time.Duration, onHang func(error)) {
	const ticks = 10
	ticker := time.NewTicker(patience / ticks)
	defer ticker.Stop()
	var last uint64
	for stuck := 0; ; stuck++ {
		select {
		case <-closed:
			return
		case <-ticker.C:
		}
		name, awaited, progress := g.running.Load(), g.awaited.Load(), g.progress.Load()
		switch {
		case name == nil || progress != last:
			last, stuck = progress, 0
		case awaited != nil && stuck >= ticks:
			awaited.interrupt()
		case onHang != nil && stuck == 2*ticks:
			onHang(hung(cmp.Or(system.Firing(), *name), 2*patience))
		}
	}
}

func (g *guard) stopWatching() {
	if g.closed != nil {
		close(g.closed)
		g.closed = nil
	}
}

func hung(device string, waited time.Duration) *Fault {
	return &Fault{Device: device, Reason: fmt.Sprintf("hung: it gave no answer in %v", waited)}
}
