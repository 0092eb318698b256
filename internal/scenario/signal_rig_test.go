package scenario_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/rig"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/model"
)

// poke is a guest's write to one of RP1's registers.
type poke struct {
	at            time.Duration
	offset, value uint64
}

// pinOutput makes a pin an output at a level.
func pinOutput(at time.Duration, pin uint64, high bool) []poke {
	alias := uint64(0x3000)
	if high {
		alias = 0x2000
	}
	return []poke{{at, 0xe0000 + alias, 1 << pin}, {at, 0xe2004, 1 << pin}, {at, 0xd0004 + 8*pin, 5}, {at, 0xf0004 + 4*pin, 0x40}}
}

// pinPWM starts PWM0's channel 0 on gpio12. A tick is 20 ns.
func pinPWM(at time.Duration, periodTicks, highTicks uint64) []poke {
	return []poke{
		{at, 0x18078, 1}, {at, 0x18074, 0x840},
		{at, 0x98014, 0x101}, {at, 0x98018, periodTicks - 1}, {at, 0x98020, highTicks}, {at, 0x98000, 1<<31 | 1},
		{at, 0xd0064, 0}, {at, 0xf0034, 0x40},
	}
}

// rigMachine is virt-pi5's real models under a guest that is a list of pokes.
type rigMachine struct {
	rig     *rig.Rig
	signals *rig.Signals
	pokes   []poke
	// overshoot is how late it notices a timer, as an emulator may.
	overshoot time.Duration
	// block is how much too early it dates a poke, as an emulator does within a block of instructions.
	block time.Duration

	now     time.Duration
	events  []machine.Event
	failure error
	stops   int // for timers
}

func (m *rigMachine) Run(_ context.Context, until time.Duration, observe machine.Observer) error {
	chip, _ := m.rig.RP1()
	for m.failure == nil {
		for len(m.events) > 0 {
			event := m.events[0]
			if m.events = m.events[1:]; observe(event) {
				return nil
			}
		}
		timer, armed := m.rig.NextTimer()
		if timer += m.overshoot; !armed {
			timer = machine.Forever
		}
		switch {
		case len(m.pokes) > 0 && m.pokes[0].at <= min(timer, until):
			p := m.pokes[0]
			m.now, m.pokes = max(m.now, p.at), m.pokes[1:]
			m.Fail(m.rig.Do("guest", m.now-m.block, func() error { return chip.Write(p.offset, model.Width(4), p.value) }))
		case timer < until:
			m.now, m.stops = max(m.now, timer), m.stops+1
			m.Fail(m.rig.Advance(m.now))
		case until == machine.Forever:
			m.Fail(result.Errorf(result.Watchdog, "the watchdog fired"))
		default:
			m.now = max(m.now, until)
			return nil
		}
	}
	return m.failure
}

func (m *rigMachine) Drain(context.Context, machine.Observer) error { return nil }
func (m *rigMachine) Reset(context.Context, machine.Observer) error { return m.rig.Reset() }
func (m *rigMachine) Now() time.Duration                            { return m.now }
func (m *rigMachine) Write([]byte)                                  {}
func (m *rigMachine) Close() error                                  { return m.signals.Close(context.Background()) }
func (m *rigMachine) Signals() machine.Signals                      { return m.signals }
func (m *rigMachine) Fail(err error)                                { m.failure = errors.Join(m.failure, err) }

func (m *rigMachine) Emit(e machine.Event) {
	e.At = m.now
	m.events = append(m.events, e)
}

func (m *rigMachine) AtRest(_ context.Context, f func(time.Duration) error) error {
	if m.failure != nil {
		return m.failure
	}
	return f(m.now)
}

// rigRun is what a scenario left behind.
type rigRun struct {
	result.Scenario
	verdict error
	vcd     string
}

// play checks and runs a scenario, with log.csv beside it.
func (m *rigMachine) play(t *testing.T, text, csv string) (run rigRun) {
	t.Helper()
	dir := t.TempDir()
	testenv.Write(t, dir, "log.csv", csv)
	loader := scenario.Loader{LookupEnv: os.LookupEnv}
	s, err := loader.Load(testenv.Write(t, dir, "s.scenario", text))
	if err != nil {
		return rigRun{verdict: err}
	}
	pi5, err := board.NewCatalog(dir).Board("virt-pi5")
	if err != nil {
		t.Fatal(err)
	}
	target := scenario.Target{
		Spec:    machine.Spec{Wiring: s.Settings.Wiring},
		Plan:    machine.Plan{Abilities: machine.HasSignals},
		Symbols: func() (*image.Symbols, error) { return nil, errors.ErrUnsupported },
	}
	if target.Plan.Header, _, err = rig.Header(&pi5.Machine, s.Settings.Wiring); err == nil {
		err = s.Check(target)
	}
	if err != nil {
		return rigRun{verdict: err}
	}

	if m.rig, err = rig.New(t.Context(), rig.Config{Machine: &pi5.Machine}, nil); err != nil {
		t.Fatal(err)
	}
	defer m.rig.Close()
	if m.signals, err = m.rig.Connect(s.Settings.Wiring, machine.Place{Dir: dir, Scratch: t.TempDir()}, m); err != nil {
		t.Fatal(err)
	}
	run.verdict = scenario.Session{Target: target, Scenario: s, Machine: m, Record: &run.Scenario, Dir: dir}.Run(t.Context())
	if err := m.Close(); err != nil {
		t.Fatal(err)
	}
	vcd, _ := os.ReadFile(filepath.Join(dir, machine.WaveformFile)) // There is none if nothing moved.
	run.vcd = string(vcd)
	return run
}

// want checks the exit code and, of a failure, the end of its reason.
func (run rigRun) want(t *testing.T, code int, reason string) {
	t.Helper()
	if got := result.ExitCode(run.verdict); got != code || code != 0 && !strings.Contains(run.verdict.Error()+"$", reason) {
		t.Errorf("got exit %d: %v\nwant exit %d: %s", got, run.verdict, code, reason)
	}
}
