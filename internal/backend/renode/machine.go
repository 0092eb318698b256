package renode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/rig"
)

const (
	// characterTime paces console input: a character at 115200 baud, rounded up.
	characterTime = 100 * time.Microsecond
	// liveSlice is how far a live guest runs between looks at the keyboard and the host's clock.
	liveSlice = 10 * time.Millisecond
	// endOfTime is where a guest that sleeps for good stands still, so that no timer overflows.
	endOfTime = 365 * 24 * time.Hour
)

// Machine is a board in a Renode worker, with its Go models in this process.
type Machine struct {
	models
	signals  *rig.Signals // nil on a board with no RP1
	pool     *pool
	worker   *worker
	spec     machine.Spec
	handoff  *boot.Handoff
	log      journal
	semihost semihost
	executed *object.Record // nil unless coverage is on
	gdbPort  int
	single   bool // the worker must not serve another machine

	now          time.Duration
	instructions uint64
	stuckAt      uint64 // one more than the PC at which the guest was interrupted

	observe machine.Observer // nil outside Run and after the deciding event
	pending []machine.Event  // what happened while nobody observed
	yield   bool             // Renode's Run should return
	ended   bool             // the guest has exited or aborted
	ordered bool             // the reset in progress is ours, not the guest's
	failure error            // what makes the machine unusable
	hung    chan error

	inputMu   sync.Mutex
	input     []byte
	nextInput time.Duration
}

// Now returns the guest time.
func (m *Machine) Now() time.Duration { return m.now }

// Write queues console input.
func (m *Machine) Write(input []byte) {
	m.inputMu.Lock()
	defer m.inputMu.Unlock()
	m.input = append(m.input, input...)
}

// Run lets the guest execute. It stops after the instruction that caused the deciding event.
func (m *Machine) Run(ctx context.Context, until time.Duration, observe machine.Observer) error {
	return m.drive(ctx, observe, func() error {
		for m.observe != nil && !m.ended && m.now < until && m.stuckAt == 0 {
			if m.now >= endOfTime && until == machine.Forever {
				<-ctx.Done()
				m.link.Interrupt() // The next run then returns at once, with the guest's place.
			}
			began, from := time.Now(), m.now
			if err := m.runTo(until); err != nil {
				return err
			}
			if m.spec.Live {
				time.Sleep(min(m.now-from, liveSlice) - time.Since(began))
			}
		}
		return nil
	})
}

// runTo types a character if one is due, and runs until the next is, at the latest.
func (m *Machine) runTo(until time.Duration) error {
	if until == machine.Forever {
		until = endOfTime
	}
	if m.spec.Live {
		until = min(until, m.now+liveSlice)
	}
	m.yield = false
	character, due, more := m.takeInput()
	if due {
		if _, err := m.call(link.Message{Op: link.Input, A: uint64(character)}); err != nil {
			return err
		}
	}
	if more {
		until = min(until, m.nextInput)
	}
	if m.yield {
		return m.failure
	}
	progress, err := m.call(m.stamp(link.Message{Op: link.Run, A: uint64(until)}))
	if err != nil {
		return err
	}
	m.advance(progress)
	return m.failure
}

func (m *Machine) advance(progress link.Message) {
	m.now, m.instructions, m.stuckAt = time.Duration(progress.A), progress.B, progress.D
}

func (m *Machine) takeInput() (character byte, due, more bool) {
	m.inputMu.Lock()
	defer m.inputMu.Unlock()
	if due = len(m.input) > 0 && m.now >= m.nextInput; due {
		character, m.input, m.nextInput = m.input[0], m.input[1:], m.now+characterTime
	}
	return character, due, len(m.input) > 0
}

// Drain reports what happened within the deciding event's instruction.
func (m *Machine) Drain(_ context.Context, observe machine.Observer) error {
	if len(m.hung) == 0 {
		m.attend(observe)
		m.observe = nil
	}
	return nil
}

// attend makes observe the observer, and brings it up to date.
func (m *Machine) attend(observe machine.Observer) {
	m.observe = observe
	for len(m.pending) > 0 && m.observe != nil {
		event := m.pending[0]
		if m.pending = m.pending[1:]; observe(event) {
			m.observe = nil
		}
	}
}

// drive runs f, which talks to Renode and so runs models, and gives its error a
// cause. f has a goroutine of its own, which a model that hangs gets to keep.
func (m *Machine) drive(ctx context.Context, observe machine.Observer, f func() error) error {
	if len(m.hung) == 0 && m.failure != nil {
		return m.failure
	}
	done := make(chan error, 1)
	if len(m.hung) == 0 {
		go func() {
			if observe != nil {
				m.attend(observe)
			}
			err := m.worker.guard(ctx, f)
			m.observe = nil
			if err != nil {
				m.failure = explain(err)
			}
			done <- m.failure
		}()
	}
	select {
	case err := <-done:
		return err
	case err := <-m.hung:
		m.hung <- err
		m.worker.kill()
		return explain(err)
	}
}

