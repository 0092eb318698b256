package qemu

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/qemu/execlog"
	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// steppedInstructions is how long a guest is stepped before QEMU may chain its
// blocks. It takes a fraction of a second, and is the whole of many a test.
const steppedInstructions = 200_000

// checkCoverage refuses arguments that would silence or confuse the log that coverage reads.
func checkCoverage(spec machine.Spec) error {
	if spec.Coverage == nil {
		return nil
	}
	for _, arg := range spec.Args {
		if slices.Contains([]string{"-d", "-D", "-dfilter", "-trace", "-msg", "-accel", "-enable-kvm", "-s", "-gdb"}, strings.Replace(arg, "--", "-", 1)) {
			return result.Errorf(result.Unsupported, "--coverage follows the guest through QEMU's own log, so it cannot go with %s", arg)
		}
	}
	return nil
}

// coverageArgs gives QEMU a pipe for its log, and a monitor for the reader of the log.
func (l launch) coverageArgs() []string {
	if l.spec.Coverage == nil {
		return nil
	}
	log := extraDescriptor
	if l.spec.GDB || l.place.Restore != "" {
		log++
	}
	return []string{
		"-d", execlog.Stepped, "-D", fmt.Sprintf("/dev/fd/%d", log),
		"-chardev", fmt.Sprintf("socket,id=coverage,fd=%d", log+1), "-mon", "chardev=coverage,mode=control",
	}
}

// recorder reads the log while the guest runs.
type recorder struct {
	log     *execlog.Log
	exact   bool
	pipe    *os.File
	monitor *os.File
	replies *json.Decoder
	stepper string // the monitor's command for one instruction a block

	done chan struct{} // closed when the log has ended
	err  error
}

// newRecorder also returns the files that QEMU inherits.
func newRecorder(coverage *machine.Coverage) (*recorder, []*os.File, error) {
	pipe, theirPipe, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	monitor, theirMonitor, err := proc.SocketPair()
	if err != nil {
		return nil, nil, errors.Join(err, pipe.Close(), theirPipe.Close())
	}
	r := &recorder{
		log: execlog.New(coverage.Program), exact: coverage.Exact,
		pipe: pipe, monitor: monitor, replies: json.NewDecoder(monitor), done: make(chan struct{}),
	}
	growPipe(int(pipe.Fd()), readSize)
	go r.read()
	return r, []*os.File{theirPipe, theirMonitor}, nil
}

// startStepping must come before the guest runs. If QEMU is gone, its exit will say why.
func (r *recorder) startStepping(ctx context.Context, qemu *proc.Process) error {
	defer context.AfterFunc(ctx, func() { _, _ = qemu.Kill() })() // It ends the wait for a reply.
	var cpus []struct{}
	err := cmp.Or(r.call("qmp_capabilities", nil, new(struct{})), r.call("query-cpus-fast", nil, &cpus))
	if err != nil {
		return context.Cause(ctx)
	}
	if len(cpus) > 1 {
		return result.Errorf(result.Unsupported, "--coverage on QEMU takes one CPU, since its log does not tell them apart; there are %d", len(cpus))
	}
	for _, r.stepper = range []string{"singlestep", "one-insn-per-tb"} { // It was renamed in 8.1.
		if err = r.order(r.stepper + " on"); err == nil {
			return nil
		}
	}
	return result.Errorf(result.EmulatorFailed, "QEMU cannot step for --coverage: %w", err)
}

func (r *recorder) read() {
	defer close(r.done)
	lines := bufio.NewScanner(&unhurried{Reader: r.pipe})
	lines.Buffer(make([]byte, readSize), 1<<20)
	var chained chan error
	for lines.Scan() {
		r.log.Line(lines.Bytes())
		if !r.exact && chained == nil && r.log.Steps() >= steppedInstructions {
			// QEMU may be waiting to write to the log, so we go on reading.
			chained = make(chan error, 1)
			go func() { chained <- r.allowChaining() }()
		}
	}
	if r.err = lines.Err(); r.err != nil {
		_, _ = io.Copy(io.Discard, r.pipe)
	}
	if chained != nil {
		<-chained // Had it failed, the guest was stepped for longer and nothing is lost.
	}
}

// allowChaining ends the log of steps last, so that every block without one is chained.
func (r *recorder) allowChaining() error {
	if err := r.order(r.stepper + " off"); err != nil {
		return err
	}
	return r.order("log " + execlog.Chained)
}

// order runs a command of the human monitor that prints only if it fails.
func (r *recorder) order(line string) error {
	var said string
	if err := r.call("human-monitor-command", arguments{"command-line": line}, &said); err != nil || said == "" {
		return err
	}
	return errors.New(strings.TrimSpace(said))
}

func (r *recorder) call(command string, args arguments, reply any) error {
	if _, err := r.monitor.Write(encodeCommand(command, args, 1)); err != nil {
		return err
	}
	for {
		var msg message
		switch err := r.replies.Decode(&msg); {
		case err != nil:
			return err
		case msg.Error != nil:
			return errors.New(msg.Error.Description)
		case msg.ID != 0:
			return json.Unmarshal(msg.Return, reply)
		}
	}
}

func (r *recorder) close() {
	if r != nil {
		r.pipe.Close()
		r.monitor.Close()
	}
}

// unhurried lets a pipe fill a little. QEMU writes a line at a time, and waking us for each would slow it most.
type unhurried struct {
	io.Reader
	lastRead int
}

func (u *unhurried) Read(p []byte) (n int, err error) {
	if u.lastRead < 16<<10 {
		time.Sleep(250 * time.Microsecond)
	}
	u.lastRead, err = u.Reader.Read(p)
	return u.lastRead, err
}

// Executed implements machine.Recorder. It ends QEMU.
func (m *Machine) Executed(ctx context.Context) (*object.Record, error) {
	// A guest that is stopped, rather than killed, ends on a block's boundary and says so.
	// One that has ended or hangs has still logged what it did.
	_ = m.call(ctx, "stop", nil, nil)
	if _, err := m.process.Kill(); err != nil {
		return nil, err
	}
	<-m.recorder.done
	record, err := m.recorder.log.End()
	if err = cmp.Or(m.recorder.err, err); err != nil {
		return nil, result.Errorf(result.EmulatorFailed, "cannot follow the guest for --coverage: %w", err)
	}
	return record, nil
}
