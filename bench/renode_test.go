package bench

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
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// renodeGuests returns a directory with hello.elf and probe.elf.
func renodeGuests(b *testing.B) string {
	b.Helper()
	dir := b.TempDir()
	for source, guest := range map[string]string{"signals": "hello.elf", "renode": "probe.elf"} {
		testenv.Run(b, filepath.Join(testenv.Root(), "e2e", "testdata", source, "guest"), "make", "OUT="+dir, filepath.Join(dir, guest))
	}
	return dir
}

// plainRenode runs Monitor commands in Renode on its own, with the settings in
// dir/renode, and quits once marker has been printed count times.
func plainRenode(b *testing.B, dir, commands, marker string, count int) {
	b.Helper()
	install, err := renode.Find()
	if err != nil {
		testenv.Missing(b, "Renode")
	}
	script := testenv.Write(b, dir, "plain.resc", commands)
	cmd := exec.CommandContext(b.Context(), install.Launcher, "--console", "--disable-gui", "--plain", script)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), install.Env, []string{"XDG_CONFIG_HOME=" + dir, "TMPDIR=" + dir})
	monitor, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	defer time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), marker) {
			if count--; count == 0 {
				_, _ = io.WriteString(monitor, "quit\n") // If Renode has gone, Wait says so.
			}
		}
	}
	if err := cmd.Wait(); err != nil || count > 0 {
		b.Fatalf("plain Renode ended with %v, and %q was still to come %d times", err, marker, count)
	}
}

func BenchmarkRenodeBareMetal(b *testing.B) {
	dir := renodeGuests(b)
	testenv.Write(b, dir, "hello.scenario", "board virt-pi5\nkernel hello.elf\nexpect \"slept until\"\n")
	volnVP(b, dir, "board", "render", "virt-pi5", "--output", "out", "--kernel", "hello.elf")
	// The peer keeps the compiled bridge, as we do, and runs to the marker and through the same 100 ms.
	testenv.Write(b, dir, "renode/config", "[general]\ncompiler-cache-enabled = True\n")
	const once = "include $ORIGIN/out/virt-pi5.resc\nemulation RunFor \"0.11\"\n"
	ours := func(n int) func() {
		return func() { volnVP(b, dir, "test", "hello.scenario", "--repeat", fmt.Sprint(n)) }
	}
	plain := func(n int) func() {
		return func() { plainRenode(b, dir, once+strings.Repeat("Clear\n"+once, n-1), "slept until", n) }
	}
	medians(1, ours(1), plain(1)) // Both fill their caches.

	cold := medians(3, ours(1), plain(1))
	faster(b, "One bare-metal Pi 5 scenario, cold", "3x", cold[0], cold[1], "a plain renode script")
	suite := medians(1, ours(20), plain(20))
	faster(b, "20 bare-metal Pi 5 scenarios", "3x", suite[0], suite[1], "one plain Renode that clears and reloads")

	record(b, "A rerun under `--watch`, Renode", "0.3 s", "%s", seconds(watchRerun(b, dir, "hello.scenario")))

	const work = "20 bare-metal Pi 5 scenarios, beside Renode's Robot runner"
	runner, err := exec.LookPath("renode-test")
	if err != nil {
		record(b, work, "4x", "not measured: renode-test is not on PATH")
		return
	}
	cases := "*** Test Cases ***\n"
	for i := range 20 {
		cases += fmt.Sprintf(`Hello %d
    Execute Command    include @${CURDIR}/out/virt-pi5.resc
    Create Terminal Tester    sysbus.uart10    defaultPauseEmulation=true
    Wait For Line On Uart    slept until
    Execute Command    emulation RunFor "0.1"
`, i)
	}
	robot := medians(1, func() { testenv.Run(b, dir, runner, testenv.Write(b, dir, "hello.robot", cases)) })
	faster(b, work, "4x", suite[0], robot[0], "renode-test")
}

