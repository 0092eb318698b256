package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// helloProject returns a copy of examples/hello with its guest built.
func helloProject(t *testing.T) string {
	t.Helper()
	testenv.Tool(t, "qemu-system-aarch64")
	dir, example := t.TempDir(), filepath.Join(testenv.Root(), "examples", "hello")
	files, _ := filepath.Glob(filepath.Join(example, "*.scenario"))
	for _, file := range files {
		testenv.Write(t, dir, filepath.Base(file), testenv.Read(t, file))
	}
	testenv.Run(t, example, "make", "OUT="+dir)
	return dir
}

func TestHelloOnQEMU(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	try := func(scenario string) invocation {
		testenv.Write(t, dir, "try.txt", "from boot.scenario\n"+scenario+"\n")
		return volnVP(t, dir, "test", "try.txt")
	}

	volnVP(t, dir, "test").want(0, "4 passed", "press (virt on qemu, restored from boot")
	for _, name := range []string{"crash", "press", "selftest"} {
		if s := volnVP(t, dir, "test", name+".scenario").want(0).result().Scenarios[0]; s.Restored != nil {
			t.Errorf("%s alone was restored", name)
		}
	}
	try("send \"crash\"\nexpect \"> \"").want(1, "try.txt:3", "asked to crash", "is in main.crash+")
	try("send \"off\"\nexpect exit 3").want(1, "exited with code 0")
	try("send \"reset\"\nexpect \"> \"").want(1, "unexpected-reset")
	try("check mem32[main.presses] == 1").want(1, "`0x0 == 1` does not hold")
	try("check mem32[0x100000000] == 0").want(1, "no memory at")
	try("check mem32[main.pressses] == 0").want(2, "try.txt:2", "main.pressses")
	try("check instructions > 0").want(2, "deterministic on")

	// The guest polls, so 80 ms are ten million instructions.
	counted := try("deterministic on\nwait 80ms\ncheck instructions > 1000000\ncheck instructions < 10000000000\nsend \"reset\"\nexpect reset\nexpect \"> \"\nsend \"off\"\nexpect exit 0")
	if clock := counted.want(0).result().Scenarios[0].Clock; !strings.Contains(clock, "instructions") {
		t.Errorf("the clock is %q", clock)
	}
	try("deterministic on\nwait 80ms\ncheck instructions < 1000").want(1, "does not hold")

	testenv.Run(t, dir, "aarch64-linux-gnu-objcopy", "-O", "ihex", "hello.elf", "hello.hex")
	volnVP(t, dir, "test", "boot.scenario", "--kernel", "hello.hex").want(0)
	volnVP(t, dir, "test", "boot.scenario", "--arch", "riscv64").want(2, "built for aarch64, not for riscv64")
	volnVP(t, dir, "test", "boot.scenario", "--", "-device", "no-such").want(1, "not a valid device model", "at fault: the emulator")
	testenv.Write(t, dir, "cut.elf", testenv.Read(t, filepath.Join(dir, "hello.elf"))[:5000])
	volnVP(t, dir, "test", "boot.scenario", "--kernel", "cut.elf").want(2, "cut.elf", "truncated")
}

func TestAFailedPrefixStopsItsDependants(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	testenv.Write(t, dir, "boot.scenario", "board virt\nkernel hello.elf\nexpect \"absent\" within 50ms\n")
	volnVP(t, dir, "test").want(1, "0 passed, 1 failed, 3 not run", "it starts from boot, which failed")

	run := volnVP(t, dir, "test", "crash.scenario", "press.scenario", "--junit", "junit.xml").want(1, "2 not run", "boot.scenario:3", "| hello")
	if s := run.result().Scenarios[0]; s.Cause != result.Missed || !strings.Contains(testenv.Read(t, filepath.Join(dir, "junit.xml")), `errors="2"`) {
		t.Errorf("the dependant is %+v", s)
	}
}

