// Package e2e tests the built binary as its users call it.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// binary is the voln-vp under test.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "voln-vp-e2e")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = testenv.Build(dir, buildFlags()...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// buildFlags gives the binary the race detector if VOLN_VP_RACE asks for it and the tests have it.
func buildFlags() []string {
	flags := []string{"-buildvcs=false"}
	info, _ := debug.ReadBuildInfo()
	if os.Getenv("VOLN_VP_RACE") != "" && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	return flags
}

// command prepares voln-vp to run in dir. Leading arguments such as NAME=VALUE set variables.
func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	env := append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	for len(args) > 0 && strings.Contains(args[0], "=") && !strings.HasPrefix(args[0], "-") {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Env = dir, env
	return cmd
}

// invocation is a finished voln-vp command.
type invocation struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

// volnVP runs command to its end.
func volnVP(t *testing.T, dir string, args ...string) invocation {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := command(t, dir, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return invocation{t, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// want ends the test unless the command exited with code and printed each of texts.
func (i invocation) want(code int, texts ...string) invocation {
	i.t.Helper()
	output := i.stdout + i.stderr
	if i.code != code {
		i.t.Fatalf("exit code %d, want %d:\n%s", i.code, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			i.t.Fatalf("output lacks %q:\n%s", text, output)
		}
	}
	return i
}

// artifacts returns the run directory that the command printed.
func (i invocation) artifacts() string {
	i.t.Helper()
	_, rest, found := strings.Cut(i.stdout+i.stderr, "Artifacts: ")
	if !found {
		i.t.Fatalf("no run directory in:\n%s%s", i.stdout, i.stderr)
	}
	dir, _, _ := strings.Cut(rest, "\n")
	return dir
}

// file returns the content of a file of the run directory.
func (i invocation) file(name ...string) string {
	i.t.Helper()
	return testenv.Read(i.t, filepath.Join(i.artifacts(), filepath.Join(name...)))
}

// result returns the run's result.json.
func (i invocation) result() result.Run {
	i.t.Helper()
	var run result.Run
	if err := json.Unmarshal([]byte(i.file(result.RunFile)), &run); err != nil {
		i.t.Fatal(err)
	}
	return run
}

// scripts runs testdata/AREA/*.txtar with voln-vp on PATH and env added.
// In a script, `exits N COMMAND...` is exec for a command that must exit with N.
func scripts(t *testing.T, area string, env ...string) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", area),
		Setup: func(e *testscript.Env) error {
			cache, err := os.UserCacheDir()
			e.Setenv("XDG_CACHE_HOME", cache)
			e.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+e.Getenv("PATH"))
			e.Vars = append(append(e.Vars, "GORACE=atexit_sleep_ms=0"), env...)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func eventually(limit time.Duration, holds func() bool) bool {
	for end := time.Now().Add(limit); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !eventually(time.Minute, holds) {
		t.Fatal("still waiting until", what)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
