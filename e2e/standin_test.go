package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// standIn is a project whose QEMU is a shell script.
type standIn struct {
	t   *testing.T
	dir string
}

// newStandIn makes a QEMU that runs script. In it, `note` keeps a process id
// for wantNoProcessLeft, `stay` idles, and `qmp EVENT REASON` sends an event.
func newStandIn(t *testing.T, script string) standIn {
	s := standIn{t, t.TempDir()}
	testenv.Write(t, s.dir, "kernel.bin", "any raw image")
	testenv.Write(t, s.dir, "bin/qemu-system-aarch64", `#!/bin/sh
note() { echo "$1" >>pids; }
stay() { exec sleep 600; }
qmp() { echo "{\"event\": \"$1\", \"data\": {\"reason\": \"$2\"}}" >&3; }
note $$
if [ "$1" = --version ]; then eval "${VERSION:-echo stand-in 1.0}"; exit; fi
qmp RESUME
`+script+"\n")
	return s
}

func (s standIn) args(args ...string) []string {
	return append([]string{"PATH=" + filepath.Join(s.dir, "bin") + ":" + os.Getenv("PATH")}, args...)
}

// test runs steps as a scenario, with variables before and flags after "test" in args.
func (s standIn) test(steps string, args ...string) invocation {
	s.t.Helper()
	testenv.Write(s.t, s.dir, "a.scenario", "board virt\nkernel kernel.bin\n"+steps+"\n")
	if len(args) == 0 {
		args = []string{"test"}
	}
	run := volnVP(s.t, s.dir, s.args(args...)...)
	s.wantNoProcessLeft(0)
	return run
}

func (s standIn) pids() []string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "pids"))
	return strings.Fields(string(text))
}

