// Package testenv finds what tests need from the machine. What is missing
// skips a test, except in CI, where it fails it. Importing it also clears the
// developer's own settings from the environment.
package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something which `make setup` installs.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("%s is missing; `make setup` installs it", what)
	}
	tb.Skipf("%s is missing; `make setup` installs it", what)
}

// Tool returns the path of a program on PATH.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Cached returns the path below the set-up scripts' cache that a glob such as "tools/rust/bin" matches.
func Cached(tb testing.TB, pattern string) string {
	tb.Helper()
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	found, _ := filepath.Glob(filepath.Join(cache, "voln-vp", pattern))
	if len(found) == 0 {
		Missing(tb, pattern)
	}
	return found[0]
}

// Root returns the root of the checkout.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "voln-vp")); err == nil {
			break
		}
	}
	return dir
}

// Sample returns the path of real tool output in the optional corpus, the
// directory in VOLN_VP_SAMPLES. With none named it skips the test, in CI too.
func Sample(tb testing.TB, name string) string {
	tb.Helper()
	corpus := os.Getenv("VOLN_VP_SAMPLES")
	if corpus == "" {
		tb.Skip("no corpus of samples; set VOLN_VP_SAMPLES")
	}
	return filepath.Join(corpus, name)
}

// Soak skips a long test unless `make soak` runs it.
func Soak(tb testing.TB) {
	tb.Helper()
	if os.Getenv("VOLN_VP_SOAK") == "" {
		tb.Skip("a long test; `make soak` runs it")
	}
}

// Write makes a file below dir, with its parents, and returns its path.
// One that starts with #! is executable.
func Write(tb testing.TB, dir, name, content string) string {
	tb.Helper()
	path, mode := filepath.Join(dir, name), os.FileMode(0o666)
	if len(content) > 1 && content[:2] == "#!" {
		mode = 0o777
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), mode)); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Copy copies the tree from into dir.
func Copy(tb testing.TB, dir, from string) {
	tb.Helper()
	if err := os.CopyFS(dir, os.DirFS(from)); err != nil {
		tb.Fatal(err)
	}
}

// Read returns a file's content.
func Read(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

// Run runs a tool that must succeed, in dir, and returns its standard output.
func Run(tb testing.TB, dir, tool string, args ...string) string {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), Tool(tb, tool), args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// Build builds voln-vp into dir and returns its path.
func Build(dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "voln-vp")
	cmd := exec.Command("go", append(append([]string{"build", "-o", binary}, flags...), "./cmd/voln-vp")...)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build voln-vp: %w\n%s", err, out)
	}
	return binary, nil
}
