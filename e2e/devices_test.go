package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// goDeviceProject returns a copy of examples/go-device with its firmware built, and with the
// device's program replaced.
func goDeviceProject(t *testing.T, program ...string) string {
	t.Helper()
	renodeInstall(t)
	testenv.Tool(t, "arm-none-eabi-gcc")
	dir := t.TempDir()
	testenv.Copy(t, dir, filepath.Join(testenv.Root(), "examples", "go-device"))
	testenv.Run(t, dir, "make", "-B")
	if len(program) > 0 {
		const file = "boards/crc-demo/board.toml"
		line := strings.ReplaceAll(fmt.Sprintf("%q", program), `" "`, `", "`)
		testenv.Write(t, dir, file, strings.Replace(testenv.Read(t, filepath.Join(dir, file)), `["go", "run", "../../crc"]`, line, 1))
	}
	return dir
}

func TestAGoDeviceInTheUsersOwnModule(t *testing.T) {
	dir := goDeviceProject(t)
	testenv.Write(t, dir, "go.mod", fmt.Sprintf(
		"module example.com/crc\n\ngo 1.26.8\n\nrequire github.com/voln-vp/voln-vp v0.0.0\n\nreplace github.com/voln-vp/voln-vp => %q\n", testenv.Root()))
	volnVP(t, dir, "board", "check", "crc-demo").want(0)

	testenv.Write(t, dir, "later.scenario", "from crc.scenario\ncheck mem32[0x40001010] == 0xcbf43926\n")
	test := []string{"GOFLAGS=-mod=mod", "GOPROXY=off", "test", "--keep-checkpoints", "later.scenario"}
	before := deviceHash(t, volnVP(t, dir, test...).want(0, "PASS: ", "restored from crc"))

	// No checkpoint of the earlier device may hide a bug in the present one.
	source := testenv.Read(t, filepath.Join(dir, "crc/main.go"))
	testenv.Write(t, dir, "crc/main.go", strings.Replace(source, "ChecksumIEEE(data)", "ChecksumIEEE(data[1:])", 1))
	if deviceHash(t, volnVP(t, dir, append(test, "crc.scenario")...).want(1, `expect "crc cbf43926"`)) == before {
		t.Error("the evidence does not tell the two devices apart")
	}
}

// The firmware enables the interrupt just before it sleeps, which must not put the handler to sleep.
func TestAGoDeviceCanInterruptFromPowerOn(t *testing.T) {
	eager := filepath.Join(t.TempDir(), "eager")
	testenv.Run(t, ".", "go", "build", "-buildvcs=false", "-o", eager, "./testdata/devices/eager")
	dir := goDeviceProject(t, eager)
	const interrupted = "expect \"crc 0000002a\" within 1ms\n"
	firmware := testenv.Read(t, filepath.Join(dir, "firmware.c"))
	for _, sleep := range []string{"wfi", "wfe"} {
		testenv.Write(t, dir, "firmware.c", strings.Replace(firmware, "wfi", sleep, 1))
		testenv.Write(t, dir, sleep+"/eager.scenario", "board crc-demo\nkernel firmware.elf\n"+interrupted+"reset\n"+interrupted)
		testenv.Run(t, dir, "make", "OUT="+sleep)
	}
	volnVP(t, dir, "test", "wfi", "wfe", "--jobs", "1").want(0, "2 passed")
}

func deviceHash(t *testing.T, test invocation) string {
	t.Helper()
	for _, s := range test.result().Scenarios {
		for _, input := range s.Inputs {
			if input.Role == "device" {
				return input.SHA256
			}
		}
	}
	t.Fatal("the device's program is not among the inputs")
	return ""
}

func TestABrokenGoDeviceIsNamedAndLeavesNoProcess(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "broken")
	testenv.Run(t, ".", "go", "build", "-buildvcs=false", "-o", broken, "./testdata/devices/broken")
	for failure, want := range map[string]string{
		"panic": "the model of crc panicked: a seeded bug",
		"hang":  "the model of crc hung",
		"exit":  "the model of crc stopped answering",
	} {
		t.Run(failure, func(t *testing.T) {
			test := volnVP(t, goDeviceProject(t, broken, failure), "test", "crc.scenario").want(1, "FAIL: ", want)
			if run := test.result(); !run.Completed || !strings.Contains(run.Reason, want) {
				t.Errorf("completed %v, with reason %q", run.Completed, run.Reason)
			}
			var pid int
			_, logged, _ := strings.Cut(test.file("renode.log"), "broken is process ")
			if _, err := fmt.Sscan(logged, &pid); err != nil || syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d is still there, or its output is not in the log: %v", pid, err)
			}
		})
	}
}