func TestCheckpointsCarryCapturesAndBans(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	testenv.Write(t, dir, "x/base.scenario", "from ../boot.scenario\nforbid \"count: 2\"\nsend \"press\"\n")
	testenv.Write(t, dir, "x/once.scenario", "from base.scenario\nexpect \"count: ${major}\"\n")
	testenv.Write(t, dir, "x/twice.scenario", "from base.scenario\nsend \"press\"\nexpect \"count: 2\"\n")
	volnVP(t, dir, "test", "x").want(1, "PASS: x/once (virt on qemu, restored from x/base", "FAIL: x/twice", "base.scenario:2 forbids")
}

func TestKeptCheckpoints(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	keptFrom := func() string {
		return volnVP(t, dir, "test", "press.scenario", "--keep-checkpoints").want(0).result().Scenarios[0].Restored.RunID
	}
	if first, second := keptFrom(), keptFrom(); first != "" || second == "" {
		t.Fatalf("the first run started from %q, and the second from %q", first, second)
	}
	states, _ := filepath.Glob(filepath.Join(dir, ".voln-vp/checkpoints/*/machine/qemu.state"))
	testenv.Write(t, "", states[0], "damaged")
	if damaged, healed := keptFrom(), keptFrom(); damaged != "" || healed == "" {
		t.Errorf("after damage, the runs started from %q and %q", damaged, healed)
	}
	testenv.Write(t, dir, "hello.elf", testenv.Read(t, filepath.Join(dir, "hello.elf"))+"rebuilt")
	if from := keptFrom(); from != "" {
		t.Errorf("a changed image started from run %s", from)
	}
}

// transcript is the output of a command that is still running.
type transcript struct {
	t     *testing.T
	bytes chan byte
}

func follow(t *testing.T, r io.Reader) transcript {
	tr := transcript{t, make(chan byte, 1<<16)}
	go func() {
		defer close(tr.bytes)
		for buffered := bufio.NewReader(r); ; {
			c, err := buffered.ReadByte()
			if err != nil {
				return
			}
			tr.bytes <- c
		}
	}()
	return tr
}

// until returns what is printed up to and including text.
func (tr transcript) until(text string) string {
	tr.t.Helper()
	var seen strings.Builder
	for timeout := time.After(2 * time.Minute); !strings.HasSuffix(seen.String(), text); {
		select {
		case c, open := <-tr.bytes:
			if !open {
				tr.t.Fatalf("the output ended without %q:\n%s", text, &seen)
			}
			seen.WriteByte(c)
		case <-timeout:
			tr.t.Fatalf("still no %q:\n%s", text, &seen)
		}
	}
	return seen.String()
}

func startFollowed(t *testing.T, cmd *exec.Cmd) transcript {
	t.Helper()
	out, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return follow(t, out)
}

// onTerminal starts cmd on a new terminal, and returns that and its other side.
func onTerminal(t *testing.T, cmd *exec.Cmd) (screen, tty *os.File, before *term.State) {
	t.Helper()
	screen, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Close(); tty.Close() })
	_ = pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 80})
	before, _ = term.GetState(int(tty.Fd()))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return screen, tty, before
}

