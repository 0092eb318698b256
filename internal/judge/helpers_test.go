package judge_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/voln-vp/voln-vp/internal/judge"
)

// want is an expected verdict.
type want struct {
	passed          bool
	figures, reason string
}

func passes(figures string) want        { return want{passed: true, figures: figures} }
func fails(figures, reason string) want { return want{figures: figures, reason: reason} }

// figures writes tests as passed/failed/skipped, and each proof as its checks
// that succeeded/failed/were unreachable/were undecided, then covers satisfied/total.
func figures(v judge.Verdict) string {
	if v.Proofs == nil {
		return fmt.Sprintf("%d/%d/%d", v.Counts.Passed, v.Counts.Failed, v.Counts.Skipped)
	}
	var proofs []string
	for _, p := range v.Proofs {
		proofs = append(proofs, fmt.Sprintf("%d/%d/%d/%d %d/%d", p.Succeeded, p.Failed, p.Unreachable, p.Undecided, p.CoversSatisfied, p.Covers))
	}
	return strings.Join(proofs, ", ")
}

func read(tb testing.TB, format, text string, policy judge.Policy) judge.Verdict {
	tb.Helper()
	v, err := judge.Read(format, strings.NewReader(text), policy)
	if err != nil {
		tb.Fatal(err)
	}
	return v
}

func (w want) check(t *testing.T, format, text string, policy judge.Policy) judge.Verdict {
	t.Helper()
	v := read(t, format, text, policy)
	if v.Passed != w.passed || figures(v) != w.figures || !strings.Contains(v.Reason, w.reason) {
		t.Errorf("passed=%v %s %q\nwant passed=%v %s %q", v.Passed, figures(v), v.Reason, w.passed, w.figures, w.reason)
	}
	return v
}

// checkEverySpelling also tries the text as Windows and serial terminals save it.
func (w want) checkEverySpelling(t *testing.T, format, text string, policy judge.Policy) {
	t.Helper()
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for _, spelling := range []string{text, crlf, strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + text, utf16} {
		if w.check(t, format, spelling, policy); t.Failed() {
			return
		}
	}
}

// example is some output and the verdict on it.
type example struct {
	name, text string
	want       want
}

func checkAll(t *testing.T, format string, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) { e.want.checkEverySpelling(t, format, e.text, judge.Policy{}) })
	}
}
