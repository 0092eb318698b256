package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// renodeLauncher writes a launcher that adds its process id to the file pids,
// runs prelude, and becomes the real Renode. It returns the setting that names it.
func renodeLauncher(t *testing.T, dir, prelude string) string {
	t.Helper()
	install := renodeInstall(t)
	script := fmt.Sprintf("#!/bin/sh\necho $$ >>%q\n%s\nexec env %s %q \"$@\"\n",
		filepath.Join(dir, "pids"), prelude, strings.Join(install.Env, " "), install.Launcher)
	return "VOLN_VP_RENODE=" + testenv.Write(t, dir, "launcher/renode", script)
}

// renodePids returns the processes that a renodeLauncher has started.
func renodePids(dir string) []int {
	text, _ := os.ReadFile(filepath.Join(dir, "pids"))
	var pids []int
	for field := range strings.FieldsSeq(string(text)) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids
}

func renodeAwait(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// renodeSockets returns a process's listening TCP addresses, as the kernel writes them.
func renodeSockets(t *testing.T, pid int) []string {
	t.Helper()
	own := map[string]bool{}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		own[target] = true
	}
	var addresses []string
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		for line := range strings.Lines(string(text)) {
			const address, state, inode, listening = 1, 3, 9, "0A"
			if f := strings.Fields(line); f[state] == listening && own["socket:["+f[inode]+"]"] {
				addresses = append(addresses, f[address])
			}
		}
	}
	return addresses
}

