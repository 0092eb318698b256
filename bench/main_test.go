// Package bench measures voln-vp beside its peers. `make bench` runs each
// benchmark once and prints one table; nothing here passes or fails on time.
package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

var (
	binary string   // the voln-vp to measure
	table  []string // rows of Markdown
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "voln-vp-bench")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = testenv.Build(dir, "-buildvcs=false")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
	if len(table) > 0 {
		fmt.Printf("\n| Work | Measured | Target |\n|---|---|---|\n%s\n", strings.Join(table, "\n"))
	}
}

// record adds a row to the table.
func record(b *testing.B, work, target, format string, args ...any) {
	b.Helper()
	row := fmt.Sprintf("| %s | %s | %s |", work, fmt.Sprintf(format, args...), target)
	b.Log(row)
	table = append(table, row)
}

// medians times the contenders in turn, rounds times over, so that a drifting host treats them alike.
func medians(rounds int, contenders ...func()) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, run := range contenders {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	middle := make([]time.Duration, len(contenders))
	for i := range times {
		middle[i] = median(times[i])
	}
	return middle
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// faster records how many times faster ours was than a peer.
func faster(b *testing.B, work, target string, ours, peer time.Duration, peerName string) {
	b.Helper()
	record(b, work, target, "%.1fx faster than %s (%s against %s)", peer.Seconds()/ours.Seconds(), peerName, seconds(ours), seconds(peer))
}

// overhead records ours as a multiple of a baseline's time.
func overhead(b *testing.B, work, target string, ours, base time.Duration, baseName string) {
	b.Helper()
	record(b, work, target, "%.2fx the time of %s (%s against %s)", ours.Seconds()/base.Seconds(), baseName, seconds(ours), seconds(base))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3g s", d.Seconds()) }

// volnVP runs a command that must pass, in dir.
func volnVP(b *testing.B, dir string, args ...string) string {
	b.Helper()
	return testenv.Run(b, dir, binary, args...)
}

// peakMemory runs a command that must pass, and returns the most megabytes
// that voln-vp itself held. The kernel's own account would include its children.
func peakMemory(b *testing.B, dir string, args ...string) float64 {
	b.Helper()
	var output bytes.Buffer
	cmd := exec.CommandContext(b.Context(), binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	peak := 0.0
	for {
		select {
		case err := <-done:
			if err != nil {
				b.Fatalf("%v: %v\n%s", cmd, err, &output)
			}
			return peak
		case <-time.After(time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
				kibibytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
				peak = kibibytes * 1024 / 1e6
			}
		}
	}
}
