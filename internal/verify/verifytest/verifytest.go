// Package verifytest runs a project's verification.toml in a test.
package verifytest

import (
	"path/filepath"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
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
	r, kept, err := verify.Run(tb.Context(), m, verify.Options{Names: names, Output: filepath.Join(tb.TempDir(), "receipt"), Version: "test"})
	if err != nil {
		tb.Fatal(err)
	}
	return r, kept
}