func explain(err error) error {
	if _, explained := errors.AsType[*result.Error](err); explained {
		return err
	}
	if refusal, ok := errors.AsType[link.Refusal](err); ok {
		return result.Errorf(result.EmulatorFailed, "Renode failed: %w", refusal)
	}
	if _, ok := errors.AsType[*rig.Fault](err); ok {
		return result.Errorf(result.EmulatorFailed, "%w", err)
	}
	return err
}

// emit reports an event, at once if somebody is observing.
func (m *Machine) emit(event machine.Event) {
	if m.ended {
		return
	}
	event.At = m.now
	m.ended = event.Kind == machine.Exit || event.Kind == machine.Abort
	if m.observe == nil {
		event.Data = slices.Clone(event.Data)
		m.pending = append(m.pending, event)
	} else if m.observe(event) {
		m.observe = nil
	}
	m.yield = m.yield || m.ended || m.observe == nil
}

func (m *Machine) serve(call link.Message) (answer link.Message, err error) {
	m.now = max(m.now, time.Duration(call.E))
	switch call.Op {
	case link.Ran:
		m.ran(call)
		return answer, nil
	case link.Console:
		m.emit(machine.Event{Kind: machine.Output, Data: []byte{byte(call.A)}})
	case link.Log:
		m.logged(call)
	case link.Semihost:
		request := semihostCall{memory: m, emit: m.emit, now: m.now, argument: uint32(call.B)}
		answer.A = uint64(m.semihost.serve(uint32(call.A), &request))
	case link.Abort:
		m.emit(machine.Event{Kind: machine.Abort, Reason: m.log.lastError})
	case link.WasReset:
		if _, err = m.models.serve(call); err == nil {
			m.fail(m.boot(true))
		}
		if !m.ordered {
			m.emit(machine.Event{Kind: machine.Reset})
		}
	default:
		answer, err = m.models.serve(call)
	}
	if m.yield {
		answer.C |= link.Stop
	}
	return m.stamp(answer), err
}

func (m *Machine) unmodelled(access machine.Access) {
	where, err := m.call(link.Message{Op: link.Locate})
	m.fail(err)
	// A fetch from nowhere stops the CPU, which is the better account of it.
	if access.PC = where.A; access.Located && access.Address == access.PC {
		return
	}
	m.emit(machine.Event{Kind: machine.Unmodelled, Access: &access})
}

// requestReset stops the guest, so that the reset follows at once.
func (m *Machine) requestReset() { m.yield = true }

func (m *Machine) powerOff() { m.emit(machine.Event{Kind: machine.Exit}) }

func (m *Machine) fail(err error) {
	if err == nil || m.failure != nil {
		return
	}
	m.failure, m.yield = err, true
	if fault, ok := errors.AsType[*rig.Fault](err); ok {
		fmt.Fprintf(m.log.w, "%v\n%s\n", fault, fault.Stack)
	}
}

// Reset resets the board and loads its images again.
func (m *Machine) Reset(ctx context.Context, observe machine.Observer) error {
	return m.drive(ctx, observe, func() error {
		m.ordered, m.ended = true, false
		_, err := m.call(link.Message{Op: link.Reset})
		m.ordered = false
		return err
	})
}

// Read32 reads a word as the first core sees it.
func (m *Machine) Read32(ctx context.Context, address uint64) (uint32, error) {
	var answer link.Message
	var refused error
	err := m.drive(ctx, nil, func() (err error) {
		before := len(m.pending)
		answer, err = m.call(m.stamp(link.Message{Op: link.Peek, A: address}))
		// The 0 of a register that is not modelled is no observation, nor the guest's access.
		if i := slices.IndexFunc(m.pending[before:], isUnmodelled); i >= 0 && err == nil {
			access := m.pending[before+i].Access
			err = link.Refusal(fmt.Sprintf("%s is not modelled: %s", access.Place, access.Reason))
			m.pending = slices.Delete(m.pending, before+i, before+i+1)
		}
		if isRefusal(err) {
			refused, err = result.Errorf(result.CheckFailed, "%w", err), nil
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return uint32(answer.A), refused
}

func isUnmodelled(e machine.Event) bool { return e.Kind == machine.Unmodelled }

// Instructions returns how many instructions all cores have executed.
func (m *Machine) Instructions(context.Context) (machine.Count, error) {
	return machine.Count{Least: m.instructions, Most: m.instructions}, nil
}

// ProgramCounter returns where the first core was when a Run's context ended.
func (m *Machine) ProgramCounter(context.Context) (address uint64, known bool) {
	return m.stuckAt - 1, m.stuckAt != 0
}

// GDBAddress returns where the machine waits for a debugger.
func (m *Machine) GDBAddress() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(m.gdbPort)) }

// Close ends the machine, and keeps its worker warm if all went well.
func (m *Machine) Close() error {
	if len(m.hung) > 0 {
		// The model still has the rig and the link.
		m.worker.home.remove()
		return nil
	}
	err := m.closeSignals()
	if m.rig != nil {
		err = errors.Join(err, m.rig.Close())
	}
	m.log.close()
	m.worker.output.to(io.Discard)
	switch {
	case m.failure != nil || m.spec.GDB:
		m.worker.close()
	case m.single:
		m.worker.retire()
	default:
		m.pool.give(m.worker)
	}
	return err
}
