package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// coverageRig is a way to run the guests in testdata/coverage/guest.
type coverageRig struct{ target, board, backend string }

var (
	aarch64OnQEMU = coverageRig{"aarch64", "virt", "qemu"}
	riscvOnQEMU   = coverageRig{"riscv64", "virt", "qemu"}
	thumbOnQEMU   = coverageRig{"thumb", "stm32f405", "qemu"}
	thumbOnRenode = coverageRig{"thumb", "stm32f405", "renode"}
	pi5OnRenode   = coverageRig{"pi5", "virt-pi5", "renode"}
)

// warmUp makes a guest spin until QEMU has long stopped stepping it.
const warmUp = "EXTRA=-DWARM_UP=20000000"

func (r coverageRig) String() string { return r.target + "-" + r.backend }

func coverageProject(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Copy(t, dir, "testdata/coverage/guest")
	return dir
}

// build makes a program's image, and returns the settings of a scenario that boots it.
func (r coverageRig) build(t *testing.T, dir, program string, variables ...string) (settings string) {
	t.Helper()
	testenv.Tool(t, map[string]string{"thumb": "arm-none-eabi-gcc", "riscv64": "riscv64-unknown-elf-gcc", "aarch64": "aarch64-linux-gnu-gcc", "pi5": "aarch64-linux-gnu-gcc"}[r.target])
	if r.backend == "renode" {
		renodeInstall(t)
	} else {
		testenv.Tool(t, "qemu-system-arm")
	}
	image := fmt.Sprintf("%s-%s.elf", program, r.target)
	testenv.Run(t, dir, "make", append([]string{"--always-make", "./" + image}, variables...)...)
	settings = fmt.Sprintf("board %s\nbackend %s\nkernel %s\nsettle 1ms\n", r.board, r.backend, image)
	if r == pi5OnRenode {
		settings += "config el=1\n"
	}
	return settings
}

// measureCoverage runs a scenario that waits for marker, and reads back the LCOV.
func measureCoverage(t *testing.T, dir, settings, marker string, flags ...string) *coverage.Report {
	t.Helper()
	testenv.Write(t, dir, "run.scenario", fmt.Sprintf("%sexpect %q\n", settings, marker))
	volnVP(t, dir, append([]string{"test", "run.scenario", "--coverage", "out/target.info"}, flags...)...).want(0, "Coverage: lines", "not of conditions in the source")
	return readCoverage(t, dir, "out/target.info")
}

