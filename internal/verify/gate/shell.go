package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// notFound is the exit code with which shells and env report a missing program.
const notFound = 127

// Shell starts commands in one directory, environment and wrapper.
type Shell struct {
	Root    string // the project root, absolute
	Dir     string // the working directory, absolute
	Wrapper []string
	Env     map[string]string // added to our own environment
}

// NewShell applies settings in order, each over those before it. Unless one
// allows the network, Cargo, rustup and Go are told not to use it.
func NewShell(root, dir string, settings ...Setting) Shell {
	sh := Shell{Root: root, Dir: resolve(root, dir), Env: map[string]string{}}
	network := false
	for _, setting := range settings {
		if setting.Wrapper != nil {
			sh.Wrapper = *setting.Wrapper
		}
		if setting.Network != nil {
			network = *setting.Network
		}
	}
	if !network {
		// GONOPROXY too, since Go fetches the modules that it lists without the proxy.
		sh.Env = map[string]string{"CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0", "GOPROXY": "off", "GONOPROXY": "none"}
	}
	for _, setting := range settings {
		maps.Copy(sh.Env, setting.Env)
	}
	return sh
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Resolve makes a path absolute against the working directory.
func (sh Shell) Resolve(path string) string { return resolve(sh.Dir, path) }

// Getenv returns a variable as it is handed to the wrapper.
func (sh Shell) Getenv(name string) string {
	value, _ := sh.LookupEnv(name)
	return value
}

// LookupEnv is Getenv, and reports whether the variable is set.
func (sh Shell) LookupEnv(name string) (string, bool) {
	if value, ok := sh.Env[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

// Spec describes the process that runs args inside the wrapper.
func (sh Shell) Spec(args []string) proc.Spec {
	spec := proc.Spec{Args: slices.Concat(sh.Wrapper, args), Dir: sh.Dir, Env: append(os.Environ(), "PWD="+sh.Dir), MayStartDaemons: true}
	if len(sh.Wrapper) > 0 && strings.Contains(sh.Wrapper[0], "/") {
		// One wrapper serves gates in many directories.
		spec.Args[0] = resolve(sh.Root, sh.Wrapper[0])
	}
	for _, name := range slices.Sorted(maps.Keys(sh.Env)) {
		spec.Env = append(spec.Env, name+"="+sh.Env[name])
	}
	return spec
}

// Query returns what a command prints, and leaves no record of it.
func (sh Shell) Query(ctx context.Context, args ...string) ([]byte, error) {
	if err := sh.checkDir(); err != nil {
		return nil, err
	}
	out, err := proc.Output(ctx, sh.Spec(args))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && sh.lacksProgram(exit.Status) {
		err = result.Errorf(result.MissingTool, "%w", err)
	}
	return out, err
}

func (sh Shell) lacksProgram(status proc.Status) bool {
	return len(sh.Wrapper) > 0 && status.Code == notFound
}

func (sh Shell) checkDir() error {
	if info, err := os.Stat(sh.Dir); err != nil || !info.IsDir() {
		return result.Errorf(result.NotVerified, "dir: %s is not a directory", sh.Relative(sh.Dir))
	}
	return nil
}

// Relative returns path as evidence shows it: from the project root, if it lies below it.
func (sh Shell) Relative(path string) string {
	if rel, err := filepath.Rel(sh.Root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// Environ returns the environment as commands see it, inside the wrapper.
func (sh Shell) Environ(ctx context.Context) (map[string]string, error) {
	entries := sh.Spec([]string{"env"}).Env
	if len(sh.Wrapper) > 0 {
		// The first NUL parts the listing from any greeting of the wrapper.
		out, err := sh.Query(ctx, "sh", "-c", `printf '\0'; exec env -0`)
		if err != nil {
			return nil, fmt.Errorf("read the wrapper's environment: %w", err)
		}
		_, out, _ = bytes.Cut(out, []byte{0})
		entries = strings.Split(string(out), "\x00")
	}
	env := map[string]string{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env, nil
}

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
	// Stdout and Stderr are the paths of the logs, in which secrets are masked.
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
	status, tail, err := s.runLogged(ctx, spec, out)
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

// runLogged runs spec with its output in out's files, and returns their ends for a message.
func (s *Session) runLogged(ctx context.Context, spec proc.Spec, out Output) (status proc.Status, tail string, err error) {
	var tails [2]proc.Tail
	var logs [2]io.WriteCloser
	for i, path := range []string{out.Stdout, out.Stderr} {
		file, createErr := os.Create(path)
		if createErr != nil {
			return status, "", createErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		logs[i] = s.run.Masker.Writer(io.MultiWriter(file, &tails[i], s.echo))
	}
	secrets := s.run.Masker.Detector()
	spec.Stdout, spec.Stderr = io.MultiWriter(logs[0], secrets), logs[1]
	status, err = proc.Run(ctx, spec)
	err = cmp.Or(err, logs[0].Close(), logs[1].Close())
	s.maskedOutput = s.maskedOutput || secrets.Found()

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
