package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/judge/judgetest"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// flightCargo is the real Cargo, except that it stands in for Miri and Kani.
const flightCargo = `#!/bin/sh
case $* in
"+nightly miri --version") echo 'miri 0.1.0' ;;
"+nightly miri test"*) echo 'running 1 test
test rejects_a_nan_intermediate ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out' ;;
"kani "*) echo '%s' ;;
*) exec '%s/cargo' "$@" ;;
esac
`

// flightCore copies the example, and returns its directory and a PATH with its tools.
func flightCore(t *testing.T) (dir, path string) {
	t.Helper()
	testenv.Tool(t, "arm-none-eabi-gcc")
	testenv.Tool(t, "qemu-system-arm")
	rust, cbmc := testenv.Cached(t, "tools/rust/bin"), testenv.Cached(t, "tools/cbmc/bin")
	proved := judgetest.KaniLog("proofs::throttles_stay_in_range",
		judgetest.Check{Class: "assertion", Status: "SUCCESS", Description: "in range"},
		judgetest.Check{Class: "cover", Status: "SATISFIED", Description: "a motor saturates"})
	standIns := filepath.Dir(testenv.Write(t, t.TempDir(), "cargo", fmt.Sprintf(flightCargo, proved, rust)))

	dir = t.TempDir()
	example := filepath.Join(testenv.Root(), "examples", "flight-core")
	for name := range strings.SplitSeq(strings.TrimSuffix(testenv.Run(t, example, "git", "ls-files", "-zco", "--exclude-standard"), "\x00"), "\x00") {
		testenv.Write(t, dir, name, testenv.Read(t, filepath.Join(example, name)))
	}
	testenv.Run(t, dir, "git", "init", "--quiet")
	return dir, "PATH=" + strings.Join([]string{standIns, rust, cbmc, os.Getenv("PATH")}, string(os.PathListSeparator))
}

func flightReceipt(t *testing.T, run invocation) (receipt result.Receipt, failed []string) {
	t.Helper()
	if err := json.Unmarshal([]byte(run.file("receipt.json")), &receipt); err != nil {
		t.Fatal(err)
	}
	for _, g := range receipt.Gates {
		if g.Outcome == result.Fail {
			failed = append(failed, g.Name)
		}
	}
	return receipt, failed
}

// One copy serves every fault in turn, so that Cargo builds little each time.
func TestFlightCore(t *testing.T) {
	t.Parallel()
	dir, path := flightCore(t)

	run := volnVP(t, dir, path, "verify").want(0, "passed with a qualification")
	volnVP(t, dir, "receipt", "check", run.artifacts()).want(0)
	receipt, _ := flightReceipt(t, run)
	if proof := receipt.Gate("proof"); len(proof.Qualifications) != 1 || proof.Cases[0].RawVerdict != "Failure" {
		t.Errorf("the proof is recorded as %+v", proof)
	}
	if slices.Contains(receipt.Selection.Gates, "miri") || slices.Contains(receipt.Selection.Gates, "kani") {
		t.Errorf("the default profile needs a stand-in: %q", receipt.Selection.Gates)
	}

	for _, fault := range []struct{ kind, gate, file, old, new, cause string }{
		{"command", "format", "core/src/lib.rs", "pub mod pid;", "pub  mod pid;", "src/lib.rs"},
		{"tests", "host", "core/src/mixer.rs", "[-1.0, 1.0, 1.0]", "[1.0, 1.0, 1.0]", "rolling_right_speeds_up_the_left_motors"},
		{"compile-fail", "frames", "core/src/frame.rs", "#[derive(Clone, Copy, Debug, PartialEq)]\npub enum World {}", "pub type World = Body;", "add_frames.rs builds, and must not"},
		{"miri", "miri", "verification.toml", "-Zmiri-strict-provenance", "-Zmiri-ignore-leaks", "-Zmiri-ignore-leaks, from flags"},
		{"kani", "kani", "Cargo.toml", "[workspace]", "[workspace.metadata.kani.flags]\nunwinding-checks = false\n[workspace]", "--no-unwinding-checks, from Cargo.toml"},
		{"cbmc", "proof", "firmware/pid.c", "*output = clamp(demand);", "*output = demand;", `"the output is in range"`},
		{"image", "image", "firmware/flash.c", "IN_RAM static void", "__attribute__((noinline)) static void", "flash_erase -> flash_wait lies in flash"},
		{"scenarios", "flight", "firmware/main.c", ".i = 0.1f", ".i = 0.0f", "== 500"},
		{"coverage", "coverage", "core/src/pid.rs", "impl Pid {\n", "impl Pid {\n    pub fn reset(&mut self) {\n        self.integral = 0.0;\n    }\n\n", "core/src/pid.rs"},
	} {
		t.Run(fault.kind, func(t *testing.T) {
			original := testenv.Read(t, filepath.Join(dir, fault.file))
			if !strings.Contains(original, fault.old) {
				t.Fatalf("%s no longer has %q", fault.file, fault.old)
			}
			testenv.Write(t, dir, fault.file, strings.Replace(original, fault.old, fault.new, 1))
			defer testenv.Write(t, dir, fault.file, original)

			receipt, failed := flightReceipt(t, volnVP(t, dir, path, "verify", "all").want(1, fault.cause))
			if !slices.Equal(failed, []string{fault.gate}) || len(receipt.Problems) > 0 {
				t.Fatalf("gates %q failed, with the problems %q; want only %s", failed, receipt.Problems, fault.gate)
			}
			if g := receipt.Gate(fault.gate); g.Kind != fault.kind || !strings.Contains(g.Reason, fault.cause) {
				t.Errorf("the %s gate failed with: %s\nwant: %s", g.Kind, g.Reason, fault.cause)
			}
		})
	}
}
