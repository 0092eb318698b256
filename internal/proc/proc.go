// Package proc is the only code that starts processes. Whatever a process
// starts in turn ends with it, and all of it ends with us, even on SIGKILL.
package proc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
)

const defaultGrace = 2 * time.Second

// Spec describes a process to start.
type Spec struct {
	Args []string // Args[0] is looked up in the PATH of Env
	Dir  string
	Env  []string // the whole environment; nil for ours

	Stdin io.Reader
	// Output goes straight to an *os.File, and is copied to any other writer.
	// One writer may serve as both.
	Stdout, Stderr io.Writer
	Files          []*os.File // inherited as descriptors 3, 4, ...

	// Foreground keeps the process in our process group, where it may read the terminal.
	Foreground bool
	// MayStartDaemons spends a few more milliseconds at the end on finding processes that left the group.
	MayStartDaemons bool
	// Grace is the time that Stop leaves between TERM and KILL. The default is 2s.
	Grace time.Duration
}

// Status is how a process ended.
type Status struct {
	Code   int            // as a shell reports it: 128+N after signal N
	Signal syscall.Signal // 0 if it exited
}

func (s Status) String() string {
	if s.Signal != 0 {
		return fmt.Sprintf("was killed by signal %d (%v)", int(s.Signal), s.Signal)
	}
	return fmt.Sprintf("exited with code %d", s.Code)
}

// Process is a started process. Call Wait, Stop or Kill to see it out.
type Process struct {
	cmd   *exec.Cmd
	guard *guard
	grace time.Duration

	mu    sync.Mutex
	ended bool // the guard may be reaped, so its group is no longer ours to signal

	done   chan struct{}
	status Status
	err    error
}

// Start starts a process. A program that is not found is a result.MissingTool.
func Start(spec Spec) (*Process, error) {
	path, err := spec.Find()
	if err != nil {
		return nil, err
	}
	g, err := startGuard(spec.MayStartDaemons)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: spec.Args, Dir: spec.Dir, Env: slices.Clip(spec.Env),
		Stdin: spec.Stdin, ExtraFiles: spec.Files, WaitDelay: drainTime,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: !spec.Foreground, Pgid: g.group()},
	}
	cmd.Env = append(cmd.Environ(), g.mark)

	var out outputs
	if err = out.connect(cmd, spec.Stdout, spec.Stderr); err == nil {
		err = cmd.Start()
	}
	out.closeChildEnds()
	if err != nil {
		g.dismiss()
		return nil, errors.Join(fmt.Errorf("start %s: %w", spec.Args[0], err), out.finish())
	}
	p := &Process{cmd: cmd, guard: g, grace: cmp.Or(spec.Grace, defaultGrace), done: make(chan struct{})}
	go p.reap(&out)
	return p, nil
}

// Find returns the absolute path of the program that the spec would start.
func (s Spec) Find() (string, error) {
	name := s.Args[0]
	dirs, missing := filepath.SplitList(s.searchPath()), "is not on PATH"
	if strings.Contains(name, "/") {
		dirs, missing = []string{""}, "is not an executable file"
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, nil
		}
	}
	return "", result.Errorf(result.MissingTool, "%s %s", name, missing)
}

func (s Spec) searchPath() string {
	for _, entry := range slices.Backward(s.Env) {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			return path
		}
	}
	return os.Getenv("PATH")
}

func (p *Process) reap(out *outputs) {
	defer close(p.done)
	err := p.cmd.Wait()
	out.linger()
	p.mu.Lock()
	p.ended = true
	p.mu.Unlock()
	p.guard.dismiss()
	p.err = out.finish()

	if p.cmd.ProcessState == nil {
		p.status, p.err = Status{Code: 1}, err
		return
	}
	p.status.Code = p.cmd.ProcessState.ExitCode()
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		p.status = Status{Code: result.SignalCode(status.Signal()), Signal: status.Signal()}
	}
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the process and its helpers have ended and its output is copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done. The error reports output that could not be written, never an exit code.
func (p *Process) Wait() (Status, error) {
	<-p.done
	return p.status, p.err
}

// Stop asks the process and its helpers to end, kills them after the grace, and waits.
func (p *Process) Stop() (Status, error) {
	p.mu.Lock()
	if !p.ended {
		target := p.Pid()
		if p.cmd.SysProcAttr.Setpgid {
			target = -p.guard.group()
		}
		_ = syscall.Kill(target, syscall.SIGTERM) // It may have just ended.
	}
	p.mu.Unlock()
	select {
	case <-p.done:
	case <-time.After(p.grace):
	}
	return p.Kill()
}

// Kill ends the process and its helpers at once, and waits.
func (p *Process) Kill() (Status, error) {
	_ = p.cmd.Process.Kill() // It may have just ended.
	p.guard.fire()
	return p.Wait()
}
