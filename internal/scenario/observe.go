package scenario

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

const (
	// MaxConsole is the most that a guest may print in one scenario.
	MaxConsole = 256 << 20
	// maxUnread is the most console text that is kept for a later step to look at.
	maxUnread = 8 << 20
	// mostFaults bounds the faults that wait to be expected or reported.
	mostFaults = 1000

	// quietTime is the silence, in guest time, after which a guest has finished printing.
	quietTime = 100 * time.Millisecond
	// A crashing guest has this long, in guest and in host time, to say why.
	lastWordsGuestTime = 500 * time.Millisecond
	lastWordsHostTime  = 3 * time.Second
)

// await lets the guest run until met returns true, which it asks at once and
// after each event. It returns false and no error if guest time reaches until
// first, or the guest is over. Anything else that stops it is an error.
func (r *runner) await(until time.Duration, met func() bool) (bool, error) {
	isMet := false
	decided := func() bool {
		isMet = r.failure == nil && met()
		r.discard()
		return isMet || r.inTrouble()
	}
	var err error
	if !decided() && !r.Over {
		err = r.Machine.Run(r.ctx, until, func(e machine.Event) bool {
			r.observe(e)
			return decided()
		})
	}
	if isMet && r.failure == nil {
		return true, err
	}
	return false, cmp.Or(r.trouble(), err)
}

func (r *runner) observe(e machine.Event) {
	r.heardAt = e.At
	switch e.Kind {
	case machine.Output:
		r.hear(e.Data)
	case machine.PortOutput:
		r.hearPort(port(e.Port), e.Data, e.Reason)
	case machine.Flip:
		r.flipped = true
	case machine.Unmodelled:
		r.trip(e)
	case machine.Reset, machine.Exit, machine.Abort:
		// The first end is the cause, and the text before it is complete.
		r.End, r.Over = cmp.Or(r.End, new(e)), e.Kind != machine.Reset
		r.Console.Flush()
		r.scan(true)
	}
}

// observeAll is an Observer for when no step is waiting.
func (r *runner) observeAll(e machine.Event) (stop bool) {
	r.observe(e)
	r.discard()
	return r.failure != nil
}

func (r *runner) hear(raw []byte) {
	if room := MaxConsole - r.Logged; int64(len(raw)) > room {
		raw = raw[:room]
		r.fail(result.Errorf(result.ConsoleFlood, "the guest printed more than the limit of %d MiB", MaxConsole>>20))
	}
	r.Logged += int64(len(raw))
	if _, err := r.log.Write(raw); err != nil {
		r.fail(err)
	}
	r.Console.Add(raw)
	r.scan(false)
}

// scan looks for faults and forbidden text. With ended, no more text will come.
func (r *runner) scan(ended bool) {
	if ended {
		r.flushPorts()
	}
	if faults := r.faults.Find(&r.Console, ended); !r.Crashed && len(r.Faults) < mostFaults {
		r.Faults = append(r.Faults, faults...)
	}
	for _, b := range r.Bans {
		r.fail(b.look(r, ended))
	}
}

// discard lets go of the text that nothing will look at again.
func (r *runner) discard() {
	needs := min(r.Cursor, r.faults.Needs())
	for _, b := range r.Bans {
		if b.Port == theConsole {
			needs = min(needs, b.search.Needs())
		}
	}
	if len(r.Faults) > 0 {
		needs = min(needs, r.Faults[0].At)
	}
	if r.Console.Discard(needs); r.Console.End()-needs > maxUnread {
		r.fail(result.Errorf(result.ConsoleFlood, "the guest printed more than the limit of %d MiB with no `expect` to read it", maxUnread>>20))
	}
}

// skipText is for a step that reads no text: if no later one does either, none is kept.
func (r *runner) skipText() {
	if r.noMoreReaders {
		r.Cursor = r.Console.End()
	}
}

func (r *runner) fail(err error) { r.failure = cmp.Or(r.failure, err) }

func (r *runner) inTrouble() bool { return r.failure != nil || len(r.Faults) > 0 || r.End != nil }

// trouble returns the first cause for which the scenario cannot go on, if there is one.
func (r *runner) trouble() error {
	switch {
	case r.failure != nil:
		return r.failure
	case len(r.Faults) > 0:
		r.hearLastWords()
		return result.Errorf(result.GuestFault, "%s", r.Faults[0].Describe(&r.Console))
	case r.End == nil:
		return nil
	case r.End.Kind == machine.Reset:
		return result.Errorf(result.UnexpectedReset, "the guest reset the board; write `expect reset` if it should")
	case r.End.Kind == machine.Abort:
		return result.Errorf(result.GuestFault, "the CPU stopped: %s", r.End.Reason)
	case r.End.Code == 0:
		return result.Errorf(result.UnexpectedExit, "the machine exited with code 0 too early")
	default:
		return result.Errorf(result.UnexpectedExit, "the guest exited with code %d", r.End.Code)
	}
}

// hearLastWords logs the rest of a crash report. Nothing in it can change the cause.
func (r *runner) hearLastWords() {
	ctx, cancel := context.WithTimeout(r.ctx, lastWordsHostTime)
	defer cancel()
	limit := r.Machine.Now() + lastWordsGuestTime
	for heard := true; heard && r.End == nil && r.failure == nil && r.Machine.Now() < limit; {
		logged := r.Logged
		err := r.Machine.Run(ctx, r.Machine.Now()+quietTime, func(e machine.Event) bool {
			return r.observeAll(e) || r.End != nil
		})
		heard = err == nil && r.Logged > logged
	}
}

// dropPassedFaults forgets the faults that start before the cursor, and returns them.
func (r *runner) dropPassedFaults() []console.Fault {
	n := slices.IndexFunc(r.Faults, func(f console.Fault) bool { return f.At >= r.Cursor })
	if n < 0 {
		n = len(r.Faults)
	}
	dropped := r.Faults[:n]
	r.Faults = r.Faults[n:]
	return dropped
}
