package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

const longestReason = 4000

func verdictOf(r *result.Receipt) string {
	verdict := summary.Verdict(r)
	return strings.ToUpper(verdict[:1]) + verdict[1:]
}

func toneOf(r *result.Receipt) markup.Tone {
	switch {
	case r.Outcome != result.Pass:
		return markup.Bad
	case r.Qualified:
		return markup.Warning
	default:
		return markup.Good
	}
}

func gateTone(g *result.Gate) markup.Tone {
	if g.Qualified() {
		return markup.Warning
	}
	return markup.ToneOf(g.Outcome)
}

func claimTone(state result.ClaimState) markup.Tone {
	switch state {
	case result.ClaimEstablished:
		return markup.Good
	case result.ClaimQualified:
		return markup.Warning
	case result.ClaimFailed:
		return markup.Bad
	default:
		return markup.Neutral
	}
}

func toneIf(condition bool, tone markup.Tone) markup.Tone {
	if condition {
		return tone
	}
	return markup.Neutral
}

func claimWord(state result.ClaimState) string { return strings.ReplaceAll(string(state), "-", " ") }

// subjectOf says what was asked for.
func subjectOf(r *result.Receipt) string {
	subject := "verify " + strings.Join(r.Selection.Names, " ")
	if shard := r.Selection.Shard; shard != nil {
		subject += fmt.Sprintf(", shard %d of %d", shard.Index, shard.Count)
	}
	return subject
}

func factsOf(r *result.Receipt) []string {
	return []string{strings.TrimSpace(summary.Source(&r.Source)), report.Date(r.Started), duration(r.Seconds)}
}

func duration(seconds float64) string {
	return report.Duration(time.Duration(seconds * float64(time.Second)))
}

func countGates(r *result.Receipt, outcome result.Outcome) (n int) {
	for i := range r.Gates {
		if r.Gates[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// unselected names the manifest's gates of which the receipt says nothing.
func unselected(r *result.Receipt) []string {
	return slices.DeleteFunc(slices.Clone(r.Profiles["all"]), func(name string) bool { return r.Gate(name) != nil })
}

// telling returns the areas that claim, assume or admit something.
func telling(areas []result.Area) []result.Area {
	return slices.DeleteFunc(slices.Clone(areas), func(a result.Area) bool { return len(a.Claims)+len(a.Assumptions)+len(a.Gaps) == 0 })
}

// gist is a gate in one line: why it did not pass, or what it observed.
func gist(g *result.Gate) string {
	if g.Outcome == result.Pass {
		return g.Summary
	}
	reason, _, _ := strings.Cut(summary.Printable(g.Reason), "\n")
	return reason
}

func headroom(b result.Budget) string {
	if b.Used > b.Limit {
		return markup.Number(b.Used-b.Limit) + " over"
	}
	return markup.Number(b.Limit-b.Used) + " free"
}
