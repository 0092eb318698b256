package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// renodeProbe starts a scenario for testdata/renode/guest/probe.c.
const renodeProbe = "board virt-pi5\nkernel probe.elf\nsettle 1ms\n"

// renodeProject returns a directory with the named guests of testdata/renode, and a scenario for each entry.
func renodeProject(t *testing.T, scenarios map[string]string, guests ...string) string {
	t.Helper()
	renodeInstall(t)
	testenv.Tool(t, "aarch64-linux-gnu-gcc")
	dir := t.TempDir()
	args := []string{"-C", "testdata/renode/guest", "OUT=" + dir}
	for _, guest := range append(guests, "probe.elf") {
		args = append(args, filepath.Join(dir, guest))
	}
	testenv.Run(t, ".", "make", args...)
	for name, text := range scenarios {
		testenv.Write(t, dir, name+".scenario", text)
	}
	return dir
}

func renodeInstall(t *testing.T) renode.Install {
	t.Helper()
	install, err := renode.Find()
	if err != nil {
		testenv.Missing(t, "Renode")
	}
	return install
}

// renodeRecords returns a run's scenarios by name.
func renodeRecords(run result.Run) map[string]result.Scenario {
	records := map[string]result.Scenario{}
	for _, s := range run.Scenarios {
		records[s.Name] = s
	}
	return records
}

// renodeWant checks a scenario's cause, which is empty for a pass, and words of its reason.
func renodeWant(t *testing.T, s result.Scenario, cause result.Cause, words ...string) {
	t.Helper()
	if s.Cause != cause || (s.Outcome == result.Pass) != (cause == "") {
		t.Errorf("%s: %s with cause %q, want cause %q: %s", s.Name, s.Outcome, s.Cause, cause, s.Reason)
	}
	for _, word := range words {
		if !strings.Contains(s.Reason, word) {
			t.Errorf("%s: the reason lacks %q: %s", s.Name, word, s.Reason)
		}
	}
}

func TestRenodeRunsAndStopsTheGuestExactly(t *testing.T) {
	const ready = renodeProbe + "expect \"probe> \"\n"
	dir := renodeProject(t, map[string]string{
		"exact":    ready + "send \"x\"\nexpect \"!\"\ncheck mem32[stage] == 1\nexpect \"probe> \"\ncheck mem32[stage] == 2\n",
		"counted":  ready + "send \"p 100000 1000\"\nexpect \"read\"\ncheck instructions > 8192\ncheck instructions < 40000\n",
		"in-time":  ready + "send \"s 989680\"\nforbid \"awake\" for 10s\nexpect \"awake\" within 2ms\n",
		"too-late": ready + "send \"s 989680\"\nexpect \"awake\" within 9999ms\n",
		"reset":    ready + "send \"x\"\nexpect \"probe> \"\nreset\ncheck mem32[stage] == 0\nexpect \"probe> \"\nsend \"s 10\"\nexpect \"awake\"\n",
		"watchdog": ready + "send \"w 107d200024 5a000100\"\nsend \"w 107d20001c 5a000020\"\nexpect reset within 10ms\nexpect \"probe> \"\n",
		"abort":    ready + "send \"j 900000000\"\nexpect \"never\"\n",
		"unknown":  ready + "check mem32[0x107c0138b0] == 0\n",
		"unmapped": ready + "check mem32[0x900000000] == 0\n",
		// Renode answers repeats of the guest's read itself, until the pin moves.
		"injected": ready + "send \"g\"\nsend \"r 1f000e0008\"\nexpect \"read 00000000\"\ninject gpio17 1\ncheck mem32[0x1f000e0008] == 0x20000\n",
	})
	got := renodeRecords(volnVP(t, dir, "test", "--jobs", "1").want(1).result())
	for _, name := range []string{"exact", "counted", "in-time", "reset", "watchdog", "injected"} {
		renodeWant(t, got[name], "")
	}
	renodeWant(t, got["too-late"], result.Missed, "9.999s of guest time")
	renodeWant(t, got["abort"], result.GuestFault, "the CPU stopped", "0x900000000")
	renodeWant(t, got["unknown"], result.CheckFailed, "is not modelled")
	renodeWant(t, got["unmapped"], result.CheckFailed, "nothing is mapped at 0x900000000")
}

