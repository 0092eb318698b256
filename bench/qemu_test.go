package bench

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// readUntil reads r up to and including marker.
func readUntil(r *bufio.Reader, marker string) error {
	for seen := ""; !strings.HasSuffix(seen, marker); {
		text, err := r.ReadString(marker[len(marker)-1])
		if err != nil {
			return fmt.Errorf("no %q after %q: %w", marker, seen+text, err)
		}
		seen = seen[max(0, len(seen)-len(marker)):] + text
	}
	return nil
}

// bareQEMU boots virt with no more than a guest needs, and plays a dialogue of
// markers and replies. It returns the time to the last marker, before any clean-up.
func bareQEMU(dir string, args []string, dialogue ...string) (time.Duration, error) {
	start := time.Now()
	cmd := exec.Command("qemu-system-aarch64", append(strings.Fields("-machine virt -cpu cortex-a57 -m 1G -display none -monitor none -nic none -serial stdio"), args...)...)
	cmd.Dir = dir
	keys, _ := cmd.StdinPipe()
	screen, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	console := bufio.NewReader(screen)
	for i, text := range dialogue {
		if i%2 == 1 {
			fmt.Fprint(keys, text)
		} else if err := readUntil(console, text); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

func helloDir(b *testing.B) string {
	dir := b.TempDir()
	testenv.Run(b, filepath.Join(testenv.Root(), "examples", "hello"), "make", "OUT="+dir)
	testenv.Write(b, dir, "boot.scenario", "board virt\nkernel hello.elf\nsettle 0s\nexpect \"is ready\"\n")
	return dir
}

func BenchmarkQEMUTinyGuest(b *testing.B) {
	dir := helloDir(b)
	var toMarker []time.Duration
	times := medians(41, func() { volnVP(b, dir, "test", "boot.scenario") }, func() {
		took, err := bareQEMU(dir, []string{"-kernel", "hello.elf"}, "is ready")
		if toMarker = append(toMarker, took); err != nil {
			b.Fatal(err)
		}
	})
	overhead(b, "`test` of a tiny guest on QEMU, whole command", "1.3x", times[0], median(toMarker), "bare QEMU to the marker")
	overhead(b, "The same", "", times[0], times[1], "bare QEMU to the marker and its end")
	record(b, "Our own memory in that", "30 MB", "%.0f MB", peakMemory(b, dir, "test", "boot.scenario"))
}

func BenchmarkQEMUThousandScenarios(b *testing.B) {
	dir := helloDir(b)
	few := peakMemory(b, dir, "test", "--repeat", "100")
	var many float64
	took := medians(1, func() { many = peakMemory(b, dir, "test", "--repeat", "1000") })[0]
	record(b, "1,000 tiny scenarios on QEMU", "flat memory", "%s, %.0f MB (%.0f MB for 100)", seconds(took), many, few)
}

// The console's source is a script, as no emulated UART is fast enough to load it.
func BenchmarkConsoleMatching(b *testing.B) {
	dir := b.TempDir()
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, "[%5d.%06d] \x1b[32mUSB %d-1\x1b[0m: Reset high-speed device number %d, Bus error count 0, Internal queue OK\r\n", i/100, i*37, i%7, i)
	}
	const size = 200e6
	testenv.Write(b, dir, "log", strings.Repeat(lines.String(), size/lines.Len())+"result: 42 passed\n")
	testenv.Write(b, dir, "bin/qemu-system-aarch64", "#!/bin/sh\n[ \"$1\" = --version ] && exec echo stand-in\nexec cat log\n")
	testenv.Write(b, dir, "kernel", "none")
	testenv.Write(b, dir, "a.scenario", "board virt\nkernel kernel\nforbid \"ERROR\"\nexpect /result: (?P<n>\\d+) passed/\n")
	b.Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	var memory float64
	took := medians(3, func() { memory = peakMemory(b, dir, "test", "a.scenario") })[0]
	record(b, "Console matching: 200 MB cleaned, searched for a pattern, a `forbid` and faults, and logged", "200 MB/s", "%.0f MB/s, %.0f MB", size/1e6/took.Seconds(), memory)
}

func BenchmarkQEMULinuxFromOneBoot(b *testing.B) {
	const scenarios = 20
	dir, kernel := b.TempDir(), testenv.Cached(b, testenv.Linux)
	testenv.Initramfs(b, dir)
	testenv.Write(b, dir, "boot.txt", fmt.Sprintf("board virt\nkernel %q\ninitrd initramfs.cpio\nsettle 0s\nexpect \"shell# \"\n", kernel))
	for i := range scenarios {
		testenv.Write(b, dir, fmt.Sprint(i, ".scenario"), "from boot.txt\nsend \"uname -m\"\nexpect \"aarch64\"\n")
	}
	times := medians(1, func() { volnVP(b, dir, "test", "--jobs", "2") }, func() {
		var boots errgroup.Group
		boots.SetLimit(2)
		for range scenarios {
			boots.Go(func() error {
				_, err := bareQEMU(dir, []string{"-kernel", kernel, "-initrd", "initramfs.cpio"}, "shell# ", "uname -m\r", "aarch64")
				return err
			})
		}
		if err := boots.Wait(); err != nil {
			b.Fatal(err)
		}
	})
	faster(b, "20 Linux scenarios from one boot, QEMU", "4x", times[0], times[1], "booting QEMU for each, two at a time")
}

// watchRerun returns the median time from a change of file to the end of the rerun under --watch.
func watchRerun(b *testing.B, dir, file string) time.Duration {
	cmd := exec.Command(binary, "test", "--watch", file)
	cmd.Dir = dir
	pipe, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
	out, text := bufio.NewReader(pipe), testenv.Read(b, filepath.Join(dir, file))
	awaitPass := func() {
		if err := errors.Join(readUntil(out, "PASS: "), readUntil(out, "Watching")); err != nil {
			b.Fatal(err)
		}
	}
	awaitPass()
	return medians(9, func() {
		text += "\n"
		testenv.Write(b, dir, file, text)
		awaitPass()
	})[0]
}

func BenchmarkQEMUWatch(b *testing.B) {
	record(b, "A rerun under `--watch`, QEMU", "0.3 s", "%s", seconds(watchRerun(b, helloDir(b), "boot.scenario")))
}
