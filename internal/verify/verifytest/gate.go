package verifytest

import (
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify"
)

// Files are the contents of a project's files, by name.
type Files map[string]string

// Gate runs a new project whose one gate, g, has the given keys.
func Gate(tb testing.TB, keys string, files Files) *result.Gate {
	tb.Helper()
	return Run(tb, Project(tb, keys, files)).Gate("g")
}

// Project writes a project whose one gate, g, has the given keys, which start on line 3.
func Project(tb testing.TB, keys string, files Files) (dir string) {
	tb.Helper()
	dir = tb.TempDir()
	testenv.Write(tb, dir, "verification.toml", "version = 1\n[gates.g]\n"+keys+"\n")
	for name, text := range files {
		testenv.Write(tb, dir, name, text)
	}
	return dir
}

// Want checks that a gate failed with cause in its reason, or passed if cause is empty.
func Want(tb testing.TB, g *result.Gate, cause string) {
	tb.Helper()
	outcome := result.Fail
	if cause == "" {
		outcome = result.Pass
	}
	if g.Outcome != outcome || !strings.Contains(g.Reason, cause) {
		tb.Errorf("the gate's outcome is %s: %s\nwant %s: %s", g.Outcome, g.Reason, outcome, cause)
	}
}

// WantInvalid checks that a gate with the given keys is refused as bad input, with cause in the message.
func WantInvalid(tb testing.TB, keys, cause string) {
	tb.Helper()
	_, err := verify.Load(Project(tb, keys, nil))
	if result.CauseOf(err) != result.BadInput || !strings.Contains(err.Error(), cause) {
		tb.Errorf("the error is %v, want one with %q", err, cause)
	}
}