func readCoverage(t *testing.T, dir, name string) *coverage.Report {
	t.Helper()
	set, err := coverage.Unite(t.Context(), coverage.Tree{Root: dir}, filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return set.Report()
}

func coverageOfFile(t *testing.T, report *coverage.Report, name string) coverage.FileReport {
	t.Helper()
	i := slices.IndexFunc(report.Files, func(f coverage.FileReport) bool { return f.Path == name })
	if i < 0 {
		t.Fatalf("the report lacks %s", name)
	}
	return report.Files[i]
}

// coveredLines maps each line that has code to whether it ran.
func coveredLines(f coverage.FileReport) map[int]bool {
	lines := map[int]bool{}
	for _, line := range f.LineCounts {
		lines[int(line.Number)] = line.Count > 0
	}
	return lines
}

// wantMarkedLines checks that the lines whose comment is a mark have code, and whether they ran.
func wantMarkedLines(t *testing.T, dir string, f coverage.FileReport, marks map[string]bool) {
	t.Helper()
	lines := coveredLines(f)
	for i, text := range strings.Split(testenv.Read(t, filepath.Join(dir, f.Path)), "\n") {
		for mark, want := range marks {
			if ran, hasCode := lines[i+1]; strings.Contains(text, "/* "+mark+" */") && (!hasCode || ran != want) {
				t.Errorf("%s:%d: has code: %v, ran: %v: %s", f.Path, i+1, hasCode, ran, text)
			}
		}
	}
}

// outcomesOn returns the object-code outcomes of the line that has a mark.
func outcomesOn(t *testing.T, dir string, f coverage.FileReport, mark string) coverage.Tally {
	t.Helper()
	before, _, _ := strings.Cut(testenv.Read(t, filepath.Join(dir, f.Path)), "/* "+mark+" */")
	only := f.Only(func(line uint32) bool { return int(line) == strings.Count(before, "\n")+1 })
	return coverage.NewReport([]coverage.FileReport{only}).ObjectBranches
}

// gcovOnHost returns what gcov says of a program that is built for the host.
func gcovOnHost(t *testing.T, dir, program string) coverage.FileReport {
	t.Helper()
	testenv.Write(t, dir, "host/main.c", "void program(void);\nvoid print(const char *text) {}\nint main(void) { program(); }\n")
	testenv.Run(t, dir, "sh", "-ec", `gcc -O0 --coverage -c "$0.c" -o "host/$0.o"; gcc host/main.c "host/$0.o" -lgcov -o host/run; host/run`, program)
	testenv.Run(t, dir, "lcov", "--quiet", "--capture", "--directory", "host", "--output-file", "host.info")
	return coverageOfFile(t, readCoverage(t, dir, "host.info"), program+".c")
}

// wantAgreementWithGcov allows only the differences that docs/coverage.md explains.
func wantAgreementWithGcov(t *testing.T, dir string, host, target coverage.FileReport) {
	t.Helper()
	onHost, onTarget := coveredLines(host), coveredLines(target)
	source := strings.Split(testenv.Read(t, filepath.Join(dir, host.Path)), "\n")
	for i, text := range source {
		ranOnHost, hostHas := onHost[i+1]
		ranOnTarget, targetHas := onTarget[i+1]
		text = strings.TrimSpace(text)
		switch {
		case hostHas == targetHas && ranOnHost == ranOnTarget:
		case !hostHas && (text == "{" || text == "}"): // a function's prologue and epilogue
		case !targetHas && (strings.HasPrefix(text, "case ") || text == "default:"): // labels have no instructions
		case !targetHas && strings.HasSuffix(text, ")") && source[i+1] == "{": // gcov counts an entry on the function's name
		default:
			t.Errorf("%s:%d: gcov has it: %v, ran: %v; the target has it: %v, ran: %v: %s", host.Path, i+1, hostHas, ranOnHost, targetHas, ranOnTarget, text)
		}
	}
}

func TestTargetCoverageAgreesWithGcov(t *testing.T) {
	dir := coverageProject(t)
	host := gcovOnHost(t, dir, "logic")
	reports := map[coverageRig]*coverage.Report{}
	for _, rig := range []coverageRig{aarch64OnQEMU, riscvOnQEMU, thumbOnQEMU, thumbOnRenode, pi5OnRenode} {
		t.Run(rig.String(), func(t *testing.T) {
			reports[rig] = measureCoverage(t, dir, rig.build(t, dir, "logic"), "done")
			f := coverageOfFile(t, reports[rig], "logic.c")
			wantAgreementWithGcov(t, dir, host, f)
			wantMarkedLines(t, dir, f, map[string]bool{"missed": false})
			got := []coverage.Tally{outcomesOn(t, dir, f, "one way"), outcomesOn(t, dir, f, "both ways"), f.Functions, f.Branches}
			if want := []coverage.Tally{{Hit: 1, Total: 2}, {Hit: 2, Total: 2}, {Hit: 6, Total: 7}, {}}; !slices.Equal(got, want) {
				t.Errorf("one way, both ways, functions and source branches are %v, want %v", got, want)
			}
		})
	}
	if qemu, renode := reports[thumbOnQEMU], reports[thumbOnRenode]; qemu != nil && renode != nil {
		if diff := cmp.Diff(qemu, renode); diff != "" {
			t.Errorf("the backends differ on one image:\n%s", diff)
		}
	}

	volnVP(t, dir, "coverage", "host.info", "out/target.info", "--lcov", "all.info").want(0, "logic.c:7: line never ran: return low;", "object-code branch at 0x")
	summary := testenv.Run(t, dir, "genhtml", "--branch-coverage", "--output-directory", "html", "all.info")
	all := readCoverage(t, dir, "all.info")
	for _, want := range []string{fmt.Sprintf("(%d of %d lines)", all.Lines.Hit, all.Lines.Total), fmt.Sprintf("(%d of %d branches)", all.ObjectBranches.Hit, all.ObjectBranches.Total)} {
		if !strings.Contains(summary, want) {
			t.Errorf("genhtml does not say %s:\n%s", want, summary)
		}
	}
}

func TestTargetCoverageStopsAtAFault(t *testing.T) {
	dir := coverageProject(t)
	check := func(t *testing.T, report *coverage.Report) {
		t.Helper()
		wantMarkedLines(t, dir, coverageOfFile(t, report, "fault.c"), map[string]bool{"before": true, "missed": false})
	}
	for _, rig := range []coverageRig{aarch64OnQEMU, riscvOnQEMU, thumbOnQEMU, thumbOnRenode, pi5OnRenode} {
		t.Run(rig.String(), func(t *testing.T) { check(t, measureCoverage(t, dir, rig.build(t, dir, "fault"), "trapped")) })
	}
	for _, rig := range []coverageRig{aarch64OnQEMU, riscvOnQEMU} {
		t.Run(rig.String()+"-chained", func(t *testing.T) { check(t, measureCoverage(t, dir, rig.build(t, dir, "fault", warmUp), "trapped")) })
	}
	t.Run("thumb-qemu-chained", func(t *testing.T) {
		// QEMU does not say where a Cortex-M faulted, so the report owns up to what it lacks.
		report := measureCoverage(t, dir, thumbOnQEMU.build(t, dir, "fault", warmUp), "trapped")
		wantMarkedLines(t, dir, coverageOfFile(t, report, "fault.c"), map[string]bool{"missed": false})
		volnVP(t, dir, "test", "run.scenario", "--coverage", "again.info").want(0, "fault.c:7", "--coverage-exact")
		check(t, measureCoverage(t, dir, thumbOnQEMU.build(t, dir, "fault", "EXTRA=-DWARM_UP=80000"), "trapped", "--coverage-exact"))
	})
}

// tangledProgram returns C with branches of every length, over many pages.
func tangledProgram(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	var statements func(function, depth int)
	statements = func(function, depth int) {
		for range 1 + random.IntN(3) {
			condition := func() string { return fmt.Sprintf("x %% %d < %d", 3+random.IntN(40), 1+random.IntN(12)) }
			switch kind := random.IntN(6); {
			case depth < 3 && kind < 3:
				fmt.Fprintf(&text, "if (%s %s %s) {\n", condition(), []string{"&&", "||"}[random.IntN(2)], condition())
				statements(function, depth+1)
				text.WriteString("} else {\n")
				statements(function, depth+1)
				text.WriteString("}\n")
			case kind == 3 && function > 0:
				fmt.Fprintf(&text, "x ^= f%d(x);\n", random.IntN(min(function, 3)))
			default:
				fmt.Fprintf(&text, "x = x * %d + %d;\n", 1+2*random.IntN(5000), random.IntN(100))
			}
		}
	}
	const functions = 12
	text.WriteString("#include \"board.h\"\n")
	for function := range functions {
		fmt.Fprintf(&text, "static unsigned f%d(unsigned x)\n{\n", function)
		statements(function, 0)
		text.WriteString("return x;\n}\n")
	}
	text.WriteString("void program(void)\n{\nvolatile unsigned x = 1;\nfor (int i = 0; i < 6; i++) {\n")
	for function := range functions {
		fmt.Fprintf(&text, "x = f%d(x) >> 3;\n", function)
	}
	return text.String() + "}\n}\n"
}

func TestTargetCoverageOfTangledCode(t *testing.T) {
	checkTangledCode(t, 1, aarch64OnQEMU, thumbOnQEMU)
}

func TestSoakTargetCoverageOfTangledCode(t *testing.T) {
	testenv.Soak(t)
	checkTangledCode(t, 1, riscvOnQEMU) // Stepping through OpenSBI takes a while.
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkTangledCode(t, 2+seed, aarch64OnQEMU, thumbOnQEMU) })
	}
}

