package prune

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

const day = 24 * time.Hour

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func age(t *testing.T, dir string, by time.Duration) {
	must(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-by)))
}

func newRun(t *testing.T, root, record string, old time.Duration) *evidence.Dir {
	dir, err := evidence.Create(root, "", "test")
	must(t, err)
	testenv.Write(t, dir.Path, "logs/uart.log", "ready\n")
	must(t, evidence.WriteJSON(filepath.Join(dir.Path, record), result.Run{RunID: dir.ID}))
	age(t, dir.Path, old)
	return dir
}

func newCheckpoint(t *testing.T, root, name string, old time.Duration) string {
	dir := filepath.Dir(testenv.Write(t, evidence.Checkpoints(root), name+"/memory", "state"))
	testenv.Write(t, "", evidence.CheckpointLock(dir).Path(), "")
	age(t, dir, old)
	return dir
}

func existing(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
}

func TestWhatIsOld(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		options Options
		gone    []int
	}{
		"by age":    {Options{Before: now.Add(-7 * day)}, []int{1, 2, 4}},
		"by number": {Options{Before: now, Keep: 1}, []int{1, 2, 4}},
		"by both":   {Options{Before: now.Add(-7 * day), Keep: 2}, []int{2}},
		"all":       {Options{Before: now}, []int{0, 1, 2, 3, 4}},
		"a dry run": {Options{Before: now, DryRun: true}, []int{0, 1, 2, 3, 4}},
	} {
		root := t.TempDir()
		dirs := []string{
			newRun(t, root, result.RunFile, day).Path, newRun(t, root, result.ReceiptFile, 8*day).Path, newRun(t, root, result.RunFile, 9*day).Path,
			newCheckpoint(t, root, "0a", day), newCheckpoint(t, root, "0b", 8*day),
		}
		c.options.Root = root
		report, err := Prune(t.Context(), c.options)
		must(t, err)
		for i, dir := range dirs {
			want := slices.Contains(c.gone, i)
			listed := slices.ContainsFunc(report.Removed, func(e Entry) bool { return e.Path == dir && e.Bytes > 0 })
			if gone := len(existing(dir)) == 0; listed != want || gone != (want && !c.options.DryRun) {
				t.Errorf("%s: directory %d: listed %v, gone %v", name, i, listed, gone)
			}
		}
	}
}

func TestOnlyWhatIsOursAndIdleGoes(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	home := filepath.Join(root, evidence.HomeName)
	running, renamed, linking := newRun(t, root, result.RunFile, day), newRun(t, root, result.ReceiptFile, day), newRun(t, root, result.RunFile, day)
	linked, usedCheckpoint := newRun(t, elsewhere, result.RunFile, day), newCheckpoint(t, root, "0c", day)
	lock := evidence.CheckpointLock(usedCheckpoint)
	must(t, lock.RLock(), os.Rename(renamed.Path, renamed.Path+"-release"),
		os.Symlink(linked.Path, filepath.Join(home, linked.ID)), os.Symlink(elsewhere, filepath.Join(linking.Path, "out")))
	release := running.Hold()
	others := []string{
		renamed.Path + "-release", filepath.Join(home, linked.ID, result.RunFile),
		testenv.Write(t, home, "20200101-000000-test-abcdef/result.json", `{"of": "another tool"}`),
		testenv.Write(t, home, "notes.txt", ""), testenv.Write(t, home, "checkpoints/mine/file", ""), testenv.Write(t, home, "checkpoints/cafe/file", ""),
	}
	prune := func(wantRemoved, wantInUse int, want []string) {
		t.Helper()
		report, err := Prune(t.Context(), Options{Root: root, Before: time.Now().Add(day)})
		if left := existing(slices.Clone(want)...); err != nil || len(report.Removed) != wantRemoved || len(report.InUse) != wantInUse || !slices.Equal(left, want) {
			t.Fatalf("got %+v, %v; of %q there remain %q", report, err, want, left)
		}
	}
	prune(1, 2, append([]string{running.Path, usedCheckpoint}, others...))
	release()
	must(t, lock.Unlock())
	prune(2, 0, others)
}

func TestMissingDirectories(t *testing.T) {
	root := t.TempDir()
	if _, err := Prune(t.Context(), Options{Root: root}); err != nil || len(existing(filepath.Join(root, evidence.HomeName))) > 0 {
		t.Errorf("a project with no runs: %v, or a directory was made", err)
	}
	if _, err := Prune(t.Context(), Options{Root: root, Artifacts: filepath.Join(root, "misspelt")}); result.CauseOf(err) != result.BadSetting {
		t.Errorf("a missing --artifacts: %v", err)
	}
}
