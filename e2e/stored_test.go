package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// Each directory of testdata/stored holds what one version of the formats looked like. None is ever regenerated.
func TestWhatUsersStoredStillOpens(t *testing.T) {
	t.Parallel()
	versions, err := os.ReadDir("testdata/stored")
	if err != nil {
		t.Fatal(err)
	}
	for _, version := range versions {
		if !version.IsDir() {
			continue
		}
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata/stored", version.Name()))); err != nil {
			t.Fatal(err)
		}
		volnVP(t, dir, "receipt", "check", "receipt", "--source", "project").want(0)
		volnVP(t, filepath.Join(dir, "project"), "inventory", "--receipt", "../receipt").want(0, "adds (established)")
		volnVP(t, dir, "trace", "check", "tilt.trace").want(0, "2 rows")
		shards, _ := filepath.Glob(filepath.Join(dir, "runs", "*"))
		volnVP(t, dir, append([]string{"receipt", "merge", "--output", "merged"}, shards...)...).want(0, "2 passed")
	}
}
