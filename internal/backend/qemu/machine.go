package qemu

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Machine is a running QEMU. Its guest goes on between calls.
type Machine struct {
	process    *proc.Process
	streams    streams
	stderr     proc.Tail
	arch       image.Arch
	overlay    string
	transfers  sync.WaitGroup // of saved states
	gdbAddress string
	recorder   *recorder // nil unless coverage is on

	guestSetsCode      bool
	countsInstructions bool

	host    hostClock
	virtual instructionClock

	lastID    int
	reply     message // the latest
	resets    int
	migration string

	resumed bool // QEMU got as far as running the guest
	// askedForReset is set from the guest's request until that is reported,
	// and heldAtReset from then until the guest is restarted.
	askedForReset, heldAtReset bool
	poweredOff, panicked       bool
	quitting                   bool // QEMU was told to, after the power-off
	exited                     bool // and all its output is read
	over                       bool // the last event is reported
}

// Run implements machine.Machine.
func (m *Machine) Run(ctx context.Context, until time.Duration, observe machine.Observer) error {
	defer context.AfterFunc(ctx, m.streams.wake)()
	if m.heldAtReset {
		if err := m.Reset(ctx, observe); err != nil {
			return err
		}
	}
	for !m.over {
		// The time is read first, so that output which we were too slow to read still counts.
		now, patience, err := m.readClock(ctx, until)
		if err != nil {
			return err
		}
		if now >= until || m.hasNews() {
			patience = 0
		} else {
			m.quitIfPoweredOff()
		}
		if err := m.pump(ctx, patience); err != nil {
			return err
		}
		if len(m.streams.output) == 0 {
			m.virtual.markQuiet()
		}
		stop, err := m.report(min(m.Now(), until), observe)
		if err != nil {
			return err
		}
		if stop || now >= until {
			break
		}
	}
	return m.readInstructionClock(ctx)
}

// Drain implements machine.Machine.
func (m *Machine) Drain(ctx context.Context, observe machine.Observer) error {
	if err := m.pump(ctx, 0); err != nil {
		return err
	}
	// A closed console means that an exit is on its way, which may be a crash.
	if m.quitIfPoweredOff(); m.streams.screen < 0 || m.quitting {
		if err := m.pumpUntil(ctx, func() bool { return m.exited }); err != nil {
			return err
		}
	}
	_, err := m.report(m.Now(), observe)
	return err
}

func (m *Machine) hasNews() bool { return len(m.streams.output) > 0 || m.askedForReset || m.exited }

func (m *Machine) pump(ctx context.Context, timeout time.Duration) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ended := false
	select {
	case <-m.process.Done():
		ended, timeout = true, 0
	default:
	}
	unread := len(m.streams.output) + len(m.streams.control)
	if err := m.streams.pump(timeout); err != nil {
		return err
	}
	m.exited = ended && len(m.streams.output)+len(m.streams.control) == unread && unread < mostBuffered
	if len(m.streams.output) > 0 && m.host.elapsed == 0 {
		m.host.start()
	}
	return m.readMessages()
}

// report passes on what has come: the output first, then the end that followed it.
func (m *Machine) report(at time.Duration, observe machine.Observer) (stop bool, err error) {
	if output := m.streams.output; len(output) > 0 {
		m.streams.output = output[:0]
		if observe(machine.Event{Kind: machine.Output, At: at, Data: output}) {
			return true, nil
		}
	}
	switch {
	case m.askedForReset:
		m.askedForReset, m.heldAtReset = false, true
		observe(machine.Event{Kind: machine.Reset, At: at})
		return true, nil
	case m.exited && !m.over:
		m.over = true
		event, err := m.exitEvent()
		if event.At = at; err == nil {
			observe(event)
		}
		return true, err
	default:
		return false, nil
	}
}

// shutDown handles QEMU's notice that it has stopped the guest.
func (m *Machine) shutDown(reason string) {
	if reason == "guest-reset" {
		m.askedForReset = true
	} else if strings.HasPrefix(reason, "guest-") && !m.poweredOff {
		m.poweredOff, m.panicked = true, reason == "guest-panic"
	}
}