func BenchmarkRenodeCheckpoint(b *testing.B) {
	dir := b.TempDir()
	kernel, tree, initrd := testenv.Cached(b, testenv.Linux), testenv.Cached(b, testenv.Pi5DTB), testenv.Initramfs(b, dir)
	boot := fmt.Sprintf("board virt-pi5\nkernel %q\ndtb %q\ninitrd %q\nappend console=ttyAMA10\ntimeout 5m\nexpect \"shell# \"\n", kernel, tree, initrd)
	const command = "send \"echo $((6 * 7))\"\nexpect \"42\"\n"
	testenv.Write(b, dir, "boot.scenario", boot)
	for i := range 20 {
		testenv.Write(b, dir, fmt.Sprintf("forked/%d.scenario", i), "from ../boot.scenario\n"+command)
	}
	testenv.Write(b, dir, "whole.scenario", boot+command)

	times := medians(1,
		func() { volnVP(b, dir, "test", "forked", "--jobs", "2") },
		func() { volnVP(b, dir, "test", "whole.scenario", "--repeat", "4", "--jobs", "2") },
	)
	faster(b, "20 Linux scenarios from one boot, virt-pi5", "4x", times[0], 5*times[1], "booting for each, two at a time (4 timed, and scaled)")
}

// renodeNativeDevice is the least that a register in C# can be.
const renodeNativeDevice = `namespace Antmicro.Renode.Peripherals.Bench
{
    public class Native : Bus.IDoubleWordPeripheral
    {
        public void Reset() { }
        public uint ReadDoubleWord(long offset) => 0;
        public void WriteDoubleWord(long offset, uint value) { }
    }
}`

func BenchmarkRenodeGuest(b *testing.B) {
	const (
		reads       = 0x100000
		native      = "1070000000"
		systemTimer = "107c003004" // Its value depends on the time, so each read crosses the bridge.
		gpioInput   = "1f000e0008"
	)
	dir := renodeGuests(b)
	testenv.Write(b, dir, "boards/virt-pi5/Native.cs", renodeNativeDevice)
	testenv.Write(b, dir, "boards/virt-pi5/board.toml", testenv.Read(b, filepath.Join(testenv.Root(), "boards", "virt-pi5", "board.toml"))+
		"\n[[machine.device]]\nname = \"native\"\naddress = 0x"+native+"\nsize = 4\nrenode = \"Bench.Native\"\ncsharp = \"Native.cs\"\n")
	scenario := "board virt-pi5\nkernel probe.elf\nstrict on\ntimeout 5m\nsend \"g\"\n"
	const rounds = 3
	for range rounds {
		for _, address := range []string{native, systemTimer, gpioInput} {
			scenario += fmt.Sprintf("expect \"probe> \"\nsend \"p %s %x\"\nexpect \"read \"\n", address, reads)
		}
		scenario += "send \"s 989680\"\nexpect \"awake\"\n"
	}
	testenv.Write(b, dir, "poll.scenario", scenario)
	volnVP(b, dir, "test", "poll.scenario", "--artifacts", "runs")
	results, _ := filepath.Glob(filepath.Join(dir, "runs", "*", result.RunFile))
	var run result.Run
	if err := json.Unmarshal([]byte(testenv.Read(b, results[0])), &run); err != nil {
		b.Fatal(err)
	}
	var spans [4][]time.Duration
	steps, timed := run.Scenarios[0].Steps, 0
	for i, step := range steps {
		if strings.Contains(step.Text, `"read "`) || strings.Contains(step.Text, "awake") {
			spans[timed%len(spans)] = append(spans[timed%len(spans)], step.HostTime-steps[i-1].HostTime)
			timed++
		}
	}
	median := func(i int) time.Duration { return slices.Sorted(slices.Values(spans[i]))[rounds/2] }
	overhead(b, "A million register reads through a Go model", "8x at most", median(1), median(0), "a native C# register")
	overhead(b, "A guest that polls a GPIO input a million times", "1.5x at most", median(2), median(0), "a native C# register")
	record(b, "10 idle guest seconds", "under 0.5 s", "%s", seconds(median(3)))
}