func TestRenodeTripwire(t *testing.T) {
	// No device, a register that a Go model lacks, and one that Renode's UART lacks.
	const strays = `expect "probe> "
send "p 900000000 3"
send "w 107c0138b0 1"
send "r 107d001100"
send "s 1"
expect "awake"
`
	const allowances = `allow void 0x900000000 4KiB "nothing is there on the chip either"
allow mailbox 0x107c013880 0x40 "probed"
`
	dir := renodeProject(t, map[string]string{
		"lenient":   renodeProbe + strays,
		"strict":    renodeProbe + "strict on\n" + strays,
		"partly":    renodeProbe + "strict on\n" + allowances + strays,
		"allowed":   renodeProbe + "strict on\n" + allowances + "allow uart 0x107d001100 4 \"probed\"\n" + strays,
		"inherited": "from lenient.scenario\nstrict on\nexpect \"probe> \"\n",
	})
	run := volnVP(t, dir, "test", "--jobs", "1").want(1, "warning: unmodelled read of 0x900000000 at PC 0x", "(3 accesses)")
	got := renodeRecords(run.result())
	renodeWant(t, got["lenient"], "")
	renodeWant(t, got["allowed"], "")
	renodeWant(t, got["strict"], result.UnmodelledAccess, "read of 0x900000000", "in peek+")
	renodeWant(t, got["partly"], result.UnmodelledAccess, "uart10+0x100 (0x107d001100)")
	renodeWant(t, got["inherited"], result.UnmodelledAccess, "read of 0x900000000")

	var summary []string
	for _, u := range got["allowed"].Unmodelled {
		function, _, _ := strings.Cut(u.Function, "+")
		summary = append(summary, fmt.Sprint(u.Access, " ", u.Address, " ", function, " ", u.Count, " ", u.AllowedBy))
	}
	want := []string{"read 0x900000000 peek 3 void", "write 0x107c0138b0 poke 1 mailbox", "read 0x107d001100 peek 1 uart"}
	if diff := cmp.Diff(want, summary); diff != "" {
		t.Errorf("the summary (-want +got):\n%s", diff)
	}
	if a := got["allowed"].Allowed; len(a) < 3 || a[0].Reason != "nothing is there on the chip either" {
		t.Errorf("the allowed ranges on record are %+v", a)
	}
	if u := got["strict"].Unmodelled; len(u) != 1 || u[0].Count != 1 {
		t.Errorf("a strict run went on after the first access: %+v", u)
	}
}

func TestRenodeCarriesNothingOverAndRestoresExactly(t *testing.T) {
	// Each scenario finds RAM, a Go model and one of Renode's as they were, and then dirties them.
	const steps = `send "r 40000000"
expect "read 00000000"
send "r 107c003010"
expect "read 00000000"
send "r 107d001038"
expect "read 00000000"
send "w 40000000 1"
send "w 107c003010 2"
send "w 107d001038 4"
send "r 107c003010"
expect "read 00000002"
send "r 107c003004"
expect /read \w{8}\n/
check instructions > 0
`
	const prefix = renodeProbe + "expect \"probe> \"\nsend \"s 1000\"\nexpect \"aw\"\n"
	dir := renodeProject(t, map[string]string{
		"prefix": prefix, "fresh-1": prefix + steps, "fresh-2": prefix + steps,
		"restored-1": "from prefix.scenario\n" + steps, "restored-2": "from prefix.scenario\n" + steps,
	})
	run := volnVP(t, dir, "test", "--jobs", "1").want(0)
	got := renodeRecords(run.result())
	for _, name := range []string{"fresh-2", "restored-1", "restored-2"} {
		if isRestored := got[name].Restored != nil; isRestored != strings.HasPrefix(name, "restored") {
			t.Errorf("%s: restored is %v", name, isRestored)
		}
		if diff := cmp.Diff(renodeTimeline(run, got["fresh-1"]), renodeTimeline(run, got[name])); diff != "" {
			t.Errorf("%s differs from a fresh boot (-fresh +%[1]s):\n%s", name, diff)
		}
	}
}

// renodeTimeline returns all that must repeat: the console, and each step's guest time and observation.
func renodeTimeline(run invocation, s result.Scenario) []string {
	timeline := []string{run.file(s.Dir, "uart.log"), s.GuestTime.String()}
	for _, step := range s.Steps {
		timeline = append(timeline, fmt.Sprint(step.Text, step.GuestTime, step.Observed))
	}
	return timeline
}

