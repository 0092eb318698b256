package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// writeTracefiles writes runs of one program of 200 files, about 2 MB each, and returns their names.
func writeTracefiles(b *testing.B, dir string, megabytes int) (names []string) {
	b.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for size := 0; size < megabytes*1e6; {
		var text strings.Builder
		for file := range 200 {
			fmt.Fprintf(&text, "TN:\nSF:/src/module%d/file%d.c\n", file/10, file)
			for line := 1; line < 1000; line += 40 {
				fmt.Fprintf(&text, "FN:%d,module%d_function%d\nFNDA:%d,module%[2]d_function%[3]d\n", line, file, line, random.IntN(50))
			}
			for line := 1; line < 1000; line += 2 {
				count := random.IntN(3) * random.IntN(500) * min(line%23, 1)
				fmt.Fprintf(&text, "DA:%d,%d\n", line, count)
				if line%8 == 3 {
					fmt.Fprintf(&text, "BRDA:%d,0,0,%d\nBRDA:%[1]d,0,1,%[3]d\n", line, count/2, count-count/2)
				}
			}
			text.WriteString("end_of_record\n")
		}
		names = append(names, fmt.Sprintf("run%03d.info", len(names)))
		testenv.Write(b, dir, names[len(names)-1], text.String())
		size += text.Len()
	}
	return names
}

func BenchmarkUniteLCOV(b *testing.B) {
	dir := b.TempDir()
	files := writeTracefiles(b, dir, 200)
	ours := append([]string{"coverage", "--no-misses", "--lcov", "ours.lcov"}, files...)
	lcov := []string{"--quiet", "--rc", "lcov_branch_coverage=1", "--output-file", "lcov.lcov"}
	// lcov needs minutes for them all, and the same time for each.
	few := files[:len(files)/10]
	for _, file := range few {
		lcov = append(lcov, "--add-tracefile", file)
	}
	times := medians(3,
		func() { volnVP(b, dir, ours...) },
		func() {
			testenv.Run(b, dir, "grcov", append([]string{"--branch", "-t", "lcov", "-o", "grcov.lcov"}, files...)...)
		},
	)
	faster(b, "Unite 200 MB of LCOV", "2x", times[0], times[1], "grcov")
	lcovTime := medians(1, func() { testenv.Run(b, dir, "lcov", lcov...) })[0] * time.Duration(len(files)) / time.Duration(len(few))
	faster(b, "Unite 200 MB of LCOV", "20x", times[0], lcovTime, "lcov, whose time is scaled up from a tenth of the files")

	tenth := ours[:len(ours)-len(files)+len(few)]
	volnVP(b, dir, tenth...)
	if got, want := volnVP(b, dir, "coverage", "ours.lcov"), volnVP(b, dir, "coverage", "lcov.lcov"); got != want {
		b.Error("our union is not lcov's")
	}
	record(b, "Memory to unite LCOV of 100,000 lines", "the same for any input", "%.0f MB for 20 MB, %.0f MB for 200 MB", peakMemory(b, dir, tenth...), peakMemory(b, dir, ours...))
}

func BenchmarkTargetCoverage(b *testing.B) {
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../e2e/testdata/coverage/guest")); err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name, image, settings string
		rounds                int
	}{
		{"loops on QEMU", "sieve-aarch64.elf", "board virt", 2500},
		{"loops on Renode", "sieve-thumb.elf", "board stm32f405\nbackend renode", 1500},
		{"calls on Renode", "calls-thumb.elf", "board stm32f405\nbackend renode", 1500},
	} {
		testenv.Run(b, dir, "make", "./"+c.image, fmt.Sprint("EXTRA=-DROUNDS=", c.rounds))
		testenv.Write(b, dir, "sieve.scenario", fmt.Sprintf("%s\nkernel %s\nsettle 0\nexpect \"computed\"\n", c.settings, c.image))
		times := medians(3,
			func() { volnVP(b, dir, "test", "sieve.scenario", "--coverage", "sieve.info") },
			func() { volnVP(b, dir, "test", "sieve.scenario") },
		)
		overhead(b, "A CPU-bound guest with --coverage: "+c.name, "at most 2x", times[0], times[1], "a run without")
	}
}
