package judge_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

var sampleFormats = map[string]string{
	"go-test-json": "go-test", "kani-json": "kani", "kani-text": "kani", "libtest": "libtest",
	"miri": "miri", "tap": "tap", "unity": "unity", "ztest": "ztest",
}

// The model-labelled verdict on each file of the corpus. For a proof, the
// figures are checks that succeeded/failed/were unreachable/were undecided,
// then covers satisfied/total, for each harness.
var samples = map[string]want{
	"go-test-json/build.jsonl": fails("0/0/0", "broken did not build: broken/b_test.go:3:27: undefined: missing"),
	"go-test-json/fail.jsonl":  fails("4/1/1", "TestBad (b_test.go:4: got 1, want 2)"),
	"go-test-json/pass.jsonl":  passes("3/0/1"),
	"go-test-json/zero.jsonl":  fails("0/0/0", "no tests ran"),

	"kani-json/falsified.json":                fails("0/1/0/0 1/1", `"assertion failed: x < 5" in proofs::falsified_with_playback at src/lib.rs:16:9`),
	"kani-json/next-not-completed.json":       fails("0/0/0/0 0/0, 0/0/0/0 0/0, 0/0/0/0 0/0", "timed out; the run is PARTIAL: 3 of 5"),
	"kani-json/vacuous-cover.json":            fails("0/0/1/0 0/1", "unreachable"),
	"kani-json/verified-satisfied-cover.json": passes("1/0/0/0 1/1"),

	"kani-text/harness-not-found.log":        fails("0/0/0", "no harness of that name"),
	"kani-text/no-cover.log":                 passes("1/0/0/0 0/0"),
	"kani-text/should-panic.log":             fails("1/1/0/0 0/0", "should_panic"),
	"kani-text/timeout.log":                  fails("0/0/0/0 0/0", "timed out"),
	"kani-text/two-harnesses.log":            fails("1/1/0/0 0/0, 1/0/1/0 1/1", "harnesses::seeded_wrapping_mutant: check failed"),
	"kani-text/unsupported.log":              fails("0/1/0/1 0/0", "unsupported construct"),
	"kani-text/unwind-exhausted.log":         fails("0/1/0/2 1/1", `bound is too small: "unwinding assertion loop 0" in proofs::unwind_exhausted at src/lib.rs:24:9`),
	"kani-text/vacuous-cover.log":            fails("0/0/1/0 0/1", "unreachable"),
	"kani-text/verified-satisfied-cover.log": passes("1/0/0/0 1/1"),

	"libtest/compile-fail-wrong-code.log": fails("3/1/0", "src/lib.rs - half (line 7)"),
	"libtest/exit-zero-midway.log":        fails("2/1/0", "announced 4 tests, reported 2"),
	"libtest/fail-fake-lines.log":         fails("2/1/1", "tests::bad_odd (panicked at src/lib.rs:18:162"),
	"libtest/list.log":                    fails("0/0/0", "only listed"),
	"libtest/pass.log":                    passes("7/0/1"),
	"libtest/zero.log":                    fails("0/0/0", "all 12 were filtered out"),

	// Four binaries each leave one test unfinished, and the last has seven failures.
	"miri/appended-runs.log":         fails("0/11/0", "cut short"),
	"miri/cut-off.log":               fails("27/1/0", "announced 405 tests, reported 27"),
	"miri/deadlock.log":              fails("0/0/0", "deadlocked"),
	"miri/leak.log":                  fails("0/0/0", "memory leaked: ALLOC (Rust heap, size: 4"),
	"miri/pass-filtered.log":         passes("1/0/0"),
	"miri/pass-terse.log":            passes("13/0/1"),
	"miri/ub-dangling.log":           fails("0/0/0", "Undefined Behavior"),
	"miri/ub-powershell.log":         fails("0/1/0", `Undefined Behavior: accessing memory based at src\component.rs:79:21`),
	"miri/ub-race.log":               fails("0/0/0", "Undefined Behavior: Data race"),
	"miri/unsupported-ffi.log":       fails("0/0/0", "unsupported operation: can't call foreign function"),
	"miri/unsupported-isolation.log": fails("0/0/0", "unsupported operation: `open` not available"),

	"tap/ktap-nested-fail.log": fails("0/2/0", "subtest 1"),
	"tap/ktap-nested-pass.log": passes("7/0/0"),
	"tap/ktap-zero-plan.log":   fails("0/0/0", "no tests ran"),
	"tap/perl-bail.tap":        fails("1/0/0", "bailed out: probe lost"),
	"tap/perl-pass.tap":        passes("3/0/2"),

	"unity/fail.log":            fails("2/1/1", "test_wrong"),
	"unity/fixture-verbose.log": fails("1/1/1", "Limit.Wrong (line 4: Expected 1 Was 2)"),
	"unity/no-footer.log":       fails("2/0/0", "footer is missing"),
	"unity/pass.log":            passes("2/0/1"),
	"unity/zero.log":            fails("0/0/0", "no tests ran"),

	"ztest/fail-3.0.log":            fails("38/1/2", "test_clock_cycle_64"),
	"ztest/pass-3.0.log":            passes("42/0/3"),
	"ztest/pass-expected-fault.log": passes("4/0/0"),
}

