package modeltest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// A Property is a seeded test of what every model must do, whatever the order of accesses:
//
//   - nothing panics, and every error is a [*model.AccessError];
//   - a rejected access changes nothing;
//   - a read that is declared stable changes nothing, and keeps its value as time passes;
//   - a copy restored from a snapshot behaves just as the original goes on to.
type Property struct {
	Build Builder

	// Prepare, if set, starts every other round from a state that chance would not reach,
	// such as a PCIe link that is up.
	Prepare func(*Bench)

	// Offsets are where most accesses aim. The default is what the device's Offsets method
	// lists, as that of a [model.Bank] or [model.Map] does.
	Offsets []uint64

	// Values are written more often than chance would have it, such as a password.
	Values []uint32

	// Steps is the length of each of the four rounds. The default is 500.
	Steps int
}

// Check runs the [Property] test with its defaults.
func Check(t testing.TB, build Builder) {
	t.Helper()
	Property{Build: build}.Check(t)
}

// Check runs the test. A failure names its seed and its step.
func (p Property) Check(t testing.TB) {
	t.Helper()
	if p.Steps == 0 {
		p.Steps = 500
	}
	for seed := range uint64(4) {
		if err := p.round(t, seed); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func (p Property) round(t testing.TB, seed uint64) (err error) {
	var (
		count   int
		current step
	)
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
		if err != nil {
			err = fmt.Errorf("step %d (%v): %w", count, current, err)
		}
	}()

	b := New(t, p.Build)
	if p.Prepare != nil && seed%2 == 0 {
		p.Prepare(b)
	}
	if d, ok := b.Device.(interface{ Offsets() []uint64 }); ok && p.Offsets == nil {
		p.Offsets = d.Offsets()
	}
	if len(p.Offsets) == 0 {
		return errors.New("the device lists no offsets: set Property.Offsets")
	}

	random := rand.New(rand.NewPCG(seed, 0))
	var twin *Bench
	for count = range p.Steps {
		if count%100 == 50 {
			if twin, err = p.restore(b); err != nil {
				return err
			}
		}
		current = p.pick(random)
		got, err := b.take(current)
		if err != nil {
			return err
		}
		if twin == nil {
			continue
		}
		if again, _ := twin.take(current); again != got {
			return fmt.Errorf("the original gave %s, but a restored copy gave %s: some state is not kept in the Env", got, again)
		}
	}
	return nil
}

// restore returns a fresh bench in the state of b.
func (p Property) restore(b *Bench) (*Bench, error) {
	twin := New(b.t, p.Build)
	twin.memory = maps.Clone(b.memory)
	snapshot := b.System.Save()
	if err := twin.System.Restore(snapshot); err != nil {
		return nil, err
	}
	if !bytes.Equal(twin.System.Save(), snapshot) {
		return nil, errors.New("restoring a snapshot changes it")
	}
	return twin, nil
}

type action string

const (
	read  action = "read"
	write action = "write"
	wait  action = "wait"
	reset action = "reset"
)

type step struct {
	action action
	offset uint64
	width  model.Width
	value  uint64
	delay  time.Duration
}

func (s step) String() string {
	switch s.action {
	case read:
		return fmt.Sprintf("read %d bytes at %#x", s.width, s.offset)
	case write:
		return fmt.Sprintf("write %#x in %d bytes at %#x", s.value, s.width, s.offset)
	case wait:
		return fmt.Sprint("wait ", s.delay)
	default:
		return string(s.action)
	}
}

func (p Property) pick(r *rand.Rand) step {
	s := step{offset: p.Offsets[r.IntN(len(p.Offsets))], width: model.Word}
	if r.IntN(10) == 0 {
		s.offset += r.Uint64N(1 << r.IntN(16))
		s.width = model.Byte << r.IntN(4)
	}
	values := []uint64{0, 1, 1 << r.IntN(32), r.Uint64N(16), r.Uint64N(4096), r.Uint64(), ^uint64(0)}
	s.value = values[r.IntN(len(values))] & s.width.Mask()
	if len(p.Values) > 0 && r.IntN(3) == 0 {
		s.value = uint64(p.Values[r.IntN(len(p.Values))]) & s.width.Mask()
	}
	s.delay = time.Duration(r.Int64N(2 << r.IntN(22)))
	switch n := r.IntN(400); {
	case n == 0:
		s.action = reset
	case n < 40:
		s.action = wait
	case n < 170:
		s.action = read
	default:
		s.action = write
	}
	return s
}

// take makes one step, and returns all that could be seen of it from outside.
func (b *Bench) take(s step) (string, error) {
	var (
		before   = b.state()
		value    uint64
		rejected error
	)
	switch s.action {
	case reset:
		b.Env.Reset()
	case wait:
		b.Advance(s.delay)
	case write:
		rejected = b.Device.Write(s.offset, s.width, s.value)
	case read:
		stable := b.Device.Stable(s.offset, s.width)
		if value, rejected = b.Device.Read(s.offset, s.width); stable && rejected == nil {
			if err := b.checkStable(s, before, value); err != nil {
				return "", err
			}
		}
	}
	if rejected != nil {
		if _, ok := errors.AsType[*model.AccessError](rejected); !ok {
			return "", fmt.Errorf("not an AccessError: %w", rejected)
		}
		if b.changedSince(before) {
			return "", fmt.Errorf("state changed on a rejected access: %w", rejected)
		}
	}
	b.Advance(0)
	return fmt.Sprintf("%#x, error %v, effects %q", value, rejected, b.effects[before.effects:]), nil
}

func (b *Bench) checkStable(s step, before state, value uint64) error {
	if b.changedSince(before) {
		return errors.New("a read that is declared stable changed state")
	}
	if fired := b.System.Advance(b.System.Now() + s.delay); fired {
		return nil
	}
	if again, _ := b.Device.Read(s.offset, s.width); again != value {
		return fmt.Errorf("a read that is declared stable gave %#x, then %#x after %v", value, again, s.delay)
	}
	return nil
}