func (s standIn) wantNoProcessLeft(patience time.Duration) {
	s.t.Helper()
	for _, pid := range s.pids() {
		// A killed process may take a moment to die, and an orphan longer to be reaped.
		gone := eventually(patience+2*time.Second, func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
		if !gone {
			s.t.Errorf("process %s is left", pid)
		}
	}
}

func TestStandInVerdicts(t *testing.T) {
	t.Parallel()
	const ready = `expect "ready"`
	for name, test := range map[string]struct {
		script, steps string
		code          int
		cause         result.Cause
		says          string
	}{
		"marker":                    {"echo ready; stay", ready, 0, "", "PASS: a "},
		"marker, then a clean exit": {"echo ready", ready, 0, "", "PASS: a "},
		"exit 0 with no marker":     {"echo booting", ready, 1, result.UnexpectedExit, "| booting"},
		"silent board":              {"stay", "timeout 300ms\n" + ready, 124, result.Watchdog, `a.scenario:4: expect "ready": the host watchdog`},
		"missed deadline":           {"echo boot; stay", ready + " within 50ms", 1, result.Missed, "not seen within 50ms"},
		"banner hides no pattern":   {"echo ALL PASSED", "expect \"ALL PASSED\"\n" + ready, 1, result.UnexpectedExit, "a.scenario:4"},
		"marker on stderr":          {"echo ready >&2; echo x", ready, 1, result.UnexpectedExit, "too early"},
		"marker split across reads": {`printf 'gr\303'; sleep .05; printf '\274\033['; sleep .05; printf '1m\rn\377'; stay`, `expect "grün"`, 0, "", "PASS"},
		"number split across reads": {`printf 'n=1'; sleep .01; echo 2; stay`, "expect /n=(?P<n>\\d+)\\n/\ncheck ${n} == 12", 0, "", "PASS"},
		"panic with the marker":     {`printf 'ready\nKernel panic - not syncing: x\n'; stay`, ready, 1, result.GuestFault, "after the last step: Linux panic"},
		"panic just after it":       {"echo ready; sleep .05; echo V04_PANIC; stay", "settle 1m\n" + ready, 1, result.GuestFault, "V04_PANIC"},
		"panic before it":           {"echo BOOT_FATAL; echo ready; stay", ready, 1, result.GuestFault, "BOOT_FATAL"},
		"panic, then a crash":       {"echo BOOT_FATAL; exit 9", ready, 1, result.GuestFault, "BOOT_FATAL"},
		"panic=-1":                  {"echo 'Kernel command line: panic=-1'; echo ready; stay", ready, 0, "", "PASS"},
		"echo of the sent text":     {`echo '> '; exec tr '\r' '\n'`, "expect \"> \"\nsend \"say ready\"\n" + ready + " within 300ms", 1, result.Missed, "not seen"},
		"echo off":                  {"exec cat", "echo off\nsend \"ready\"\n" + ready, 0, "", "PASS"},
		"reset":                     {"echo ready; qmp SHUTDOWN guest-reset; stay", "settle 1m\n" + ready, 1, result.UnexpectedReset, "expect reset"},
		"emulator's failure":        {"echo 'qemu: no such device' >&2; exit 7", ready, 7, result.EmulatorFailed, "no such device"},
		"failure after the marker":  {"echo ready; exit 7", "settle 1m\n" + ready, 7, result.EmulatorFailed, "at fault: the emulator"},
		"failure is no guest exit":  {"echo 'qemu: fatal' >&2; exit 1", "semihosting on\nexpect exit 1", 1, result.EmulatorFailed, "qemu: fatal"},
		"killed emulator":           {"echo x; kill -SEGV $$", ready, 139, result.EmulatorFailed, "signal 11"},
		"terminated emulator":       {"echo x; echo 'qemu: terminating on signal 15' >&2", "expect exit 0", 143, result.EmulatorFailed, "signal 15"},
		"ignores TERM":              {"trap '' TERM; echo ready; while :; do sleep 1; done", ready, 0, "", "PASS"},
		"helper holds stdout":       {"sleep 600 & note $!; echo boot", ready, 1, result.UnexpectedExit, "too early"},
		"helper leaves the group":   {"setsid sleep 600 & note $!; sleep .05; echo ready; stay", ready, 0, "", "PASS"},
		"flood":                     {"exec yes 0123456789012345678901234567890123456789", ready, 1, result.ConsoleFlood, "limit of 256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := newStandIn(t, test.script).test(test.steps).want(test.code, test.says)
			if got := run.result(); !got.Completed || got.ExitCode != test.code || got.Scenarios[0].Cause != test.cause {
				t.Errorf("the result has completed %v, code %d and cause %q", got.Completed, got.ExitCode, got.Scenarios[0].Cause)
			}
			if log, err := os.Stat(filepath.Join(run.artifacts(), "uart.log")); err != nil || log.Size() > 256<<20 {
				t.Errorf("uart.log: %v, %v", log, err)
			}
		})
	}
}

func TestVersionQuery(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, "echo ready; stay")
	s.test(`expect "ready"`, "VERSION=echo broken >&2; exit 5", "test").want(5, "FAIL: ", "--version", "broken")
	s.test(`expect "ready"`, "VERSION=true", "test").want(1, "printed no version")
	s.test(`expect "ready"`, "VERSION=trap '' TERM; sleep 600", "test", "--timeout", "500ms").want(124, "FAIL: ", "version")
	volnVP(t, s.dir, "PATH="+t.TempDir(), "test").want(3, "FAIL: ", "apt-get install qemu-system-arm")
}

func TestOnlyThisRunCounts(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, `echo "${SAYS:-nothing}"`)
	first := s.test(`expect "ready"`, "SAYS=ready", "test", "--artifacts", "out").want(0)
	testenv.Write(t, s.dir, "out/uart.log", "ready\n")
	second := s.test(`expect "ready"`, "test", "--artifacts", "out").want(1, "FAIL: ")
	if first.artifacts() == second.artifacts() || first.file("uart.log") != "ready\n" {
		t.Error("the second run touched the first one's evidence")
	}
}