// One launcher serves all of these, since each new one costs a compilation.
func TestRenodeProcesses(t *testing.T) {
	dir := renodeProject(t, map[string]string{
		"a-endless": renodeProbe + "expect \"probe> \"\nexpect \"never\"\n",
		"b-short":   renodeProbe + "expect \"probe> \"\n",
	})
	const prelude = `[ -z "$NO_HOOK" ] || [ -z "$DOTNET_STARTUP_HOOKS" ] || exit 134`
	temporary := filepath.Join(t.TempDir(), `a "b", c; $d é`)
	cache := temporary + " cache"
	if err := os.Mkdir(temporary, 0o700); err != nil {
		t.Fatal(err)
	}
	settings := []string{renodeLauncher(t, dir, prelude), "TMPDIR=" + temporary, "XDG_CACHE_HOME=" + cache}
	with := func(args ...string) []string { return append(settings[:len(settings):len(settings)], args...) }
	// check runs a part that must leave nothing behind, and start the given number of Renodes.
	check := func(name string, starts int, part func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			_ = os.Remove(filepath.Join(dir, "pids")) // It is absent at first.
			part(t)
			pids := renodePids(dir)
			if len(pids) != starts {
				t.Errorf("Renode was started %d times, want %d", len(pids), starts)
			}
			for _, pid := range pids {
				renodeAwait(t, "Renode to end", func() bool { return syscall.Kill(pid, 0) != nil })
			}
			renodeAwait(t, "temporary files to go", func() bool {
				left, _ := os.ReadDir(temporary)
				return len(left) == 0
			})
		})
	}

	check("one compilation and one worker serve a suite", 2, func(t *testing.T) {
		volnVP(t, dir, with("test", "b-short.scenario", "--repeat", "3", "--jobs", "1")...).want(0)
	})
	check("a damaged cache heals", 2, func(t *testing.T) {
		entries, _ := filepath.Glob(filepath.Join(cache, "voln-vp", "renode", "*"))
		if len(entries) != 2 {
			t.Fatalf("the cache holds %v, want the host and a profile", entries)
		}
		for _, entry := range entries {
			if err := os.Truncate(entry, 1000); err != nil {
				t.Fatal(err)
			}
		}
		volnVP(t, dir, with("test", "b-short.scenario")...).want(0)
	})
	check("the plain way works where the hook does not", 2, func(t *testing.T) {
		volnVP(t, dir, with("NO_HOOK=1", "test", "b-short.scenario", "--repeat", "2", "--jobs", "1")...).want(0)
	})
	check("the watchdog ends an endless wait", 1, func(t *testing.T) {
		run := volnVP(t, dir, with("test", "a-endless.scenario", "--timeout", "3s")...).want(124).result()
		// On a slow host the time may be up before the guest starts.
		if s := run.Scenarios[0]; s.Steps[0].Outcome == result.Pass && !strings.Contains(s.Reason, "with the CPU at 0x8") {
			t.Errorf("the reason does not say where the guest is: %s", s.Reason)
		}
	})
	// startEndless returns a command that has come to the endless scenario.
	startEndless := func(t *testing.T, output io.Writer) *exec.Cmd {
		artifacts := t.TempDir()
		cmd := command(t, dir, with("test", "--jobs", "1", "--artifacts", artifacts)...)
		cmd.Stdout, cmd.Stderr = output, output
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		renodeAwait(t, "the endless scenario", func() bool {
			logs, _ := filepath.Glob(filepath.Join(artifacts, "*", "*a-endless", "uart.log"))
			return logs != nil
		})
		return cmd
	}
	check("a killed command leaves nothing", 1, func(t *testing.T) {
		cmd := startEndless(t, nil)
		if err := cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = cmd.Wait() // It reports the kill.
	})
	check("a killed worker fails only its own scenario", 2, func(t *testing.T) {
		var output strings.Builder
		cmd := startEndless(t, &output)
		worker := renodePids(dir)[0]
		if sockets := renodeSockets(t, worker); sockets != nil {
			t.Errorf("Renode listens on %v", sockets)
		}
		if err := syscall.Kill(worker, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		_ = cmd.Wait() // The exit code is checked next.
		got := renodeRecords(invocation{t: t, code: cmd.ProcessState.ExitCode(), stdout: output.String()}.want(137).result())
		renodeWant(t, got["a-endless"], result.EmulatorFailed, "killed by signal 9")
		renodeWant(t, got["b-short"], "")
	})
	check("GDB attaches on loopback", 1, func(t *testing.T) {
		cmd := command(t, dir, with("run", "--board", "virt-pi5", "--kernel", "probe.elf", "--gdb", "--expect", "probe> ")...)
		output := renodeOutput(t, cmd)
		_, rest, _ := strings.Cut(output.await("target remote "), "target remote ")
		address := strings.Trim(strings.Fields(rest)[0], `'"`)
		if sockets := renodeSockets(t, renodePids(dir)[0]); len(sockets) != 1 || !strings.HasPrefix(sockets[0], "0100007F:") {
			t.Errorf("Renode listens on %v, want one port of 127.0.0.1", sockets)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		// GDB ends with an error when the run passes and takes the target away.
		said, _ := exec.CommandContext(ctx, testenv.Tool(t, "gdb-multiarch"), "-nx", "-batch", filepath.Join(dir, "probe.elf"),
			"-ex", "target remote "+address, "-ex", "break timer_init", "-ex", "continue", "-ex", "print stage", "-ex", "delete", "-ex", "continue").CombinedOutput()
		if !strings.Contains(string(said), "Breakpoint 1, timer_init") || !strings.Contains(string(said), "$1 = 0") {
			t.Fatalf("GDB said:\n%s", said)
		}
		output.await("PASS: ")
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	})
}

// renodeLines is the output of a running command.
type renodeLines struct {
	t     *testing.T
	lines *bufio.Scanner
}

func renodeOutput(t *testing.T, cmd *exec.Cmd) renodeLines {
	t.Helper()
	out, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { watchdog.Stop() })
	return renodeLines{t, bufio.NewScanner(out)}
}

// await returns the next line that holds text.
func (r renodeLines) await(text string) string {
	r.t.Helper()
	var seen strings.Builder
	for r.lines.Scan() {
		if fmt.Fprintln(&seen, r.lines.Text()); strings.Contains(r.lines.Text(), text) {
			return r.lines.Text()
		}
	}
	r.t.Fatalf("the output ended without %q:\n%s", text, &seen)
	return ""
}