// renodeRepeats runs a guest whose four cores race, in several commands, and wants one timeline.
func renodeRepeats(t *testing.T, commands, repeats int) {
	dir := renodeProject(t, map[string]string{
		"race": "board virt-pi5\nkernel cores.elf\nsettle 1ms\nexpect /order: \\w+\\n/\ncheck instructions > 0\nwrite \"q\"\nexpect exit 0\ncheck instructions > 0\n",
	})
	testenv.Run(t, ".", "make", "-C", "testdata/board/guest", "OUT="+dir, filepath.Join(dir, "cores.elf"))
	var first []string
	for range commands {
		run := volnVP(t, dir, "test", "--repeat", fmt.Sprint(repeats), "--jobs", "2").want(0)
		for _, s := range run.result().Scenarios {
			if first == nil {
				first = renodeTimeline(run, s)
			}
			if diff := cmp.Diff(first, renodeTimeline(run, s)); diff != "" {
				t.Fatalf("%s differs from the first run:\n%s", s.Name, diff)
			}
		}
	}
}

func TestRenodeRepeatsOnSeveralCores(t *testing.T) { renodeRepeats(t, 1, 3) }

func TestRenodeSemihostsACLibrary(t *testing.T) {
	const settings = "board stm32f405\nbackend renode\nkernel newlib.elf\n"
	dir := renodeProject(t, map[string]string{
		"on":    settings + "semihosting on\nexpect \"six sevens are 42\"\nexpect exit 3\n",
		"wrong": settings + "semihosting on\nexpect exit 0\n",
		"off":   settings + "expect exit 3 within 5ms\n",
	}, "newlib.elf")
	got := renodeRecords(volnVP(t, dir, "test", "--jobs", "1").want(1).result())
	renodeWant(t, got["on"], "")
	renodeWant(t, got["wrong"], result.UnexpectedExit, "code 3")
	if got["off"].Outcome != result.Fail {
		t.Error("the guest exited with semihosting off")
	}
	volnVP(t, dir, "VOLN_VP_SEMIHOSTING=on", "test", "--board", "virt-pi5", "--kernel", "probe.elf", "--expect", "probe").want(2, "only on 32-bit Arm")
}

// renodeExample returns a copy of examples/renode-devices with its firmware built.
func renodeExample(t *testing.T) string {
	t.Helper()
	renodeInstall(t)
	testenv.Tool(t, "arm-none-eabi-gcc")
	dir := filepath.Join(t.TempDir(), `a "b", c; $d 'é' \f`)
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "renode-devices"))); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, "make", "-B")
	return dir
}

func TestRenodePythonAndCSharpDevices(t *testing.T) {
	dir := renodeExample(t)
	volnVP(t, dir, "test").want(0, "PASS: first", "restored from first")

	// Renode cannot save a pointer, so the second scenario boots for itself.
	const doubler = "boards/panel/Doubler.cs"
	testenv.Write(t, dir, doubler, strings.Replace(testenv.Read(t, filepath.Join(dir, doubler)), "private uint result;", "private uint result; System.IntPtr pointer;", 1))
	if second := volnVP(t, dir, "test", "second.scenario").want(0).result().Scenarios[0]; second.Restored != nil {
		t.Error("a machine that cannot be saved was restored")
	}

	testenv.Write(t, dir, "boards/panel/tickets.py", "if request.IsRead:\n    request.Value = 1 / 0\n")
	run := volnVP(t, dir, "test", "first.scenario").want(1).result()
	renodeWant(t, run.Scenarios[0], result.EmulatorFailed, "divide by zero")

	testenv.Write(t, dir, "boards/panel/Doubler.cs", "\nclass Doubler { int x = y; }\n")
	volnVP(t, dir, "test", "first.scenario").want(1, "Doubler.cs(2,25): error CS0103")
}

