package judge

import (
	"fmt"
	"io"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// mostFailuresShown keeps the verdict on the screen.
const mostFailuresShown = 20

// Print writes the verdict for people: the failed cases, each proof's figures,
// and a last line that starts with PASS: or FAIL:.
func (v Verdict) Print(w io.Writer) {
	shown := 0
	for _, c := range v.Cases {
		if c.Outcome != result.Fail {
			continue
		}
		if shown++; shown > mostFailuresShown {
			fmt.Fprintf(w, "  and %d more; --json lists all\n", v.Counts.Failed-mostFailuresShown)
			break
		}
		fmt.Fprintf(w, "  failed: %s\n", printable(c.Name))
		for line := range strings.Lines(c.Message) {
			fmt.Fprintf(w, "      %s\n", printable(line))
		}
	}
	for _, p := range v.Proofs {
		fmt.Fprintf(w, "  %s: %s\n", printable(p.Harness), p.Figures())
		if p.ReachUnknown && v.Passed {
			fmt.Fprintln(w, "      CBMC counts an unreachable check as a success; append its output for --cover assertion to rule that out")
		}
	}
	if v.Passed {
		fmt.Fprintln(w, "PASS:", printable(v.Reason))
	} else {
		fmt.Fprintln(w, "FAIL:", printable(v.Reason))
	}
}

// Figures gives the prover's verdict and the number of checks with each status.
func (p Proof) Figures() string {
	raw := "no verdict"
	if p.Raw != "" {
		raw = "raw verdict " + string(p.Raw)
	}
	return fmt.Sprintf("%s; checks: %d succeeded, %d failed, %d unreachable, %d undecided; covers: %d of %d satisfied",
		raw, p.Succeeded, p.Failed, p.Unreachable, p.Undecided, p.CoversSatisfied, p.Covers)
}

func printable(text string) string { return strings.TrimSpace(textfile.OneLine(text)) }
