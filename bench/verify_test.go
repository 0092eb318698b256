package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

const (
	treeFiles    = 50_000
	idleManifest = "version = 1\n[gates.idle]\nkind = \"command\"\ncommand = [\"true\"]\n"

	// The script that a team would write. It does less than voln-vp: it looks
	// for no drift and no secret, and does not compare its archive with its hashes.
	scriptedRecord = `mkdir "$1" && git ls-files -z --cached --others --exclude-standard >"$1/list" &&
		git rev-parse HEAD >"$1/git" && git status --porcelain >>"$1/git" &&
		xargs -0 sha256sum <"$1/list" >"$1/source.sha256" && tar --null -T "$1/list" -cf "$1/source.tar" &&
		cd "$1" && sha256sum list git source.sha256 source.tar >SHA256SUMS`
	scriptedCheck = `sha256sum --quiet -c "$1/source.sha256" && cd "$1" && sha256sum --quiet -c SHA256SUMS`
)

func treeFile(i int) string { return fmt.Sprintf("module%02d/part%02d/file%d.c", i/1000, i/50%20, i) }

// commitTree commits what script stages, and waits until the disk has caught up.
func commitTree(b *testing.B, dir, script string) {
	testenv.Run(b, dir, "sh", "-ec", script+`
		git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm tree; git status --short; sync`)
}

// BenchmarkReceipt records and re-checks a committed tree whose files have 4 kB on average.
func BenchmarkReceipt(b *testing.B) {
	dir, out := b.TempDir(), b.TempDir()
	random, text := rand.New(rand.NewPCG(1, 2)), strings.Repeat("static int step(int state) { return state + 1; }\n", 2000)
	for i := range treeFiles {
		testenv.Write(b, dir, "0/"+treeFile(i), fmt.Sprintf("// %d\n%s", i, text[:min(len(text), int(random.ExpFloat64()*4000))]))
	}
	testenv.Write(b, dir, "verification.toml", idleManifest)
	// One uncompressed pack is far quicker to write than loose objects.
	commitTree(b, dir, "git init -q; git -c core.bigFileThreshold=1 -c core.compression=0 add .")

	round := 0
	fresh := func() string {
		round++
		return filepath.Join(out, fmt.Sprint(round))
	}
	ours := func() {
		receipt := fresh()
		volnVP(b, dir, "verify", "--output", receipt)
		volnVP(b, dir, "receipt", "check", receipt, "--source", ".")
	}
	script := func() {
		receipt := fresh()
		testenv.Run(b, dir, "sh", "-c", scriptedRecord, "sh", receipt)
		testenv.Run(b, dir, "sh", "-c", scriptedCheck, "sh", receipt)
	}
	memory := func() float64 {
		receipt := fresh()
		return max(peakMemory(b, dir, "verify", "--output", receipt), peakMemory(b, dir, "receipt", "check", receipt, "--source", "."))
	}
	times := medians(3, ours, script)
	faster(b, "Record and re-check 50,000 files (200 MB)", "2x", times[0], times[1], "git ls-files, tar and sha256sum")
	var peak float64
	small := medians(1, func() { peak = memory() })[0]
	record(b, "The same, peak memory", "under 150 MB", "%.0f MB", peak)
	if err := os.RemoveAll(out); err != nil {
		b.Fatal(err)
	}

	// Nine more copies, as hard links, which are made in a fraction of the time.
	for i := range 9 * treeFiles {
		link := filepath.Join(dir, fmt.Sprint(1+i/treeFiles), treeFile(i%treeFiles))
		if i%50 == 0 {
			if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
				b.Fatal(err)
			}
		}
		if err := os.Link(filepath.Join(dir, "0", treeFile(i%treeFiles)), link); err != nil {
			b.Fatal(err)
		}
	}
	commitTree(b, dir, "for copy in 1 2 3 4 5 6 7 8 9; do git read-tree --prefix=$copy/ HEAD:0; done")
	large := medians(1, func() { peak = memory() })[0]
	record(b, "The same, 500,000 files (2 GB)", "linear", "%.1fx the time of 50,000 (%s), in %.0f MB", large.Seconds()/small.Seconds(), seconds(large), peak)
}

// BenchmarkNoisyGate runs a gate that prints 5 GB, with a secret to look for.
func BenchmarkNoisyGate(b *testing.B) {
	b.Setenv("BENCH_TOKEN", "not-a-real-token")
	peak := func(bytes int64) float64 {
		dir := b.TempDir()
		defer os.RemoveAll(dir)
		testenv.Write(b, dir, "verification.toml", strings.Replace(idleManifest, `["true"]`,
			fmt.Sprintf(`["sh", "-c", "yes 'Compiling one more unit of the firmware' | head -c %d"]`, bytes), 1))
		return peakMemory(b, dir, "verify")
	}
	record(b, "A gate that prints 5 GB, peak memory", "as for 5 MB", "%.0f MB, against %.0f MB for 5 MB", peak(5e9), peak(5e6))
}
