package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// boardProject returns a project with the scenarios of testdata/board and the given guests built.
func boardProject(t *testing.T, guests ...string) string {
	t.Helper()
	renodeInstall(t)
	dir := t.TempDir()
	testenv.Copy(t, dir, "testdata/board/scenarios")
	for _, guest := range guests {
		testenv.Run(t, guest, "make", "OUT="+dir)
	}
	return dir
}

const (
	pi5Guests  = "testdata/board/guest"
	stm32Guest = "../examples/stm32f405"
	stm32Shell = "../examples/stm32f405/shell.scenario"
)

func stm32Project(t *testing.T) string {
	t.Helper()
	testenv.Tool(t, "arm-none-eabi-gcc")
	dir := boardProject(t, stm32Guest)
	testenv.Write(t, dir, "shell.scenario", testenv.Read(t, stm32Shell))
	return dir
}

// boardFromManual saves the example of docs/boards.md that has the given name, and returns its path.
func boardFromManual(t *testing.T, dir, name string) string {
	t.Helper()
	example := regexp.MustCompile("(?s)```toml\n(name = \"" + name + "\".*?)```").FindStringSubmatch(testenv.Read(t, "../docs/boards.md"))
	if example == nil {
		t.Fatalf("the manual has no board %s", name)
	}
	return testenv.Write(t, dir, "boards/"+name+"/board.toml", example[1])
}

func TestPi5HandsOverAndServesPSCI(t *testing.T) {
	testenv.Tool(t, "aarch64-linux-gnu-gcc")
	dir := boardProject(t, pi5Guests)
	testenv.Run(t, pi5Guests, "make", "OUT="+dir+"/bare", "CPPFLAGS=-DNO_VECTORS", dir+"/bare/el2_irq.elf", dir+"/bare/high_half.elf")
	testenv.Write(t, dir, "bare/irq.scenario", "board virt-pi5\nkernel el2_irq.elf\nexpect \"interrupt\" within 2ms\n")
	testenv.Write(t, dir, "bare/mmu.scenario", "board virt-pi5\nkernel high_half.elf\nconfig el=1\nexpect \"level\"\n")
	volnVP(t, dir, "test", "--strict", "--jobs", "1",
		"cores.scenario", "cores-el1.scenario", "coherence.scenario", "high-half.scenario", "el2-irq.scenario", "bare",
	).want(1, "5 passed, 2 failed", "non-secure EL2", "non-secure EL1",
		"irq.scenario:3: expect \"interrupt\" within 2ms: the CPU stopped: it took an interrupt at PC 0x80", "no vectors in VBAR_EL2",
		"mmu.scenario:4: after the last step: the CPU stopped: it took an exception", "no vectors in VBAR_EL1")
}

func TestDebiansUBootReachesItsPromptOnThePi5(t *testing.T) {
	volnVP(t, boardProject(t), "UBOOT="+testenv.Cached(t, testenv.UBoot), "DTB="+testenv.Cached(t, testenv.Pi5DTB),
		"test", "u-boot.scenario").want(0, "PASS: ")
}

func TestOneScenarioPassesOnBothOfTheSTM32sBackends(t *testing.T) {
	testenv.Tool(t, "qemu-system-arm")
	dir := stm32Project(t)
	shell := testenv.Read(t, stm32Shell)
	testenv.Run(t, dir, "arm-none-eabi-objcopy", "-O", "ihex", "firmware.elf", "firmware.hex")
	testenv.Run(t, dir, "arm-none-eabi-objcopy", "-O", "binary", "firmware.elf", "firmware.bin")
	for _, format := range []string{"hex", "bin"} {
		testenv.Write(t, dir, format+".scenario", strings.NewReplacer("firmware.elf", "firmware."+format, "mem32[sum]", "mem32[0x20000000]").Replace(shell))
	}
	testenv.Write(t, dir, "wrong-code.scenario", strings.Replace(shell, "expect exit 7", "expect exit 0", 1))
	testenv.Write(t, dir, "no-semihosting.scenario", strings.NewReplacer("semihosting on", "", "expect exit 7", "expect exit 7 within 200ms").Replace(shell))
	want := map[string]bool{"shell": true, "hex": true, "bin": true, "wrong-code": false, "no-semihosting": false}

	for _, backend := range []string{"qemu", "renode"} {
		args := []string{"test", "--jobs", "1", "--backend", backend}
		for name := range want {
			args = append(args, name+".scenario")
		}
		for _, s := range volnVP(t, dir, args...).want(1).result().Scenarios {
			if passed := s.Outcome == "pass"; passed != want[s.Name] || s.Backend != backend || (!passed && !strings.Contains(s.Reason, "exit")) {
				t.Errorf("%s on %s: %s: %s", s.Name, s.Backend, s.Outcome, s.Reason)
			}
		}
	}
}