// checkTangledCode compares each fast way of collecting with gcov, and with QEMU stepped throughout.
func checkTangledCode(t *testing.T, seed uint64, rigs ...coverageRig) {
	dir := coverageProject(t)
	testenv.Write(t, dir, "tangle.c", tangledProgram(seed))
	host := gcovOnHost(t, dir, "tangle")
	measure := func(t *testing.T, settings string, flags ...string) coverage.FileReport {
		t.Helper()
		return coverageOfFile(t, measureCoverage(t, dir, settings, "done", flags...), "tangle.c")
	}
	for _, rig := range rigs {
		t.Run(rig.String(), func(t *testing.T) {
			exact := measure(t, rig.build(t, dir, "tangle"), "--coverage-exact")
			wantAgreementWithGcov(t, dir, host, exact)
			chained := measure(t, rig.build(t, dir, "tangle", warmUp+" -DTICK=20000"))
			if diff := cmp.Diff(exact.LineCounts, chained.LineCounts); diff != "" {
				t.Errorf("chaining changes the lines:\n%s", diff)
			}
			for i, point := range chained.Points {
				if point.Count > exact.Points[i].Count {
					t.Errorf("chaining invents %+v", point)
				}
			}
			t.Logf("object-code branches: %v stepped, %v chained", exact.ObjectBranches, chained.ObjectBranches)
			if chained.ObjectBranches.Hit < exact.ObjectBranches.Hit*9/10 {
				t.Error("chaining overlooks far more outcomes than cross a page")
			}
		})
	}
	t.Run("optimised, with interrupts", func(t *testing.T) {
		exact := measure(t, thumbOnQEMU.build(t, dir, "tangle", "OPT=-O2", "EXTRA=-DTICK=0"), "--coverage-exact")
		renode := measure(t, thumbOnRenode.build(t, dir, "tangle", "OPT=-O2", "EXTRA=-DTICK=300"))
		if diff := cmp.Diff(exact, renode, cmp.Comparer(func(a, b coverage.Point) bool { return a.Span == b.Span && a.Name == b.Name })); diff != "" {
			t.Errorf("the backends differ:\n%s", diff)
		}
	})
}

