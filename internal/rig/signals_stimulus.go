package rig

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/trace"
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/rp1"
)

// readAhead is how many samples of a replay are in memory.
const readAhead = 4096

// stimulus delivers injections and replayed samples, each at its own guest time.
//
// The guest can learn a sensor's value only through the models, so such a sample
// waits on a quiet timer until they next run. The emulator stops only where a
// pin changes, and once for each stretch that was read ahead.
type stimulus struct {
	*header
	set  func(signal int, v trace.Value) error
	fail func(error)

	next, stop *model.Timer

	injections []trace.Sample // soonest first
	drives     [rp1.Pins]trace.Value
	positions  []position
	players    []*player // by position
}

// position is how far a replay has come.
type position struct {
	into   string
	start  time.Duration
	played int
}

// player reads ahead in a replay's file.
type player struct {
	*trace.File
	path   string
	buffer []trace.Sample
	ahead  []trace.Sample // in guest time; empty only at the end
	ended  bool
}

func newStimulus(h *header, env *model.Env, set func(int, trace.Value) error, fail func(error)) *stimulus {
	s := &stimulus{header: h, set: set, fail: fail}
	s.stop = env.NewTimer(func() { s.deliver(true) })
	s.next = env.NewQuietTimer(func() { s.deliver(false) })
	for pin := range s.drives {
		s.drives[pin].State = trace.Floating
	}
	env.Persist(&s.injections)
	env.Persist(&s.drives)
	env.Persist(&s.positions)
	return s
}

func (s *stimulus) inject(sample trace.Sample) {
	i := len(s.injections)
	for i > 0 && s.injections[i-1].At > sample.At {
		i--
	}
	s.injections = slices.Insert(s.injections, i, sample)
	s.deliver(true)
}

func (s *stimulus) replay(path, into string) error {
	at := position{into: into, start: s.rig.Now()}
	if err := s.open(path, at); err != nil {
		return err
	}
	s.positions = append(s.positions, at)
	s.deliver(true)
	return nil
}

// resume opens the replays of a restored rig where they were left.
func (s *stimulus) resume(path func(n int) string) error {
	for n, at := range s.positions {
		if err := s.open(path(n), at); err != nil {
			return err
		}
	}
	s.planStop()
	return nil
}

func (s *stimulus) open(path string, at position) error {
	file, err := trace.Open(path, s.Signals, at.into)
	if err != nil {
		return result.Errorf(result.BadInput, "%w", err)
	}
	for i := 0; i < at.played && err == nil; i++ {
		_, err = file.Next()
	}
	p := &player{File: file, path: path}
	if err == nil {
		err = p.read(at.start)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	s.players = append(s.players, p)
	return nil
}

func (p *player) read(start time.Duration) error {
	for p.buffer = p.buffer[:0]; len(p.buffer) < readAhead && !p.ended; {
		sample, err := p.Next()
		if p.ended = err != nil; p.ended && !errors.Is(err, io.EOF) {
			return result.Errorf(result.BadInput, "%w", err)
		}
		if sample.At += start; !p.ended {
			p.buffer = append(p.buffer, sample)
		}
	}
	p.ahead = p.buffer
	return nil
}

// deliver applies all that is due, injections last, and sets the timers for the rest.
func (s *stimulus) deliver(replan bool) {
	now, next := s.rig.Now(), machine.Forever
	for n := 0; n < len(s.players); n++ {
		p, at := s.players[n], &s.positions[n]
		for len(p.ahead) > 0 && p.ahead[0].At <= now {
			replan = s.apply(p.ahead[0]) || replan
			at.played++
			if p.ahead = p.ahead[1:]; len(p.ahead) == 0 {
				s.fail(p.read(at.start))
				s.rig.progress.Add(1) // A long file is no hang.
				replan = true
			}
		}
		if len(p.ahead) > 0 {
			next = min(next, p.ahead[0].At)
			continue
		}
		s.fail(p.Close())
		s.players, s.positions = slices.Delete(s.players, n, n+1), slices.Delete(s.positions, n, n+1)
		n--
	}
	for len(s.injections) > 0 && s.injections[0].At <= now {
		s.apply(s.injections[0])
		s.injections, replan = s.injections[1:], true
	}
	arm(s.next, next)
	if replan {
		s.planStop()
	}
}

// apply sets a signal, and reports whether that changed how a pin is driven.
func (s *stimulus) apply(sample trace.Sample) (droveAnew bool) {
	if isPin(sample.Signal) {
		if !s.drivesAnew(sample) {
			return false
		}
		s.drives[sample.Signal], droveAnew = sample.Value, true
	}
	s.fail(s.set(sample.Signal, sample.Value))
	return droveAnew
}

func (s *stimulus) drivesAnew(sample trace.Sample) bool {
	return isPin(sample.Signal) && s.drives[sample.Signal] != sample.Value
}

// planStop finds the next guest time at which the emulator has to stop.
func (s *stimulus) planStop() {
	stop := machine.Forever
	if len(s.injections) > 0 {
		stop = s.injections[0].At
	}
	for _, p := range s.players {
		if i := slices.IndexFunc(p.ahead, s.drivesAnew); i >= 0 {
			stop = min(stop, p.ahead[i].At)
		} else if len(p.ahead) > 0 {
			stop = min(stop, p.ahead[len(p.ahead)-1].At)
		}
	}
	arm(s.stop, stop)
}

func (s *stimulus) close() {
	for _, p := range s.players {
		_ = p.Close() // It was only read.
	}
}

// arm sets a timer, or stops it if the time never comes.
func arm(t *model.Timer, at time.Duration) {
	if t.Stop(); at != machine.Forever {
		t.At(at)
	}
}
