package qemu

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/voln-vp/voln-vp/internal/machine"
)

// instructionClockName is how the result names the clock of `deterministic on`.
const instructionClockName = "instructions (8 ns each), and host time while the guest is idle"

// clockPeriod is how often a clock that costs something to read is read.
const clockPeriod = 2 * time.Millisecond

// Now implements machine.Machine.
func (m *Machine) Now() time.Duration {
	if m.countsInstructions {
		return m.virtual.now
	}
	return m.host.now(false)
}

// readClock returns the guest time, and how long we may wait before we read it again.
func (m *Machine) readClock(ctx context.Context, until time.Duration) (now, patience time.Duration, err error) {
	if m.countsInstructions {
		if time.Since(m.virtual.readAt) >= clockPeriod {
			err = m.readInstructionClock(ctx)
		}
		return m.virtual.now, clockPeriod, err
	}
	if until == machine.Forever || !m.host.running {
		return m.Now(), -1, nil
	}
	return m.host.now(false), min(until-m.Now(), time.Minute), nil
}

// hostClock follows the host's time while the guest runs, but leaves out the
// time for which a busy host kept QEMU from a CPU.
type hostClock struct {
	pid              int
	started, running bool
	elapsed          time.Duration

	since, sampledAt time.Time
	atStart          time.Duration
	baseline, latest schedule
	waited           time.Duration // since the start
}

// schedule is the kernel's account of a process's threads.
type schedule struct {
	waited  time.Duration // runnable with no CPU, summed
	busiest time.Duration // on a CPU, of the thread that was there longest
}

func (c *hostClock) start() {
	if !c.running {
		c.started, c.running, c.atStart, c.baseline = true, true, c.elapsed, readSchedule(c.pid)
		c.since = time.Now()
		c.sampledAt, c.latest, c.waited = c.since, c.baseline, 0
	}
}

func (c *hostClock) stop() {
	c.now(true)
	c.running = false
}

func (c *hostClock) now(exact bool) time.Duration {
	if c.running && (exact || time.Since(c.sampledAt) >= clockPeriod/2) {
		c.sampledAt = time.Now()
		c.charge(c.sampledAt.Sub(c.since), readSchedule(c.pid))
	}
	return c.elapsed
}

func (c *hostClock) charge(passed time.Duration, s schedule) {
	// A thread that ends takes its waits out of the account, but they were waits all the same.
	c.waited, c.latest = c.waited+max(0, s.waited-c.latest.waited), s
	// Threads wait at the same time, so the sum can be too much; the guest had at least its CPU time.
	charged := max(passed-c.waited, s.busiest-c.baseline.busiest)
	c.elapsed = max(c.elapsed, c.atStart+min(charged, passed))
}

// clockDrive is an empty drive that no device uses. QMP tells the virtual
// clock only as the time of a disk snapshot, and an instruction count alone
// would leave out the time that the guest sleeps.
const clockDrive = "clock"

// keepClockRunning gives the virtual clock a distant timer. With none, -icount
// stops it for as long as the guest sleeps. Of what has a timer on that clock, a
// filter on a network that no device is on is the one thing that the guest cannot see.
func (m *Machine) keepClockRunning() {
	m.post("netdev_add", arguments{"type": "hubport", "id": "clock-net", "hubid": math.MaxInt32})
	m.post("object-add", arguments{"qom-type": "filter-buffer", "id": "clock-timer", "netdev": "clock-net", "interval": time.Hour.Microseconds()})
}

// instructionClock is QEMU's virtual clock under -icount, as last read.
type instructionClock struct {
	now    time.Duration
	count  uint64
	quiet  uint64 // a count that was read before any output that is now unreported
	readAt time.Time
}

func (c *instructionClock) markQuiet() { c.quiet = c.count }

func (m *Machine) readInstructionClock(ctx context.Context) error {
	if !m.countsInstructions || m.exited || m.quitting {
		return nil
	}
	var replay struct {
		Count uint64 `json:"icount"`
	}
	var snapshot struct {
		Seconds     int64 `json:"vm-clock-sec"`
		Nanoseconds int64 `json:"vm-clock-nsec"`
	}
	// A running CPU adds to both only now and then, so it must stop.
	name := arguments{"device": clockDrive, "name": "now"}
	m.post("stop", nil)
	m.post("blockdev-snapshot-internal-sync", name)
	err := m.call(ctx, "blockdev-snapshot-delete-internal-sync", name, &snapshot)
	if err == nil {
		err = m.call(ctx, "query-replay", nil, &replay)
	}
	if m.exited || errors.Is(err, errExited) {
		return nil // Run reports the exit, after the output before it.
	} else if err != nil {
		return err
	}
	if !m.askedForReset && !m.heldAtReset && !m.poweredOff {
		m.post("cont", nil)
	}
	m.virtual.now, m.virtual.count = time.Duration(snapshot.Seconds)*time.Second+time.Duration(snapshot.Nanoseconds), replay.Count
	m.virtual.readAt = time.Now()
	return nil
}

// Instructions implements machine.InstructionCounter. The guest runs on while
// we read its console, so the count is known only to lie between two readings.
func (m *Machine) Instructions(context.Context) (machine.Count, error) {
	if m.exited || m.quitting {
		return machine.Count{Least: m.virtual.quiet, Most: math.MaxInt64}, nil
	}
	return machine.Count{Least: m.virtual.quiet, Most: m.virtual.count}, nil
}