func TestNewBoardsByTheManual(t *testing.T) {
	testenv.Tool(t, "qemu-system-arm")
	dir := stm32Project(t)
	shell := testenv.Read(t, stm32Shell)
	args := []string{"test", "--jobs", "1", "own.scenario", "riscv.scenario", "duo.scenario"}
	for _, name := range []string{"mini", "discovery", "netduino"} {
		boardFromManual(t, dir, name)
		args = append(args, testenv.Write(t, dir, name+".scenario", strings.Replace(shell, "board stm32f405", "board "+name, 1)))
	}
	boardFromManual(t, dir, "duo")
	testenv.Run(t, dir, "aarch64-linux-gnu-gcc", "-nostdlib", "-static", "-Wl,-N,--build-id=none,-Ttext=0x40080000", "-o", "duo.elf", "duo.S")
	testenv.Run(t, dir, "riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-nostdlib", "-Wl,-N,-Ttext=0x80000000", "-o", "riscv.elf", "riscv.S")
	if run := volnVP(t, dir, args...).want(0).result(); len(run.Scenarios) != 6 {
		t.Errorf("ran %d scenarios", len(run.Scenarios))
	}
}

func TestBoardCheckAsksTheEmulators(t *testing.T) {
	testenv.Tool(t, "qemu-system-arm")
	dir := boardProject(t)
	breakBoard := func(name, old, replacement string) {
		path := boardFromManual(t, dir, name)
		testenv.Write(t, "", path, strings.Replace(testenv.Read(t, path), old, replacement, 1))
	}
	volnVP(t, dir, "board", "check", "stm32f405").want(0, "builds in QEMU", "builds in Renode")
	breakBoard("mini", "STM32_UART", "STM32_UARTS")
	volnVP(t, dir, "board", "check", "mini").want(1, "mini/board.toml:26: ", "UART.STM32_UARTS")
	breakBoard("netduino", "plus2", "plus9")
	volnVP(t, dir, "board", "check", "netduino").want(1, "netduino/board.toml:5: ", "unsupported machine type")
}

func TestBadImagesEndWithTheirCauseAndAWholeResult(t *testing.T) {
	dir := stm32Project(t)
	testenv.Write(t, dir, "raw.bin", "1234")
	testenv.Write(t, dir, "cut.dtb", testenv.Read(t, testenv.Cached(t, testenv.Pi5DTB))[:999])
	testenv.Run(t, dir, "arm-none-eabi-objcopy", "--change-addresses=0x1000000", "firmware.elf", "moved.elf")
	for want, args := range map[string][]string{
		"lies outside the RAM and flash of board stm32f405": {"--board", "stm32f405", "--kernel", "moved.elf"},
		"lies outside the memory of board own":              {"--board", "own", "--kernel", "moved.elf"},
		"is for arm, but board virt-pi5 is aarch64":         {"--board", "virt-pi5", "--kernel", "firmware.elf"},
		"cut.dtb: truncated device tree":                    {"--board", "virt-pi5", "--kernel", "raw.bin", "--dtb", "cut.dtb"},
	} {
		run := volnVP(t, dir, append([]string{"test", "--backend", "renode", "--expect", "ready"}, args...)...).want(2, want).result()
		if !run.Completed || !strings.Contains(run.Reason, want) {
			t.Errorf("completed %v, with reason %q", run.Completed, run.Reason)
		}
	}
}

func TestRenderedBoardBootsWithoutTheRunner(t *testing.T) {
	testenv.Tool(t, "aarch64-linux-gnu-gcc")
	dir := boardProject(t, pi5Guests)
	in, err := renode.Find()
	if err != nil {
		t.Fatal(err)
	}
	volnVP(t, dir, "board", "render", "virt-pi5", "--output", "out dir", "--kernel", "high_half.elf", "--config", "el=1").want(0)
	cmd := exec.CommandContext(t.Context(), in.Launcher, "--console", "--disable-gui", "--plain", "-e",
		`include "out dir/virt-pi5.resc"; emulation RunFor "0.001"; quit`)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), in.Env...), "XDG_CONFIG_HOME="+filepath.Join(dir, "config"), "TMPDIR="+dir)
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "page of pc: 0xffffff8000080000") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestBoardCommands(t *testing.T) { scripts(t, "board") }