func TestRenodeLoadsAUsersOwnPlatform(t *testing.T) {
	const platform = `nvic: IRQControllers.NVIC @ sysbus 0xE000E000
    IRQ -> cpu@0
cpu: CPU.CortexM @ sysbus
    cpuType: "cortex-m4"
    nvic: nvic
uart: UART.PL011 @ sysbus 0x40000000
`
	const memory = "ram: Memory.MappedMemory @ sysbus 0\n    size: 0x10000\n"
	const blocks = `tickets: Python.PythonPeripheral @ sysbus 0x40001000
    size: 4
    initable: true
    filename: "tickets.py"
sysbus:
    init:
        ApplySVD @https://registers.invalid/chip.svd
        LoadBinary $ORIGIN/word.bin 0x8000
    reset:
        WriteDoubleWord 0x8004 7
`
	dir := renodeExample(t)
	for name, text := range map[string]string{
		"good":     "\ufeff" + strings.ReplaceAll(platform+memory+blocks, "\n", "\r\n"),
		"small":    platform + strings.Replace(memory, "0x10000", "0x1000", 1) + "top: Memory.MappedMemory @ sysbus 0xf000\n    size: 0x1000\n",
		"syntax":   platform + "ram: Memory.MappedMemory @ @\n",
		"command":  platform + memory + "sysbus:\n    init:\n        NoSuchCommand\n",
		"download": platform + memory + "sysbus:\n    init:\n        LoadBinary @https://images.invalid/rom.bin 0\n",
	} {
		testenv.Write(t, dir, "boards/"+name+"/board.toml", fmt.Sprintf("name = %q\nbackends = [\"renode\"]\ndefault_backend = \"renode\"\n", name))
		testenv.Write(t, dir, "boards/"+name+"/renode/"+name+".repl", text)
		testenv.Write(t, dir, "boards/"+name+"/renode/word.bin", "\x2a\x00\x00\x00")
		testenv.Write(t, dir, "boards/"+name+"/renode/tickets.py", testenv.Read(t, filepath.Join(dir, "boards/panel/tickets.py")))
		testenv.Write(t, dir, "own/"+name+".scenario", "board "+name+"\nkernel ../firmware.elf\nsettle 0\nexpect \"ticket 1\" within 1ms\n"+
			"check mem32[0x8000] == 42\ncheck mem32[0x8004] == 0\nreset\nexpect \"ticket\"\ncheck mem32[0x8004] == 7\n")
	}
	// Python's modules belong to the process. This script is beside board.toml.
	testenv.Write(t, dir, "boards/good/tickets.py", "if request.IsRead:\n    request.Value = sys.tickets = getattr(sys, 'tickets', 0) + 1\n")
	if err := os.Remove(filepath.Join(dir, "boards/good/renode/tickets.py")); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, dir, "own/good-again.scenario", "board good\nkernel ../firmware.elf\nexpect \"ticket 1\" within 1ms\n")
	run := volnVP(t, dir, "test", "own", "--jobs", "1").want(1).result()
	for _, s := range run.Scenarios {
		switch s.Board {
		case "good":
			renodeWant(t, s, "")
		case "small":
			renodeWant(t, s, result.BadInput, "outside the memory of board small")
		case "syntax":
			renodeWant(t, s, result.Unresolved, "syntax.repl:7")
		case "command":
			renodeWant(t, s, result.Unresolved, "NoSuchCommand")
		case "download":
			renodeWant(t, s, result.Unresolved, "a run downloads nothing")
		}
	}
	if !run.Completed || slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.Outcome == result.NotRun }) {
		t.Errorf("the run is incomplete: %+v", run)
	}
}

func TestRenodeRunsAStockPlatformRepeatably(t *testing.T) {
	dir := renodeProject(t, map[string]string{
		"harts": "board harts\nkernel harts.elf\nstrict on\nforbid \"random\" for 900ms\nexpect /random \\w{8}\\n/ within 200ms\n",
	}, "harts.elf")
	testenv.Write(t, dir, "boards/harts/board.toml", `name = "harts"
backends = ["renode"]
default_backend = "renode"

[machine]
console = "uart0"
renode.platform = "platforms/cpus/sifive-fu540.repl"
device = [{ name = "rng", address = 0x5000_0000, size = 0x400, renode = "Miscellaneous.STM32F4_RNG" }]
`)
	run := volnVP(t, dir, "test", "--repeat", "2", "--jobs", "2").want(0)
	both := run.result().Scenarios
	first := renodeTimeline(run, both[0])
	if diff := cmp.Diff(first, renodeTimeline(run, both[1])); diff != "" || strings.Contains(first[0], "00000000") {
		t.Errorf("want the same number from two workers, and not 0, in %q:\n%s", first[0], diff)
	}
}
