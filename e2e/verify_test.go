package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func TestVerify(t *testing.T) { scripts(t, "verify") }

func TestInit(t *testing.T) {
	cache := strings.TrimSpace(testenv.Run(t, ".", "go", "env", "GOCACHE"))
	scripts(t, "init", "RUST_BIN="+testenv.Cached(t, "tools/rust/bin"), "GOCACHE="+cache, "CARGO_HOME="+t.TempDir())
}

func TestOurOwnManifestPlacesEveryPackage(t *testing.T) {
	volnVP(t, testenv.Root(), "inventory").want(0, "internal/verify")
}

func readReceipt(t *testing.T, dir string) *result.Receipt {
	t.Helper()
	wantValid(t, dir, result.ReceiptFile)
	var r result.Receipt
	if err := json.Unmarshal([]byte(testenv.Read(t, filepath.Join(dir, result.ReceiptFile))), &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

// lockingProject has a gate whose processes, one of them a daemon, hold a lock
// for as long as any of them lives. The gate runs script once it has the lock.
func lockingProject(t *testing.T, script string) (dir, lock string) {
	testenv.Tool(t, "flock")
	testenv.Tool(t, "setsid")
	dir, lock = t.TempDir(), filepath.Join(t.TempDir(), "lock")
	testenv.Write(t, dir, "verification.toml", fmt.Sprintf(`version = 1
run.env.LOCK = %q
gates.first = { kind = "command", command = ["echo", "done"] }
gates.second = { kind = "command", command = ["sh", "-ec", 'exec 9>"$LOCK"; flock 9; setsid sleep 300 >/dev/null 2>&1 & %s'] }
gates.third = { kind = "command", command = ["true"] }`, lock, script))
	return dir, lock
}

func wantNoGateProcess(t *testing.T, lock string) {
	t.Helper()
	probe := flock.New(lock)
	defer probe.Close()
	waitUntil(t, "the gate's processes have ended", func() bool {
		free, _ := probe.TryLock()
		return free
	})
}

func TestSignalDuringAGate(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		dir, lock := lockingProject(t, `echo started; echo "$API_TOKEN" >"$VOLN_VP_OUT/note"; touch "$LOCK.held"; sleep 300`)
		out, tmp := filepath.Join(t.TempDir(), "receipt"), t.TempDir()
		cmd := command(t, dir, "API_TOKEN=hunter2-hunter2", "TMPDIR="+tmp, "verify", "--output", out)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		waitUntil(t, "the gate runs", func() bool {
			_, err := os.Stat(lock + ".held")
			return err == nil
		})
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		wantNoGateProcess(t, lock)

		waitUntil(t, "the gates' own directory is gone", func() bool {
			left, err := os.ReadDir(tmp)
			return err == nil && len(left) == 0
		})
		if note, _ := os.ReadFile(filepath.Join(out, "gates/second/out/note")); string(note) != map[syscall.Signal]string{syscall.SIGINT: "***\n"}[signal] {
			t.Errorf("after %v the receipt holds %q", signal, note)
		}

		r := readReceipt(t, out)
		if r.Outcome != result.Fail || r.Gates[0].Outcome != result.Pass || r.Gates[1].Outcome == result.Pass || r.Gates[2].Outcome != result.NotRun {
			t.Errorf("after %v: %+v", signal, r)
		}
		if signal == syscall.SIGKILL {
			volnVP(t, dir, "receipt", "check", out).want(1, "did not finish")
			continue
		}
		volnVP(t, dir, "receipt", "check", out).want(1, "its run failed: interrupted")
		if log := testenv.Read(t, filepath.Join(out, r.Gates[1].Commands[0].Stdout)); cmd.ProcessState.ExitCode() != 130 || log != "started\n" {
			t.Errorf("exit code %d, log %q", cmd.ProcessState.ExitCode(), log)
		}
	}
}

// killAtRandom kills runs all along their course. One that was not whole must
// not read as a pass, and one that reads as a pass must be whole.
func killAtRandom(t *testing.T, rounds int) {
	dir, lock := lockingProject(t, "echo quick")
	started := time.Now()
	volnVP(t, dir, "verify").want(0)
	whole, random := time.Since(started), rand.New(rand.NewPCG(5, uint64(rounds)))
	for round := range rounds {
		out := filepath.Join(t.TempDir(), "receipt")
		cmd := command(t, dir, "verify", "--output", out)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(1.1 * float64(whole) * (float64(round) + random.Float64()) / float64(rounds)))
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		wantNoGateProcess(t, lock)

		var r result.Receipt
		text, _ := os.ReadFile(filepath.Join(out, result.ReceiptFile))
		_ = json.Unmarshal(text, &r) // It may not be there yet.
		if checked := volnVP(t, dir, "receipt", "check", out); (checked.code == 0) != (r.Outcome == result.Pass) || r.Completed != (r.Outcome == result.Pass) {
			t.Fatalf("receipt check exits with %d on:\n%s", checked.code, text)
		}
	}
}

func TestKillAtAnyMoment(t *testing.T) { killAtRandom(t, 12) }

func TestSoakKillAtAnyMoment(t *testing.T) {
	testenv.Soak(t)
	killAtRandom(t, 400)
}