func TestTargetCoverageOfLibgcc(t *testing.T) {
	dir := coverageProject(t)
	qemu := measureCoverage(t, dir, thumbOnQEMU.build(t, dir, "arithmetic"), "done", "--coverage-exact")
	renode := measureCoverage(t, dir, thumbOnRenode.build(t, dir, "arithmetic"), "done")
	if diff := cmp.Diff(qemu, renode); diff != "" {
		t.Errorf("the backends differ:\n%s", diff)
	}
	if t.Log(qemu.Figures); qemu.Lines.Hit < 300 || qemu.IsComplete() {
		t.Error("libgcc was not measured; does this one have debug information?")
	}
}

func TestTargetCoverageAcrossAReset(t *testing.T) {
	dir := coverageProject(t)
	for _, rig := range []coverageRig{thumbOnQEMU, thumbOnRenode} {
		steps := "deterministic on\nexpect \"ready\"\nwrite \"a\"\nexpect \"done\"\nreset\nexpect \"ready\"\nwrite \"b\"\n"
		report := measureCoverage(t, dir, rig.build(t, dir, "keys", "EXTRA=-DTICK=100000")+steps, "done")
		if f := coverageOfFile(t, report, "keys.c"); !f.IsComplete() {
			t.Errorf("%v: got %v", rig, f.Figures)
		}
	}
}