func TestEverySampleGetsItsVerdict(t *testing.T) {
	seen := 0
	for dir, format := range sampleFormats {
		files, err := os.ReadDir(testenv.Sample(t, dir))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			name := dir + "/" + file.Name()
			seen++
			t.Run(name, func(t *testing.T) {
				want, labelled := samples[name]
				if !labelled {
					t.Fatal("the sample has no expected verdict")
				}
				want.checkEverySpelling(t, format, testenv.Read(t, testenv.Sample(t, name)), judge.Policy{})
			})
		}
	}
	if seen != len(samples) {
		t.Errorf("the corpus has %d samples, and %d are expected", seen, len(samples))
	}
}

func TestSamplesUnderAPolicy(t *testing.T) {
	const falsified = "proofs::falsified_with_playback"
	accepting := judge.HarnessPolicy{Name: falsified, Accept: []judge.Exception{
		{Diagnostic: "assertion failed: x < 5", Function: falsified, Location: "src/lib.rs:16:9", Reason: "known"},
	}}
	for _, tt := range []struct {
		name   string
		policy judge.ProofPolicy
		want   want
	}{
		{"kani-text/should-panic.log", judge.ProofPolicy{ShouldPanic: true}, passes("1/1/0/0 0/0")},
		{"kani-text/no-cover.log", judge.ProofPolicy{Covers: []string{"x can be three"}}, fails("1/0/0/0 0/0", "is missing")},
		{"kani-text/verified-satisfied-cover.log", judge.ProofPolicy{Covers: []string{"x can be three"}}, passes("1/0/0/0 1/1")},
		{"kani-json/verified-satisfied-cover.json", judge.ProofPolicy{Covers: []string{"x can be three"}}, passes("1/0/0/0 1/1")},
		{"kani-json/falsified.json", judge.ProofPolicy{Harnesses: []judge.HarnessPolicy{accepting}}, fails("0/1/0/0 1/1", "no check succeeded")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.want.check(t, "kani", testenv.Read(t, testenv.Sample(t, tt.name)), judge.Policy{Proof: tt.policy})
		})
	}
}

func TestKaniListSamples(t *testing.T) {
	for name, want := range map[string]int{"many.json": 305, "nine.json": 9} {
		text := testenv.Read(t, testenv.Sample(t, filepath.Join("kani-list", name)))
		if names, err := judge.ReadKaniList(strings.NewReader(text)); err != nil || len(names) != want {
			t.Errorf("%s: %d harnesses and error %v, want %d", name, len(names), err, want)
		}
		fails("0/0/0", "a listing").check(t, "kani", text, judge.Policy{})
	}
}

// A proof or a console suite has one end, so no part of it may pass.
func TestNoPrefixOfASamplePasses(t *testing.T) {
	ends := map[string]string{"kani-text": "Complete - ", "unity": " Ignored", "ztest": "PROJECT EXECUTION"}
	for name := range samples {
		dir := filepath.Dir(name)
		if ends[dir] == "" {
			continue
		}
		text := testenv.Read(t, testenv.Sample(t, name))
		for end := range max(0, strings.LastIndex(text, ends[dir])) {
			if text[end] == '\n' && read(t, sampleFormats[dir], text[:end], judge.Policy{}).Passed {
				t.Errorf("%s passes when cut to %d bytes", name, end)
			}
		}
	}
}
