package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// firmwareProject has flight-core's firmware, not yet built, and three scenarios that cover different parts of it.
func firmwareProject(t *testing.T) string {
	testenv.Tool(t, "qemu-system-arm")
	testenv.Tool(t, "arm-none-eabi-gcc")
	dir := t.TempDir()
	testenv.Run(t, dir, "sh", "-ec", `cp "$0"/*.[ch] "$0"/link.ld "$0"/Makefile .`, filepath.Join(testenv.Root(), "examples/flight-core/firmware"))
	const boot = "board stm32f405\nbackend qemu\nkernel build/firmware.elf\necho off\nsettle 10ms\nexpect \"flight-core ready\"\n"
	testenv.Write(t, dir, "tests/erase.scenario", boot+"send \"e\"\nexpect \"back from RAM\"\n")
	testenv.Write(t, dir, "tests/fly.scenario", boot+"send \"f\"\nexpect \"roll rate\"\n")
	testenv.Write(t, dir, "tests/nan.scenario", boot+"send \"n\"\nexpect \"${ANSWER}\"\ncheck 1 == ${ONE}\n")
	testenv.Run(t, dir, "ln", "-s", "../build", "tests/build")
	t.Setenv("ANSWER", "state kept")
	t.Setenv("ONE", "1")
	return dir
}

func TestThreeShardsMergedEqualTheWholeRun(t *testing.T) {
	dir := firmwareProject(t)
	testenv.Run(t, dir, "make")
	t.Setenv("ONE", "2") // One scenario fails, which the merge must not lose.
	test := func(code int, args ...string) string {
		return volnVP(t, dir, append([]string{"test", "--coverage", "lcov.info", "--junit", "junit.xml"}, args...)...).want(code).artifacts()
	}
	shards := []string{test(0, "--shard", "1/3"), test(0, "--shard", "2/3"), test(1, "--shard", "3/3")}
	unsharded := volnVP(t, dir, "test", "--coverage", "lcov.info", "--junit", "junit.xml").want(1)
	merge := func(dirs ...string) invocation {
		return volnVP(t, dir, append([]string{"receipt", "merge", "--output", filepath.Join(t.TempDir(), "whole")}, dirs...)...)
	}
	merged := merge(shards[2], shards[0], shards[1]).want(1, "PASS: tests/fly", "FAIL: tests/nan")

	// Times, how much of a line had arrived, and the paths in an emulator's command differ between any two runs.
	timeless := cmp.FilterPath(func(p cmp.Path) bool {
		return regexp.MustCompile(`^\.(RunID|MergedFrom|Started|HostTime|GuestTime|Deadline|Command|Observed)$`).MatchString(p.Last().String())
	}, cmp.Ignore())
	if diff := cmp.Diff(unsharded.result(), merged.result(), timeless); diff != "" {
		t.Error(diff)
	}
	times := regexp.MustCompile(`(time|timestamp|id)="[^"]*"`)
	if diff := cmp.Diff(times.ReplaceAllString(testenv.Read(t, filepath.Join(dir, "junit.xml")), ""), times.ReplaceAllString(merged.file("junit.xml"), "")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(unsharded.file(result.CoverageFile), merged.file(result.CoverageFile)); diff != "" {
		t.Error(diff)
	}
	for _, s := range merged.result().Scenarios {
		if !strings.Contains(merged.file(s.Dir, "uart.log"), "flight-core ready") {
			t.Errorf("%s lost its console", s.Name)
		}
	}
	for _, run := range []string{shards[0], unsharded.artifacts(), merged.artifacts()} {
		wantValid(t, run, result.RunFile)
	}

	merge(shards[0], shards[2]).want(1, "shard 2 of 3 is missing")
	merge(shards[0], shards[1], shards[1], shards[2]).want(1, "shard 2 of 3 is repeated")
	merge(shards[0], shards[1], unsharded.artifacts()).want(1, "is not a shard")
	merge(shards[0], shards[1], test(0, "--shard", "2/2")).want(1, "one of 3 shards")

	// Only the first shard runs this scenario, and the third is the one to see it changed.
	erase := testenv.Read(t, filepath.Join(dir, "tests/erase.scenario"))
	testenv.Write(t, dir, "tests/erase.scenario", erase+"expect \"more\"\n")
	merge(shards[0], shards[1], test(1, "--shard", "3/3")).want(1, "the scenario file of tests/erase differs")
	testenv.Write(t, dir, "tests/erase.scenario", erase)
	testenv.Write(t, dir, "other.elf", testenv.Read(t, filepath.Join(dir, "build/firmware.elf"))+"\x00")
	merge(shards[0], shards[1], test(1, "--shard", "3/3", "--kernel", "other.elf", "tests")).want(1, "the kernel of tests/erase differs")
}

func TestScenariosGate(t *testing.T) {
	dir := firmwareProject(t)
	testenv.Write(t, dir, "verification.toml", `version = 1
source.ignore = ["/build"]
run.wrapper = ["env", "ANSWER=state kept"]
profiles.default = ["emulated"]
gates.build = { kind = "command", command = ["make", "--always-make"] }
gates.emulated = { kind = "scenarios", needs = ["build"], coverage = true, require = ["tests/fly"] }
gates.stale = { kind = "scenarios", dir = "tests", filter = "fly" }
gates.wrong = { kind = "scenarios", scenarios = ["tests/nan.scenario"], env = { ONE = "2" }, incremental = true }
gates.lacking = { kind = "scenarios", filter = "fly", require = ["tests/fry"], incremental = true }
gates.empty = { kind = "scenarios", tags = ["none"] }
gates.no-qemu = { kind = "scenarios", filter = "fly", wrapper = [], env = { PATH = "/nowhere", ANSWER = "x" } }
areas.firmware.claims = [{ id = "rejects-nan", text = "NaN is rejected.", evidence = ["emulated:tests/nan"] }]`)
	os.Unsetenv("ANSWER") // Now only the wrapper sets it.

	run := volnVP(t, dir, "verify").want(0, "PASS: emulated", "3 passed, 0 failed", "claim rejects-nan (established)")
	g := readReceipt(t, run.artifacts()).Gate("emulated")
	wantValid(t, run.artifacts(), g.Run, result.RunFile)
	if lines := g.Coverage[0].Lines; lines.Hit == 0 || !strings.Contains(run.file(g.Run, result.CoverageFile), "SF:pid.c") {
		t.Errorf("coverage: %+v", lines)
	}
	if !strings.Contains(run.file(g.Run, "003-tests-nan", "uart.log"), "state kept") {
		t.Error("the console is not in the receipt")
	}
	volnVP(t, dir, "receipt", "check", run.artifacts(), "--source", ".").want(0)

	for name, want := range map[string]struct {
		code int
		text string
	}{
		"stale":   {1, "build/firmware.elf is older than this run"},
		"wrong":   {1, "tests/nan.scenario:9"},
		"lacking": {1, `the required scenario tests/fry did not run; did you mean "tests/fly"?`},
		"empty":   {1, "the selection matches none"},
		"no-qemu": {3, "qemu-system-arm"},
	} {
		volnVP(t, dir, "verify", name).want(want.code, fmt.Sprint("FAIL: ", name), want.text)
	}
}