// An interrupt kills Renode as the watchdog does, and needs no guess at how long a boot takes.
func TestTargetCoverageOutlivesRenode(t *testing.T) {
	dir := coverageProject(t)
	testenv.Write(t, dir, "run.scenario", thumbOnRenode.build(t, dir, "keys")+"expect \"never\"\n")
	run := command(t, dir, "test", "--artifacts", "runs", "--coverage", "a.info")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if logs, _ := filepath.Glob(filepath.Join(dir, "runs", "*", result.ConsoleLog)); len(logs) > 0 && strings.Contains(testenv.Read(t, logs[0]), "ready") {
			break
		}
	}
	if err := run.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if run.Wait() == nil {
		t.Error("an interrupted run passed")
	}
	wantMarkedLines(t, dir, coverageOfFile(t, readCoverage(t, dir, "a.info"), "keys.c"), map[string]bool{"boot": true, "key a": false})
}

func TestTargetCoverageOfASharedBoot(t *testing.T) {
	for _, rig := range []coverageRig{aarch64OnQEMU, thumbOnRenode} {
		t.Run(rig.String(), func(t *testing.T) {
			dir := coverageProject(t)
			testenv.Write(t, dir, "boot.scenario", rig.build(t, dir, "keys")+"expect \"ready\"\n")
			testenv.Write(t, dir, "a.scenario", "from boot.scenario\nwrite \"a\"\nexpect \"first\"\n")
			testenv.Write(t, dir, "b.scenario", "from boot.scenario\nwrite \"b\"\nexpect \"second\"\n")

			run := volnVP(t, dir, "test", "a.scenario", "b.scenario", "--jobs=1", "--keep-checkpoints", "--coverage", "both.info").want(0)
			both := readCoverage(t, dir, "both.info")
			wantMarkedLines(t, dir, coverageOfFile(t, both, "keys.c"), map[string]bool{"boot": true, "key a": true, "key b": true})
			if got := run.result(); got.Scenarios[0].Restored == nil || got.Coverage.Lines != result.Tally(both.Lines) {
				t.Errorf("restored from %v, with figures %v", got.Scenarios[0].Restored, got.Coverage)
			}
			if run.file(result.CoverageFile) != testenv.Read(t, filepath.Join(dir, "both.info")) || !strings.Contains(run.file(result.CoveragePage), "read_key()") {
				t.Error("the run directory lacks the coverage")
			}

			volnVP(t, dir, "test", "a.scenario", "--keep-checkpoints", "--coverage", "a.info").want(0)
			wantMarkedLines(t, dir, coverageOfFile(t, readCoverage(t, dir, "a.info"), "keys.c"), map[string]bool{"boot": true, "key a": true, "key b": false})
		})
	}
}

func TestTargetCoverageRefusals(t *testing.T) {
	dir := coverageProject(t)
	scenario := aarch64OnQEMU.build(t, dir, "logic") + "expect \"done\"\n"
	testenv.Write(t, dir, "run.scenario", scenario)

	volnVP(t, dir, "test", "--coverage", "run.scenario").want(2, "is not LCOV")
	volnVP(t, dir, "test", "--coverage-exact").want(2, "--coverage FILE")
	volnVP(t, dir, "test", "--coverage", "a.info", "--", "-d", "int").want(2, "cannot go with -d")
	volnVP(t, dir, "test", "--coverage", "a.info", "--", "-smp", "2").want(2, "one CPU")
	volnVP(t, dir, "test", "--coverage", "a.info", "--", "-no-such-option").want(1, "-no-such-option")

	testenv.Run(t, dir, "aarch64-linux-gnu-objcopy", "-O", "binary", "logic-aarch64.elf", "raw.bin")
	volnVP(t, dir, "test", "run.scenario", "--kernel", "raw.bin", "--coverage", "a.info").want(2, "raw.bin: not an ELF file")

	volnVP(t, dir, "test", "--coverage", "a.info").want(0)
	testenv.Run(t, dir, "aarch64-linux-gnu-strip", "--strip-debug", "logic-aarch64.elf")
	volnVP(t, dir, "test", "--coverage", "a.info").want(2, "run.scenario:3", "no debug information", "-g")
	volnVP(t, dir, "coverage", "a.info").want(1, "nothing was measured") // The earlier run's figures are gone.
}