func TestMarkersFromTheEnvironment(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, `echo "$SAYS"; echo "$*" >args`)
	try := func(args ...string) invocation {
		return volnVP(t, s.dir, s.args(append(args, "--board", "virt")...)...)
	}
	try("SAYS=mine", "VOLN_VP_BOOT_MARKER=mine", "run", "--kernel", "kernel.bin").want(0, "mine\n", "PASS: ")
	try("SAYS=mine", "VOLN_VP_BOOT_MARKER=mine", "test", "--kernel", "kernel.bin").want(2, "nothing to check")
	try("SAYS=mine", "VOLN_VP_BOOT_MARKER=mine", "AXIOMOS_KERNEL=kernel.bin", "test").want(1, "=== axiomos eBPF init ===")
	try("SAYS==== axiomos eBPF init ===", "AXIOMOS_KERNEL=kernel.bin", "AXIOMOS_DISK_IMAGE=kernel.bin", "test").want(0)
	if args := testenv.Read(t, filepath.Join(s.dir, "args")); !strings.Contains(args, "virtio-blk-device") {
		t.Errorf("QEMU got no disk: %s", args)
	}

	if err := os.Symlink("qemu-system-aarch64", filepath.Join(s.dir, "bin", "qemu-system-riscv64")); err != nil {
		t.Fatal(err)
	}
	riscv := []string{"VOLN_VP_ARCH=riscv64", "AXIOMOS_KERNEL=kernel.bin", "test"}
	try(append([]string{"SAYS=axiomos RISC-V demo"}, riscv...)...).want(1)
	try(append([]string{"SAYS=Kernel booted via OpenSBI firmware\naxiomos RISC-V demo"}, riscv...)...).want(0)
}

func TestTheHashIsOfWhatBooted(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, `echo rebuilt >kernel.bin; while [ "$1" != -kernel ]; do shift; done; cat "$2"`)
	run := s.test(`expect "any raw image"`).want(0)
	if got, want := run.result().Scenarios[0].Inputs[0].SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte("any raw image"))); got != want {
		t.Errorf("the hash is %s, want %s", got, want)
	}
}

func TestSignalsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		s := newStandIn(t, "trap '' TERM INT; sleep 600 & note $!; setsid sleep 600 & note $!; sleep .05; touch started; wait")
		cmd := command(t, s.dir, s.args("test", "--board", "virt", "--kernel", "kernel.bin", "--expect", "never", "--repeat", "2", "-j1", "--junit", "junit.xml")...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		eventually(time.Minute, func() bool { return len(s.pids()) == 4 && exists(filepath.Join(s.dir, "started")) })
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		s.wantNoProcessLeft(10 * time.Second)

		var run result.Run
		files, _ := filepath.Glob(filepath.Join(s.dir, ".voln-vp", "*", result.RunFile))
		if err := json.Unmarshal([]byte(testenv.Read(t, files[0])), &run); err != nil {
			t.Fatal(err)
		}
		if run.Outcome != result.Fail || run.Completed == (signal == syscall.SIGKILL) || run.Scenarios[1].Outcome != result.NotRun {
			t.Errorf("after %v the result is %+v", signal, run)
		}
		if code := cmd.ProcessState.ExitCode(); signal != syscall.SIGKILL && (code != 128+int(signal) || run.ExitCode != code) {
			t.Errorf("after %v the exit code is %d, and the result's %d", signal, code, run.ExitCode)
		}
		if junit := testenv.Read(t, filepath.Join(s.dir, "junit.xml")); strings.Contains(junit, `failures="0" errors="0"`) {
			t.Errorf("after %v JUnit is green:\n%s", signal, junit)
		}
	}
}

// A limit on file size fails writes as a full disk does, and needs no privilege.
func TestAFullDiskNeverPasses(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, "seq 3000; echo ready; stay")
	passed := false
	for blocks := 0; !passed; blocks = 2*blocks + 1 {
		cmd := command(t, s.dir, s.args("test", "--board", "virt", "--kernel", "kernel.bin", "--expect", "ready", "--settle", "0", "--artifacts", strconv.Itoa(blocks))...)
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' XFSZ; ulimit -f "$0"; exec "$@"`, strconv.Itoa(blocks)}, cmd.Args...)
		out, err := cmd.CombinedOutput()
		run := invocation{t: t, stdout: string(out)}
		if passed = err == nil; passed != strings.Contains(run.stdout, "PASS") || passed && blocks < 16 || blocks > 1<<20 {
			t.Fatalf("with room for %d blocks: %v\n%s", blocks, err, out)
		}
		if passed && (run.result().Outcome != result.Pass || !strings.HasSuffix(run.file("uart.log"), "ready\n")) {
			t.Fatal("the pass has no evidence")
		}
	}
}

