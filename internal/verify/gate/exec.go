package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Command is one process of a gate.
type Command struct {
	// Args may hold ${VOLN_VP_OUT}, which is replaced in arguments without spaces.
	// Those with spaces are scripts, whose shell does it with the right quoting.
	Args    []string
	Label   string            // names the logs; the default is the program's name
	Dir     string            // against the gate's directory
	Env     map[string]string // over the gate's
	Timeout time.Duration     // within the gate's; 0 for none
}

// Output is a command that has ended.
type Output struct {
	ExitCode int
	// Stdout and Stderr are files with what it printed. Unlike its logs, they are not masked.
	Stdout, Stderr string

	failure error
}

// Err is nil if the command exited with 0. Otherwise it has the code and the end of the output.
func (o Output) Err() error { return o.failure }

// ErrTimeout is wrapped by the error of a gate or a command that ran out of time.
var ErrTimeout = errors.New("timed out")

// WithTimeout ends a context with ErrTimeout.
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, result.Errorf(result.Watchdog, "%w after %v", ErrTimeout, limit))
}

// Exec runs a command, streams its output to two logs in the receipt, and
// records it. An exit code is no error: see Output.Err. The logs are also
// there after a timeout.
func (s *Session) Exec(ctx context.Context, c Command) (Output, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	sh := s.Shell
	sh.Dir, sh.Env = s.Path(c.Dir), maps.Clone(s.Env)
	maps.Copy(sh.Env, c.Env)
	if err := sh.checkDir(); err != nil {
		return Output{}, err
	}
	args := slices.Clone(c.Args)
	for i, arg := range args {
		if !strings.ContainsAny(arg, " \t\n") {
			args[i] = strings.ReplaceAll(arg, outVariable, s.Out)
		}
	}
	spec := sh.Spec(args)
	program, err := spec.Find()
	if err != nil {
		return Output{}, err
	}

	name := filepath.Base(c.Args[0])
	logs := filepath.Join(s.home, fmt.Sprintf("%02d-%s", len(s.Record.Commands)+1, fileName(cmp.Or(c.Label, name))))
	out := Output{ExitCode: -1, Stdout: logs + ".stdout.log", Stderr: logs + ".stderr.log"}
	record := result.GateCommand{
		Args: c.Args, Wrapper: sh.Wrapper, Dir: sh.Relative(sh.Dir), Env: sh.recordedEnv(),
		Binary: s.run.Binaries.Identify(program), Cargo: cargoBuild(c.Args, sh.Getenv),
		Stdout: s.InReceipt(out.Stdout), Stderr: s.InReceipt(out.Stderr),
	}
	started := time.Now()
	status, tail, err := s.runLogged(ctx, spec, &out)
	if err == nil {
		out.ExitCode = status.Code
	}
	record.ExitCode, record.Seconds = out.ExitCode, time.Since(started).Seconds()
	s.Record.Commands = append(s.Record.Commands, record)

	switch {
	case err != nil:
		out.failure = fmt.Errorf("%s %w%s", name, err, tail)
		return out, out.failure
	case sh.lacksProgram(status):
		out.failure = result.Errorf(result.MissingTool, "%s was not found inside the wrapper%s", name, tail)
		return out, out.failure
	case status.Code != 0:
		out.failure = result.Errorf(result.NotVerified, "%s %v%s", name, status, tail)
	}
	return out, nil
}

// runLogged runs spec with its logs in out's files, and returns their ends for
// a message. It leaves out with the files that have the true text.
func (s *Session) runLogged(ctx context.Context, spec proc.Spec, out *Output) (status proc.Status, tail string, err error) {
	var tails [2]proc.Tail
	stdout, err := s.run.openStream(out.Stdout, io.MultiWriter(&tails[0], s.echo))
	if err != nil {
		return status, "", err
	}
	stderr, err := s.run.openStream(out.Stderr, io.MultiWriter(&tails[1], s.echo))
	var stdoutErr, stderrErr error
	if err == nil {
		spec.Stdout, spec.Stderr = stdout, stderr
		status, err = proc.Run(ctx, spec)
		out.Stderr, stderrErr = stderr.finish()
	}
	out.Stdout, stdoutErr = stdout.finish()
	err = cmp.Or(err, stdoutErr, stderrErr)

	const linesShown = 10
	for i := range tails {
		if text := tails[i].String(); text != "" {
			lines := strings.Split(text, "\n")
			tail += "\n" + strings.Join(lines[max(0, len(lines)-linesShown):], "\n")
		}
	}
	return status, tail, err
}

// recordedEnv returns what we set, and what we inherited that is known to change a build.
func (sh Shell) recordedEnv() map[string]string {
	env := maps.Clone(sh.Env)
	delete(env, "VOLN_VP_OUT")
	for _, name := range []string{
		"RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_TARGET", "CARGO_TARGET_DIR", "RUSTC", "RUSTC_WRAPPER",
		"RUSTC_BOOTSTRAP", "RUSTUP_TOOLCHAIN", "MIRIFLAGS", "GOFLAGS", "GOOS", "GOARCH", "GOEXPERIMENT", "GOTOOLCHAIN", "CGO_ENABLED",
		"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS",
	} {
		if value := sh.Getenv(name); value != "" {
			env[name] = value
		}
	}
	return env
}

// fileName makes a label safe as a part of a file's name.
func fileName(label string) string {
	const longest = 80
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, label)
	return name[:min(len(name), longest)]
}
