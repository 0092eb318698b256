package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

// out returns where text for people goes: stdout, unless --json has taken it.
func (a *app) out() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

// document prints v if --json was given.
func (a *app) document(v any) error {
	if !a.json {
		return nil
	}
	a.documented = true
	return evidence.EncodeJSON(a.stdout, v)
}

// shownError is a failure that its command has already put before the user.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

// shown keeps err's exit code, and keeps Main from printing it again.
func shown(err error) error {
	if err == nil {
		return nil
	}
	return shownError{err}
}

func (a *app) reportError(err error) {
	if !errors.As(err, new(shownError)) {
		fmt.Fprintln(a.stderr, "voln-vp:", err)
	}
	if !a.documented {
		_ = a.document(struct { // The exit code already reports a failure.
			Outcome  result.Outcome `json:"outcome"`
			ExitCode int            `json:"exit_code"`
			Cause    result.Cause   `json:"cause"`
			Reason   string         `json:"reason"`
		}{result.Fail, result.ExitCode(err), result.CauseOf(err), err.Error()})
	}
}

// isLive reports whether w is a terminal that someone watches, where a progress line can be redrawn.
func isLive(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb"
}

// conclude ends a command whose text is out: with its JSON document, and its exit code.
func (a *app) conclude(document any, code int, reason string) error {
	if err := a.document(document); err != nil || code == 0 {
		return err
	}
	return shown(result.PassOn(result.NotVerified, code, "%s", reason))
}

func (a *app) printProblems(problems []string) {
	for _, problem := range problems {
		fmt.Fprintln(a.out(), "FAIL:", summary.Printable(problem))
	}
}