func TestReportsAgreeAndHoldOnlyText(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, `printf '<b>&\033\001\377]]>\033]0;title\007\n'; stay`)
	testenv.Write(t, s.dir, "b.scenario", "board virt\nkernel kernel.bin\nexpect \"<b>\"\n")
	run := s.test("timeout 300ms\nexpect \"never\"\nexpect \"later\"", "test", "--fail-fast", "-j1", "--junit", "out/junit.xml")
	run.want(124, "FAIL: a ", "NOT RUN: b ", "0 passed, 1 failed, 1 not run")
	if strings.ContainsAny(run.stdout, "\x1b\x01") {
		t.Errorf("the guest's control codes reached the terminal: %q", run.stdout)
	}
	var junit struct {
		Failures int `xml:"failures,attr"`
		Skipped  int `xml:"skipped,attr"`
	}
	if err := xml.Unmarshal([]byte(testenv.Read(t, filepath.Join(s.dir, "out/junit.xml"))), &junit); err != nil || junit.Failures != 1 || junit.Skipped != 1 {
		t.Errorf("JUnit has %+v, %v", junit, err)
	}
	if steps := run.result().Scenarios[0].Steps; steps[0].Outcome != result.Fail || steps[1].Outcome != result.NotRun {
		t.Errorf("the steps are %+v", steps)
	}

	s.test("expct", "test", "--junit", "out/junit.xml").want(2)
	if junit := testenv.Read(t, filepath.Join(s.dir, "out/junit.xml")); !strings.Contains(junit, "expct") {
		t.Errorf("a refused run left an older report:\n%s", junit)
	}
	s.test("", "test", "--junit", "out/junit.xml", "--timeout", "soon").want(4)
	if junit := testenv.Read(t, filepath.Join(s.dir, "out/junit.xml")); !strings.Contains(junit, "soon") {
		t.Errorf("a bad flag left an older report:\n%s", junit)
	}
}

func TestSecretsInFlagsStayOutOfEvidence(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, `echo "$*"`)
	args := s.args("API_TOKEN=hunter2", "test", "--board", "virt", "--kernel", "kernel.bin", "--append", "t=hunter2", "--expect", "t=hunter2")
	run := volnVP(t, s.dir, args...).want(0)
	dry := volnVP(t, s.dir, append(args, "--dry-run", "--", "hunter2")...).want(0)
	if all := dry.stdout + run.file(result.RunFile) + run.file("uart.log"); strings.Contains(all, "hunter2") {
		t.Error(all)
	}
}

func TestNohupKeepsARunAlive(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, "kill -HUP $PPID; sleep .2; echo ready")
	cmd := command(t, s.dir, s.args("test", "--board", "virt", "--kernel", "kernel.bin", "--expect", "ready")...)
	cmd.Path, cmd.Args = testenv.Tool(t, "nohup"), append([]string{"nohup"}, cmd.Args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestSecretsStayOutOfEvidence(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, `echo "$*" >&2; printf 'key hunter2'; sleep .02; printf 'hun\r\nter2 hunter2hunter2\n'; stay`)
	run := s.test("append key=${WIFI_PASSWORD}\nexpect /key (?P<k>\\w+)\\n/\ncheck ${k} == \"${WIFI_PASSWORD}\"", "WIFI_PASSWORD=hunter2hunter2", "test").want(1)
	files, _ := os.ReadDir(run.artifacts())
	all := run.stdout
	for _, file := range files {
		all += run.file(file.Name())
	}
	if strings.Contains(strings.NewReplacer("\r", "", "\n", "").Replace(all), "hunter2hunter2") || !strings.Contains(all, "${WIFI_PASSWORD}") {
		t.Errorf("the evidence:\n%s", all)
	}
}
