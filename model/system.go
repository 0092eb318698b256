package model

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
)

// Memory is the guest's physical address space, as a bus master sees it. An access that
// is not wholly backed fails, and changes nothing.
type Memory interface {
	ReadMemory(address uint64, data []byte) error
	WriteMemory(address uint64, data []byte) error
}

// A Machine is all that models need from whatever runs the guest.
type Machine interface {
	Memory
	// RequestReset and RequestPowerOff take effect after the current call has returned.
	RequestReset()
	RequestPowerOff()
	// Trip reports something unsupported that is not a rejected access.
	Trip(*AccessError)
}

// A System holds the guest time and the state of a set of models. It is for the code that
// runs models; a model sees only its [Env].
type System struct {
	machine Machine
	now     time.Duration
	envs    []*Env   // in order of creation
	timers  int      // how many were made
	armed   []*Timer // soonest first
	firing  atomic.Pointer[Env]
}

// NewSystem returns an empty system at guest time zero.
func NewSystem(machine Machine) *System { return &System{machine: machine} }

// NewEnv returns a top-level Env. Its name must be unique. Call [Env.Reset] once the
// models in it are built and wired, to power them on.
func (s *System) NewEnv(name string) *Env {
	env := &Env{system: s, name: name}
	s.envs = append(s.envs, env)
	return env
}

// Now is the guest time.
func (s *System) Now() time.Duration { return s.now }

// Deadline is the guest time at which the next timer fires, if any is armed.
// Quiet timers do not count.
func (s *System) Deadline() (time.Duration, bool) {
	for _, t := range s.armed {
		if !t.quiet {
			return t.deadline, true
		}
	}
	return 0, false
}

// Advance moves guest time forward to now, and reports whether any timer fired. Each
// fires at its own deadline; those that share one fire in order of creation. An earlier
// time, as from a core that lags another, leaves the clock where it is.
func (s *System) Advance(now time.Duration) (fired bool) {
	now = max(now, s.now)
	for len(s.armed) > 0 && s.armed[0].deadline <= now {
		t := s.armed[0]
		t.Stop()
		s.now = t.deadline
		s.firing.Store(t.env)
		t.fire()
		s.firing.Store(nil)
		fired = true
	}
	s.now = now
	return fired
}

// Firing names the Env whose timer is running, or has panicked. It is empty otherwise.
// It may be called from any goroutine.
func (s *System) Firing() string {
	if env := s.firing.Load(); env != nil {
		return env.name
	}
	return ""
}

// A Timer calls a function at a guest time. A reset stops it.
type Timer struct {
	env      *Env
	order    int
	fire     func()
	quiet    bool
	armed    bool
	deadline time.Duration
}

// NewTimer returns a stopped timer. Like all of a device's parts, it is made while the
// device is built, so that a restored device has the same ones.
func (e *Env) NewTimer(fire func()) *Timer {
	t := &Timer{env: e, order: e.system.timers, fire: fire}
	e.system.timers++
	e.parts = append(e.parts, t)
	return t
}

// NewQuietTimer returns a timer for which the emulator does not stop. It fires at its own
// guest time and in order, but only once an access or another timer has moved the clock
// past it. So it must not move a line, nor change what a stable read returns.
func (e *Env) NewQuietTimer(fire func()) *Timer {
	t := e.NewTimer(fire)
	t.quiet = true
	return t
}

// At arms the timer for a guest time, in place of any earlier setting. A time that has
// passed fires it as soon as the current call has returned.
func (t *Timer) At(deadline time.Duration) {
	t.Stop()
	s := t.env.system
	t.armed, t.deadline = true, max(deadline, s.now)
	i, _ := slices.BinarySearchFunc(s.armed, t, func(a, b *Timer) int {
		return cmp.Or(cmp.Compare(a.deadline, b.deadline), cmp.Compare(a.order, b.order))
	})
	s.armed = slices.Insert(s.armed, i, t)
}

// After arms the timer for d from now.
func (t *Timer) After(d time.Duration) { t.At(t.env.Now() + d) }

// Stop disarms the timer.
func (t *Timer) Stop() {
	if !t.armed {
		return
	}
	s := t.env.system
	i := slices.Index(s.armed, t)
	s.armed = slices.Delete(s.armed, i, i+1)
	t.armed = false
}

// Armed reports whether the timer is going to fire.
func (t *Timer) Armed() bool { return t.armed }

// Deadline is the guest time at which an armed timer fires.
func (t *Timer) Deadline() time.Duration { return t.deadline }

func (t *Timer) reset() { t.Stop() }

func (t *Timer) save(e *encoder) {
	if e.bool(t.armed); t.armed {
		e.uint(uint64(t.deadline))
	}
}

func (t *Timer) load(d *decoder) {
	if t.Stop(); d.bool() {
		t.At(time.Duration(d.uint()))
	}
}