func TestRunOnATerminal(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	for name, test := range map[string]struct {
		leave func(cmd *exec.Cmd, keys io.Writer)
		code  int
	}{
		"the key":   {func(_ *exec.Cmd, keys io.Writer) { fmt.Fprint(keys, "\x1d") }, 0},
		"power-off": {func(_ *exec.Cmd, keys io.Writer) { fmt.Fprint(keys, "off\r") }, 0},
		"TERM":      {func(cmd *exec.Cmd, _ io.Writer) { _ = cmd.Process.Signal(syscall.SIGTERM) }, 143},
	} {
		cmd := command(t, dir, "run", "--board", "virt", "--kernel", "hello.elf")
		screen, tty, before := onTerminal(t, cmd)
		out := follow(t, screen)
		out.until("Ctrl-]")
		out.until("> ")
		fmt.Fprint(screen, "\x03\rreset\r") // Ctrl-C is the guest's, and so are its resets.
		out.until("is ready")
		test.leave(cmd, screen)
		_ = cmd.Wait()
		after, _ := term.GetState(int(tty.Fd()))
		if verdict := out.until("virt boot"); strings.Contains(verdict, "PASS") || cmd.ProcessState.ExitCode() != test.code || *after != *before {
			t.Errorf("%s: exit code %d, terminal restored %v:\n%s", name, cmd.ProcessState.ExitCode(), *after == *before, verdict)
		}
	}
	volnVP(t, dir, "run", "--board", "virt", "--kernel", "hello.elf").want(2, "no terminal")
}

func TestProgressLineOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	cmd := command(t, dir, "CI=", "TERM=xterm", "test")
	screen, _, _ := onTerminal(t, cmd)
	if out := follow(t, screen).until("4 passed"); cmd.Wait() != nil || !strings.Contains(out, "\r\x1b[K[1/4, 0 failed]") {
		t.Errorf("on a terminal: %q", out)
	}
	piped := volnVP(t, dir, "test", "--json").want(0, "PASS: boot")
	var run result.Run
	if err := json.Unmarshal([]byte(piped.stdout), &run); err != nil || run.Outcome != result.Pass || strings.ContainsAny(piped.stderr, "\r\x1b") {
		t.Errorf("in a pipe: %v\n%s%s", err, piped.stdout, piped.stderr)
	}
}

func TestRunUnderGDB(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	testenv.Tool(t, "gdb-multiarch")
	cmd := command(t, dir, "run", "--board", "virt", "--kernel", "hello.elf", "--gdb", "--expect", "is ready")
	out := startFollowed(t, cmd)
	out.until("Attach with:\n")
	attach := strings.TrimSpace(out.until("\n"))
	session := testenv.Run(t, dir, "sh", "-c", attach+" -batch -nx -ex 'break main.writeByte' -ex continue -ex detach")
	if out.until("PASS: "); cmd.Wait() != nil || !strings.Contains(attach, "127.0.0.1:") || !strings.Contains(session, "Breakpoint 1,") {
		t.Errorf("%s:\n%s", attach, session)
	}
}

func TestWatchRerunsWhatChanged(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	cmd := command(t, dir, "test", "--watch")
	out := startFollowed(t, cmd)
	after := func(name, content string, passes int, says string) {
		t.Helper()
		if err := os.Rename(testenv.Write(t, t.TempDir(), name, content), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		if got := out.until("Watching"); strings.Count(got, "PASS: ") != passes || !strings.Contains(got, says) {
			t.Fatalf("after a change to %s:\n%s", name, got)
		}
	}
	out.until("Watching")
	after("press.scenario", "from boot.scenario\nexpct", 0, "press.scenario:2")
	after("press.scenario", "from boot.scenario\nsend \"press\"\nexpect \"count\"", 1, "PASS: press")
	after("new.scenario", "from boot.scenario", 1, "PASS: new")
	after("hello.elf", testenv.Read(t, filepath.Join(dir, "hello.elf"))+"rebuilt", 5, "5 passed")
	_ = cmd.Process.Signal(os.Interrupt)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("exit code %d", cmd.ProcessState.ExitCode())
	}
}

func TestSoakAThousandScenarios(t *testing.T) {
	testenv.Soak(t)
	dir := helloProject(t)
	run := volnVP(t, dir, "test", "--repeat", "250", "--settle", "0").want(0, "1000 passed, 0 failed")
	entries, _ := os.ReadDir(run.artifacts())
	if len(entries) != 1000+3 || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] == '.' }) {
		t.Errorf("the run left %d entries", len(entries))
	}
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	scripts(t, "cli")
}
