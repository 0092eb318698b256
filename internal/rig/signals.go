package rig

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/trace"
	"github.com/voln-vp/voln-vp/model/rp1"
)

// SignalHost is what [Signals] needs from the machine around the rig.
type SignalHost interface {
	// Emit reports an event to whoever runs the machine.
	Emit(machine.Event)
	// Fail ends the machine's life.
	Fail(error)
	// AtRest calls f, which may run models, while the guest stands still.
	AtRest(ctx context.Context, f func(now time.Duration) error) error
}

// Signals is [machine.Signals] on a rig's RP1. It also records the waveform.
type Signals struct {
	*header
	host     SignalHost
	stimulus *stimulus
	waveform *waveform
	watch    *watch
	framings [rp1.UARTs]rp1.Framing // of the scenario's ends
}

// Connect wires the rig's header, before the guest starts or a snapshot is restored.
// It returns nil if the board has no RP1. The result must be closed before the rig is.
func (r *Rig) Connect(wiring machine.Wiring, place machine.Place, host SignalHost) (*Signals, error) {
	h, err := r.newHeader(wiring)
	if h == nil {
		return nil, err
	}
	env := r.NewEnv("scenario signals")
	s := &Signals{header: h, host: host}
	if s.waveform, err = newWaveform(h, env, place); err != nil {
		return nil, err
	}
	s.watch = newWatch(h, env, func() { host.Emit(machine.Event{Kind: machine.Flip}) })
	s.stimulus = newStimulus(h, env, s.set, host.Fail)
	h.chip.OnChange(s.changed)
	for n := range s.framings {
		s.framings[n] = rp1.Framing{Baud: 115200, Bits: 8, Parity: 'N', StopBits: 1}
	}
	env.Persist(&s.framings)
	h.chip.OnUART(s.crossed)
	return s, nil
}

// crossed is the scenario's end of the UARTs' lines.
func (s *Signals) crossed(c rp1.Character) {
	port, ours := s.Ports[c.UART], s.framings[c.UART]
	var mismatch string
	if !c.Framing.Suits(ours) {
		mismatch = fmt.Sprintf("the guest has set %s to %v, and the scenario's end is at %v; "+
			"correct the guest's clock, divisors or format, or set the scenario's with `baud %[1]s RATE`", port, c.Framing, ours)
	}
	switch {
	case !c.Incoming:
		s.host.Emit(machine.Event{Kind: machine.PortOutput, Port: port, Data: []byte{c.Data}, Reason: mismatch})
	case mismatch != "":
		s.host.Fail(result.Errorf(result.Missed, "what was sent arrives garbled: %s", mismatch))
	}
}

func (s *Signals) changed(c rp1.Change) {
	first, count := c.Pin, 1
	if c.Pin < 0 {
		first, count = firstMeasure(c.Block, c.Channel), pwmMeasures
	}
	for signal := first; signal < first+count; signal++ {
		s.waveform.changed(signal)
		s.watch.changed(signal)
	}
}

func (s *Signals) set(signal int, v trace.Value) error {
	err := s.terminals[signal].set(v)
	if err == nil && !isPin(signal) { // A pad tells of its own changes.
		s.waveform.Record(s.rig.Now(), signal, v)
	}
	return err
}

// do calls f once the models have caught up with the guest.
func (s *Signals) do(ctx context.Context, f func() error) error {
	return s.host.AtRest(ctx, func(now time.Duration) error { return s.rig.Do("the header", now, f) })
}

// Inject implements [machine.Signals].
func (s *Signals) Inject(ctx context.Context, at time.Duration, signal int, v trace.Value) error {
	return s.do(ctx, func() error {
		s.stimulus.inject(trace.Sample{At: at, Signal: signal, Value: v})
		return nil
	})
}

// Replay implements [machine.Signals].
func (s *Signals) Replay(ctx context.Context, path, into string) error {
	return s.do(ctx, func() error { return s.stimulus.replay(path, into) })
}

// Watch implements [machine.Signals].
func (s *Signals) Watch(ctx context.Context, signal int, c trace.Condition) error {
	return s.do(ctx, func() error {
		s.watch.start(signal, c)
		return nil
	})
}

// Observation implements [machine.Signals].
func (s *Signals) Observation(ctx context.Context) (machine.Observation, error) {
	err := s.do(ctx, func() error { return nil })
	if _, broken := errors.AsType[*Fault](err); broken {
		return machine.Observation{}, err // A model that hangs may still be using the watch.
	}
	return s.watch.observation(), err
}

// Unwatch implements [machine.Signals].
func (s *Signals) Unwatch() { s.watch.stop() }

// Write implements [machine.Signals].
func (s *Signals) Write(ctx context.Context, port string, input []byte) error {
	return s.do(ctx, func() error { return s.chip.SendUART(slices.Index(s.Ports, port), input) })
}

// SetFraming implements [machine.Signals].
func (s *Signals) SetFraming(port string, f machine.Framing) {
	s.framings[slices.Index(s.Ports, port)] = rp1.Framing(f)
}

const spoolFile = "signals.changes"

func replayFile(dir string, n int) string { return filepath.Join(dir, fmt.Sprint("replay-", n)) }

// Save writes into dir what [Rig.Save], called just before, cannot hold: the
// waveform so far, and the files that are being replayed.
func (s *Signals) Save(dir string) error {
	err := errors.Join(s.waveform.Flush(), evidence.Copy(filepath.Join(dir, spoolFile), s.waveform.spool.Name()))
	for n, p := range s.stimulus.players {
		err = errors.Join(err, evidence.Copy(replayFile(dir, n), p.path))
	}
	return err
}

// Restore takes up what Save wrote, after [Rig.Restore]. The directory must outlive the rig.
func (s *Signals) Restore(dir string) error {
	if err := evidence.CopyTo(s.waveform.spool, filepath.Join(dir, spoolFile)); err != nil {
		return err
	}
	return s.stimulus.resume(func(n int) string { return replayFile(dir, n) })
}

// Close writes the waveform, if any signal moved.
func (s *Signals) Close(ctx context.Context) error {
	_ = s.do(ctx, func() error { return nil }) // A machine that failed has said so, and leaves what it has.
	s.stimulus.close()
	return s.waveform.close()
}
