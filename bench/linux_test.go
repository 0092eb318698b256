package bench

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// shellBanner is the last whole line before BusyBox's prompt. Renode logs only whole lines.
const shellBanner = "for a list of built-in commands"

// BenchmarkLinuxOnThePi5 boots Debian's kernel to a shell. Plain Renode takes
// minutes, so it is given three times our time unless VOLN_VP_SOAK is set.
func BenchmarkLinuxOnThePi5(b *testing.B) {
	const work, target, patience = "Debian's Linux to a shell on `virt-pi5`", "2x", 3
	if _, err := renode.Find(); err != nil {
		testenv.Missing(b, "Renode")
	}
	dir := b.TempDir()
	inputs := []string{
		"--kernel", testenv.Cached(b, testenv.Linux), "--dtb", testenv.Cached(b, testenv.Pi5DTB),
		"--initrd", testenv.Initramfs(b, dir), "--append", "console=ttyAMA10",
	}
	volnVP(b, dir, append([]string{"board", "render", "virt-pi5", "--output", "plain"}, inputs...)...)
	volnVP(b, dir, "board", "check", "virt-pi5") // Fills the caches that a user has after a first run.
	testenv.Write(b, dir, "boot.scenario", "board virt-pi5\nsettle 0s\ntimeout 10m\nexpect \""+shellBanner+"\"\n")
	ours := medians(1, func() { volnVP(b, dir, append([]string{"test", "boot.scenario"}, inputs...)...) })[0]

	limit := patience * ours
	if os.Getenv("VOLN_VP_SOAK") != "" {
		limit = time.Hour
	}
	if peer, finished := plainLinuxBoot(b, dir, limit); finished {
		faster(b, work, target, ours, peer, "the rendered board in plain Renode")
	} else {
		record(b, work, target, "Over %dx faster than the rendered board in plain Renode (%s; that had no shell after %s)", patience, seconds(ours), seconds(limit))
	}
}

// plainLinuxBoot runs the rendered script, and returns how long the shell took to come.
func plainLinuxBoot(b *testing.B, dir string, limit time.Duration) (took time.Duration, finished bool) {
	b.Helper()
	in, err := renode.Find()
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(b.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, in.Launcher, "--console", "--disable-gui", "--plain", "-e", "include @plain/virt-pi5.resc; start")
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), in.Env...), "XDG_CONFIG_HOME="+filepath.Join(dir, "config"), "TMPDIR="+dir)
	if _, err := cmd.StdinPipe(); err != nil { // Renode ends when its input does.
		b.Fatal(err)
	}
	output, err := cmd.StdoutPipe()
	start := time.Now()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	var last string
	started := false
	for lines := bufio.NewScanner(output); !finished && lines.Scan(); {
		last = lines.Text()
		started = started || strings.Contains(last, "Machine started")
		finished = strings.Contains(last, shellBanner)
	}
	took, timedOut := time.Since(start), ctx.Err() != nil
	cancel()
	_ = cmd.Wait() // It was killed.
	if !finished && (!timedOut || !started) {
		b.Fatalf("plain Renode did not run the guest: %s", last)
	}
	b.Logf("plain Renode's last line: %s", last)
	return took, finished
}