func TestRenodeThatIsMissingOrBrokenIsNamed(t *testing.T) {
	dir := renodeProject(t, map[string]string{"boot": renodeProbe + "expect \"probe> \"\n"})
	volnVP(t, dir, "PATH=/nowhere", "XDG_CACHE_HOME="+dir, "VOLN_VP_RENODE=", "doctor", "--backend", "renode").want(3, "micromamba create")
	volnVP(t, dir, "VOLN_VP_RENODE=/nowhere/renode", "test").want(3, "VOLN_VP_RENODE")
	silent := testenv.Write(t, dir, "silent", "#!/bin/sh\necho all is well\n")
	run := volnVP(t, dir, "VOLN_VP_RENODE="+silent, "test").want(1, "exited with code 0", "all is well").result()
	renodeWant(t, run.Scenarios[0], result.EmulatorFailed)
}

func TestRenodeRunsARenderedBoardOnItsOwn(t *testing.T) {
	dir := renodeProject(t, nil)
	volnVP(t, dir, "board", "render", "virt-pi5", "--output", "out", "--kernel", "probe.elf").want(0)
	install := renodeInstall(t)
	cmd := exec.CommandContext(t.Context(), install.Launcher, "--console", "--disable-gui", "--plain", "-e", "include @out/virt-pi5.resc")
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), install.Env...), "XDG_CONFIG_HOME="+t.TempDir(), "TMPDIR="+t.TempDir())
	monitor, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output := renodeOutput(t, cmd)
	// RP1 answers only if the PCIe port, its windows and the link's timer all work.
	// The watchdog then resets the machine, from a timer of its own.
	_, _ = io.WriteString(monitor, `emulation RunFor "0.001"
uart10 WriteLine "g"
uart10 WriteLine "r 1000128000"
emulation RunFor "0.3"
uart10 WriteLine "r 107c0138b0"
uart10 WriteLine "w 107d200024 5a000100"
uart10 WriteLine "w 107d20001c 5a000020"
emulation RunFor "0.02"
uart10 WriteLine "r 1000128000"
emulation RunFor "0.01"
quit
`)
	output.await("read 00011de4")
	output.await("Unmodelled access to mailbox")
	if line := output.await("read 0"); !strings.Contains(line, "read 00000000") {
		t.Errorf("the unmodelled register gave %s", line)
	}
	if line := output.await("read "); strings.Contains(line, "00011de4") {
		t.Errorf("RP1 is still there after the reset: %s", line)
	}
	output.await("Renode is quitting")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestSoakRenodeRepeatsOnABusyHost(t *testing.T) {
	testenv.Soak(t)
	renodeRepeats(t, 2, 10)
	for range runtime.NumCPU() {
		burner := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
		if err := burner.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = burner.Wait() })
	}
	renodeRepeats(t, 2, 10)
}

func TestSoakRenodeRunsAThousandScenariosInFlatMemory(t *testing.T) {
	testenv.Soak(t)
	const mostMegabytes = 2000
	dir := renodeProject(t, map[string]string{"boot": renodeProbe + "expect \"probe> \"\nsend \"g\"\nsend \"r 1000128000\"\nexpect \"read 00011de4\"\n"})
	temporary := t.TempDir()
	cmd := command(t, dir, renodeLauncher(t, dir, ""), "TMPDIR="+temporary, "test", "--repeat", "1000", "--jobs", "2")
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "1000 passed") {
		t.Fatalf("%v:\n%s", err, output)
	}
	// This is the peak of the largest process, workers included.
	if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10; peak > mostMegabytes {
		t.Errorf("a process grew to %d MiB", peak)
	}
	for _, pid := range renodePids(dir) {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is left", pid)
		}
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
}
