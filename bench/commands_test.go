package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// sizedProject makes a Go project with n source files and n scenarios, and beside
// it, in the parent directory, tool output of 40 n records.
func sizedProject(b *testing.B, n int) string {
	dir := filepath.Join(b.TempDir(), "project")
	testenv.Write(b, dir, "go.mod", "module example.com/sized\n\ngo 1.26\n")
	for i := range n {
		testenv.Write(b, dir, fmt.Sprintf("p%d/f%d.go", i/100, i), "package p\n")
		testenv.Write(b, dir, fmt.Sprintf("p%d/s%d.scenario", i/100, i), "board virt\nkernel image\nexpect /ready \\d+/ within 1s\n")
	}
	testenv.Write(b, dir, "verification.toml", idleManifest+"[areas.all]\npackages = [\"**\"]\n")

	records := 40 * n
	tap, csv, lcov := fmt.Appendf(nil, "1..%d\n", records), []byte("time [us],gpio17\n"), []byte("SF:a.c\n")
	for i := 1; i <= records; i++ {
		tap = fmt.Appendf(tap, "ok %d - case %[1]d\n", i)
		csv = fmt.Appendf(csv, "%d,%d\n", i, i%2)
		lcov = fmt.Appendf(lcov, "DA:%d,1\n", i)
	}
	testenv.Write(b, dir, "../tests.tap", string(tap))
	testenv.Write(b, dir, "../log.csv", string(csv))
	testenv.Write(b, dir, "../lines.info", string(lcov)+"end_of_record\n")
	return dir
}

// BenchmarkCommands times the commands that have no peer. Later ones read what
// earlier ones wrote, and # stands for the round.
func BenchmarkCommands(b *testing.B) {
	const rounds, files, records = 3, "20 and 10,000 files", "400 and 200,000 records"
	small, large := sizedProject(b, 10), sizedProject(b, 5000)
	timer := func(dir, command string) func() {
		round := 0
		return func() {
			round++
			if command == "init" {
				os.Remove(filepath.Join(dir, "verification.toml"))
			}
			volnVP(b, dir, strings.Fields(strings.ReplaceAll(command, "#", strconv.Itoa(round)))...)
		}
	}
	for _, row := range []struct{ name, command, sizes string }{
		{"--version", "--version", ""},
		{"boards", "boards", ""},
		{"doctor", "doctor", ""},
		{"board show", "board show virt-pi5", ""},
		{"board render", "board render virt-pi5 --output ../board#", ""},
		{"board check", "board check virt-pi5", ""},
		{"test --list", "test --list", files},
		{"verify", "verify --output ../receipt#", files},
		{"verify --shard", "verify --shard 1/1 --output ../shard#", ""},
		{"receipt check", "receipt check ../receipt#", files},
		{"receipt diff", "receipt diff ../receipt# ../shard#", files},
		{"receipt merge", "receipt merge ../shard# --output ../merged#", files},
		{"inventory", "inventory --receipt ../receipt#", files},
		{"init", "init", files},
		{"prune", "prune --all", ""},
		{"judge", "judge tap ../tests.tap", records},
		{"coverage", "coverage ../lines.info", records},
		{"trace convert", "trace convert ../log.csv --output ../log#.trace", records},
		{"trace check", "trace check ../log#.trace", records},
	} {
		times := medians(rounds, timer(small, row.command), timer(large, row.command))
		if row.sizes == "" {
			record(b, "`"+row.name+"`", "", "%s", seconds(times[0]))
		} else {
			record(b, "`"+row.name+"`, on "+row.sizes, "", "%s and %s", seconds(times[0]), seconds(times[1]))
		}
	}
}