// quitIfPoweredOff ends QEMU, which gives the guest's exit code only as its own.
// Until the output has been judged and more is wanted, the guest's memory can still be read.
func (m *Machine) quitIfPoweredOff() {
	if m.poweredOff && !m.quitting {
		m.quitting = true
		m.post("quit", nil)
	}
}

var terminated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`terminating on signal (\d+)`) })

// exitEvent tells the guest's exit from QEMU's own failure.
func (m *Machine) exitEvent() (machine.Event, error) {
	status, err := m.process.Wait()
	if err != nil {
		return machine.Event{}, err
	}
	said := m.stderr.String()
	// QEMU catches these signals, and exits with 0.
	if found := terminated().FindStringSubmatch(said); found != nil {
		number, _ := strconv.Atoi(found[1])
		status = proc.Status{Code: result.SignalCode(syscall.Signal(number)), Signal: syscall.Signal(number)}
	}
	lastWords := said[strings.LastIndexByte(said, '\n')+1:]
	complained := strings.HasPrefix(lastWords, "qemu") && !strings.Contains(lastWords, "warning:")
	switch {
	case strings.Contains(said, "qemu: fatal: Lockup"):
		return machine.Event{Kind: machine.Abort, Reason: lockup(said)}, nil
	case m.panicked && status.Code == 0:
		return machine.Event{Kind: machine.Abort, Reason: "the guest reported a panic to QEMU"}, nil
	case status.Code == 0 && m.host.started, status.Signal == 0 && m.resumed && m.guestSetsCode && !complained:
		return machine.Event{Kind: machine.Exit, Code: status.Code}, nil
	case status.Code == 0:
		return machine.Event{}, result.Errorf(result.EmulatorFailed, "QEMU exited with code 0 before the guest ran")
	default:
		return machine.Event{}, result.PassOn(result.EmulatorFailed, status.Code, "%s", strings.TrimSuffix("QEMU "+status.String()+": "+said, ": "))
	}
}

// lockup words the report with which QEMU aborts when a Cortex-M faults in its fault handler.
func lockup(report string) string {
	_, report, _ = strings.Cut(report, "qemu: fatal: ")
	reason, registers, _ := strings.Cut(report, "\n")
	if _, pc, found := strings.Cut(registers, "R15="); found && len(pc) >= 8 {
		reason += " at 0x" + pc[:8]
	}
	return reason
}

// Write implements machine.Machine.
func (m *Machine) Write(input []byte) { m.streams.typeIn(input) }

// Reset implements machine.Machine.
func (m *Machine) Reset(ctx context.Context, observe machine.Observer) error {
	if err := m.halt(ctx, observe); err != nil {
		return err
	}
	// With -no-reboot in force, our own reset would be a shutdown too.
	before := m.resets
	m.post("set-action", arguments{"reboot": "reset"})
	m.post("system_reset", nil)
	if err := m.pumpUntil(ctx, func() bool { return m.resets > before }); err != nil {
		return err
	}
	m.post("set-action", arguments{"reboot": "shutdown"})
	m.heldAtReset = false
	m.post("cont", nil)
	return nil
}

// halt stops the guest and its clock, and reports all that it did up to then.
func (m *Machine) halt(ctx context.Context, observe machine.Observer) error {
	if err := m.call(ctx, "stop", nil, nil); err != nil && !errors.Is(err, errExited) {
		return err
	}
	m.host.stop()
	return m.Drain(ctx, observe)
}

// GDBAddress implements machine.Debuggable.
func (m *Machine) GDBAddress() string { return m.gdbAddress }

// Close implements machine.Machine. QEMU holds nothing that needs an orderly end.
func (m *Machine) Close() (err error) {
	if m.process != nil {
		_, err = m.process.Kill()
	}
	m.streams.close()
	m.recorder.close()
	m.transfers.Wait()
	return err
}
