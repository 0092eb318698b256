package coverage_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func sample(t *testing.T, names ...string) *coverage.Report {
	t.Helper()
	for i, name := range names {
		names[i] = testenv.Sample(t, name)
	}
	set, err := coverage.Unite(t.Context(), coverage.Tree{}, names...)
	if err != nil {
		t.Fatal(err)
	}
	return set.Report()
}

func TestSamples(t *testing.T) {
	for _, c := range []struct {
		name, want string
		strict     string // part of the reason why 100% of lines and branches is not shown
	}{
		{"cobertura/c-gcovr.xml", "lines 4/8 branches 3/6", "below"},
		{"cobertura/rust-generic.xml", "lines 5/5 branches 2/2", "only from the JSON"},
		{"go-cover/set.out", "lines 5/11 statements 3/7", "no branches"},
		{"lcov/c-lcov116.info", "lines 4/8 branches 3/6 functions 1/2", "below"},
		{"lcov/c-lcov25.info", "lines 4/8 branches 3/6 functions 1/2", "below"},
		{"lcov/c-llvm2lcov-mcdc.info", "lines 7/12 branches 4/8 functions 2/3 mcdc 2/4", "below"},
		{"lcov/cpp-gcovr-throw.info", "lines 21/24 branches 8/16 functions 6/6", "below"},
		{"lcov/handwritten-mcdc.info", "lines 2/7 branches 3/7 functions 2/4 mcdc 0/6", "below"},
		{"lcov/rust-all-ignored.info", "lines 0/0", "nothing was measured"},
		{"lcov/rust-generic-llvm19.info", "lines 5/5 branches 2/4 functions 1/1", "only from the JSON"},
		{"lcov/rust-generic-llvm22.info", "lines 5/5 branches 2/2 functions 1/1", "only from the JSON"},
		{"lcov/rust-no-branch-flag.info", "lines 5/5 functions 1/1", "--branch"},
		{"lcov/rust-summary-only.info", "lines 0/0", "more than a summary"},
		{"llvm-json/c-macro-mcdc.json", "lines 6/11 branches 4/8 functions 1/2 mcdc 1/2", "below"},
		{"llvm-json/rust-all-ignored.json", "lines 0/0", "nothing was measured"},
		{"llvm-json/rust-gaps.json", "lines 20/27 branches 6/10 functions 5/6", "below"},
		{"llvm-json/rust-generic.json", "lines 5/5 branches 2/2 functions 1/1", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := sample(t, c.name)
			wantFigures(t, report, c.want)
			wantFailure(t, report, "lines=100,branches=100", c.strict)
		})
	}
}

func TestSampleMissesHaveSpans(t *testing.T) {
	var got []string
	for _, miss := range sample(t, "llvm-json/rust-gaps.json").Misses(coverage.Tree{}) {
		if miss.Metric == coverage.Branches {
			got = append(got, strings.TrimPrefix(miss.String(), "/src/gen2/src/gap.rs:"))
		}
	}
	want := []string{
		"2:13-2:14: condition was never false", "9:8-9:13: condition was never false",
		"16:8-16:13: condition was never true", "16:8-16:13: condition was never false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSamplesOfOneProgramUnite(t *testing.T) {
	wantFigures(t, sample(t, "lcov/c-lcov116.info", "lcov/c-lcov25.info"), "lines 4/8 branches 3/6 functions 1/2")
	rust := sample(t, "lcov/rust-generic-llvm19.info", "cobertura/rust-generic.xml", "llvm-json/rust-generic.json")
	wantFigures(t, rust, "lines 5/5 branches 2/2 functions 1/1")
	wantFailure(t, rust, "branches=100", "")
}
