package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestExcerptIsPartOfTheLog(t *testing.T) {
	line := rapid.SampledFrom([]string{"", "a", "\x1b[1mbold\x1b[0m\r", strings.Repeat("x", lineBytes-1), strings.Repeat("y", 3*lineBytes)})
	for seed := range 60 {
		lines := slices.Repeat(rapid.SliceOfN(line, 1, 9).Example(seed), 1+seed*seed/10)
		log := strings.Join(lines, "\n")
		if seed%2 == 0 || lines[len(lines)-1] == "" {
			log += "\n"
		}
		marked := rapid.SliceOfN(rapid.IntRange(1, len(lines)), 0, 5).Example(seed)
		e, err := readExcerpt(strings.NewReader(log), int64(len(log)), append(marked, len(lines)+9))
		if err != nil || e.total != len(lines) || len(e.lines) > wholeUpTo || len(lines) <= wholeUpTo && len(e.lines) != len(lines) {
			t.Fatalf("seed %d: %v; %d of %d lines, from %d", seed, err, len(e.lines), e.total, len(lines))
		}
		for _, n := range append(marked, 1, len(lines)) {
			if !e.has(n) {
				t.Errorf("seed %d: line %d is missing", seed, n)
			}
		}
		for _, got := range e.lines {
			want := strings.NewReplacer("\x1b[1m", "", "\x1b[0m\r", "").Replace(lines[got.number-1])
			if got.text != want[:min(len(want), lineBytes)] || got.cut != (len(want) > lineBytes) {
				t.Fatalf("seed %d: line %d is %.20q, cut %v", seed, got.number, got.text, got.cut)
			}
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for s, want := range map[span][]time.Duration{
		{from: 0, to: 1}:                     {0, 1},
		{from: 1050, to: 1900}:               {1200, 1400, 1600, 1800},
		{from: 883, to: 1203, origin: 1003}:  {903, 1003, 1103, 1203},
		{from: 0, to: 24 * time.Millisecond}: {0, 5e6, 10e6, 15e6, 20e6},
	} {
		if got := s.ticks(5); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", s, got, want)
		}
	}
}
