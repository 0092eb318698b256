package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// onTinyGuest builds testdata/qemu/tiny.S with defines, and runs steps on it.
func onTinyGuest(t *testing.T, steps string, defines ...string) invocation {
	t.Helper()
	testenv.Tool(t, "qemu-system-aarch64")
	dir := t.TempDir()
	build := []string{"-nostdlib", "-static", "-Wl,-N,--build-id=none,-Ttext=0x40200000", "-o", filepath.Join(dir, "tiny.elf"), "tiny.S"}
	testenv.Run(t, "testdata/qemu", "aarch64-linux-gnu-gcc", append(build, defines...)...)
	testenv.Write(t, dir, "a.scenario", "board virt\nkernel tiny.elf\n"+steps)
	return volnVP(t, dir, "test")
}

func TestTimePassesForAGuestThatSleepsForGood(t *testing.T) {
	t.Parallel()
	onTinyGuest(t, "deterministic on\nexpect \"ready\"\nwait 20ms\nexpect \"more\" within 20ms").want(1, "not seen within 20ms")
}

func TestMemoryOutlastsAPowerOff(t *testing.T) {
	t.Parallel()
	checks := strings.Repeat("check mem32[answer] == 42\n", 20)
	onTinyGuest(t, "deterministic on\nexpect \"ready\"\ncheck instructions < 1000\n"+checks+"expect exit 0", "-DPOWER_OFF").want(0)
}

func TestSemihostingsStandardErrorIsConsole(t *testing.T) {
	t.Parallel()
	onTinyGuest(t, "semihosting on\nsettle 1m\nexpect \"ready\"", "-DPANIC_ON_STDERR").want(1, "Rust panic", "no frame")
}

func TestTheWatchdogSaysWhereTheGuestIs(t *testing.T) {
	t.Parallel()
	onTinyGuest(t, "timeout 3s\nexpect \"never\"").want(124, "with the CPU at 0x402000", "is in sleep")
}

// QEMU 11 refuses to migrate to or from the descriptor of a file.
func TestSavedStatesAreStreamed(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	testenv.Write(t, dir, "bin/qemu-system-aarch64", "#!/bin/sh\ncase \"$*\" in *-incoming*) [ -S /dev/fd/4 ] || exit 9; esac\n"+
		"exec "+testenv.Tool(t, "qemu-system-aarch64")+` "$@"`)
	path := "PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")
	volnVP(t, dir, path, "test", "boot.scenario", "press.scenario").want(0, "restored from boot")
}

// QEMU does not save this board's UART.
func TestASharedBootIsReplayedWhereQEMUWouldLoseState(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "qemu-system-arm")
	dir := t.TempDir()
	testenv.Run(t, "testdata/coverage/guest", "make", "OUT="+dir, filepath.Join(dir, "keys-thumb.elf"))
	testenv.Write(t, dir, "boot.scenario", "board stm32f405\nkernel keys-thumb.elf\nexpect \"ready\"\n")
	testenv.Write(t, dir, "key.scenario", "from boot.scenario\nwrite \"a\"\nexpect \"first\" within 5s\n")
	volnVP(t, dir, "test").want(0, "2 passed")
}

func TestAShortTimeoutDoesNotFailASharedBoot(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	testenv.Write(t, dir, "x/a.scenario", "from ../boot.scenario\ntimeout 1ms\n")
	testenv.Write(t, dir, "x/b.scenario", "from ../boot.scenario\n")
	volnVP(t, dir, "test", "x").want(124, "FAIL: x/a", "PASS: x/b")
}
