package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// signalsProject copies a directory of scenarios, and builds a directory's guests into the copy.
func signalsProject(t *testing.T, scenarios, guests string) string {
	t.Helper()
	renodeInstall(t)
	testenv.Tool(t, "aarch64-linux-gnu-gcc")
	dir := t.TempDir()
	testenv.Copy(t, dir, filepath.Join(testenv.Root(), scenarios))
	testenv.Run(t, filepath.Join(testenv.Root(), guests), "make", "--always-make", "OUT="+dir)
	return dir
}

// signalsEvidence returns, by scenario, all that must repeat: logs, waveform and steps.
func signalsEvidence(t *testing.T, run invocation) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	for _, s := range run.result().Scenarios {
		for _, name := range []string{"uart.log", "uart0.log", machine.WaveformFile} {
			content, _ := os.ReadFile(filepath.Join(run.artifacts(), s.Dir, name)) // Not every scenario has each.
			all[s.Name] = append(all[s.Name], string(content))
		}
		for _, step := range s.Steps {
			all[s.Name] = append(all[s.Name], fmt.Sprint(step.GuestTime, step.Text, step.Observed))
		}
	}
	return all
}

func TestEveryRP1BlockWorksAndRepeats(t *testing.T) {
	dir := signalsProject(t, "e2e/testdata/signals/blocks", "e2e/testdata/signals/guest")
	first := volnVP(t, dir, "test", "--strict", "--jobs", "1").want(0, "10 passed")
	evidence := signalsEvidence(t, first)

	again := volnVP(t, dir, "test", "--strict", "--jobs", "2").want(0, "10 passed")
	if diff := cmp.Diff(evidence, signalsEvidence(t, again)); diff != "" {
		t.Errorf("the second run differs:\n%s", diff)
	}

	// Alone, a scenario runs its `from` files itself rather than start from their checkpoints.
	for _, name := range []string{"replay-resumed", "uart-resumed"} {
		straight := volnVP(t, dir, "test", "--strict", name+".scenario").want(0)
		if straight.result().Scenarios[0].Restored != nil {
			t.Fatalf("%s was restored", name)
		}
		if diff := cmp.Diff(evidence[name], signalsEvidence(t, straight)[name]); diff != "" {
			t.Errorf("%s differs when it is not restored:\n%s", name, diff)
		}
	}

	scenarios := first.result().Scenarios
	resumed := scenarios[slices.IndexFunc(scenarios, func(s result.Scenario) bool { return s.Name == "replay-resumed" })]
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(testenv.Read(t, filepath.Join(dir, "logger.csv")))))
	isTrace := func(in result.InputFile) bool { return in.Role == "trace" && in.SHA256 == sum }
	if resumed.Restored == nil || !slices.ContainsFunc(resumed.Inputs, isTrace) {
		t.Errorf("restored from %v, with the inputs %v", resumed.Restored, resumed.Inputs)
	}
}

func TestControllerExample(t *testing.T) {
	dir := signalsProject(t, "examples/controller", "examples/controller")
	volnVP(t, dir, "test").want(0, "5 passed")

	bug := volnVP(t, dir, "test", "--kernel", "controller-bug.elf", "emergency-stop.scenario").
		want(1, "emergency-stop.scenario:22: expect gpio27 == 0 within 5us", "gpio27 stayed 1")
	steps := bug.result().Scenarios[0].Steps
	press, failed := steps[len(steps)-2], steps[len(steps)-1]
	if failed.Deadline != press.Signal.Start+5000 || failed.GuestTime != failed.Deadline {
		t.Errorf("pressed at %v, with a deadline of %v; failed at %v", press.Signal.Start, failed.Deadline, failed.GuestTime)
	}

	testenv.Run(t, dir, "vcd2fst", filepath.Join(bug.artifacts(), machine.WaveformFile), "signals.fst")
	dump := testenv.Run(t, dir, "fst2vcd", "signals.fst")
	for _, want := range []string{" gpio17 ", " gpio27 ", " imu.accel_x ", " pwm0.ch0.duty ", "r9.81 ", fmt.Sprintf("#%d\n", press.Signal.Start)} {
		if !strings.Contains(dump, want) {
			t.Errorf("GTKWave's reading of the waveform lacks %q", want)
		}
	}
}

func TestSignalScripts(t *testing.T) { scripts(t, "signals") }
