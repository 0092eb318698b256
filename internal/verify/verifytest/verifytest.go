// Package verifytest runs a project's verification.toml in a test.
package verifytest

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify"
)

// Run verifies the project in dir and returns its receipt, passed or not. A bad manifest ends the test.
func Run(tb testing.TB, dir string, names ...string) *result.Receipt {
	tb.Helper()
	r, _ := RunKept(tb, dir, names...)
	return r
}

// RunKept is Run, and also returns the receipt's directory.
func RunKept(tb testing.TB, dir string, names ...string) (*result.Receipt, string) {
	tb.Helper()
	m, err := verify.Load(dir)
	if err != nil {
		tb.Fatal(err)
	}
	options := verify.Options{Names: names, Output: filepath.Join(tb.TempDir(), "receipt"), Version: "test"}
	selection, _ := m.Select(names) // Run reports a failure.
	if slices.ContainsFunc(selection.Gates, func(name string) bool { return m.Gates[name].Keys().Kind == "scenarios" }) {
		if options.Self, err = testenv.Build(tb.TempDir(), "-buildvcs=false"); err != nil {
			tb.Fatal(err)
		}
	}
	r, kept, err := verify.Run(tb.Context(), m, options)
	if err != nil {
		tb.Fatal(err)
	}
	return r, kept
}
