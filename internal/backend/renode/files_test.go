package renode

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

func privateCache(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
}

func TestACacheEntryIsWholeOrAbsent(t *testing.T) {
	privateCache(t)
	e := cacheEntry("test", "a")
	var writers sync.WaitGroup
	for i := range byte(4) {
		writers.Go(func() {
			for range 5 {
				e.store(bytes.Repeat([]byte{i}, 1<<16))
				if got, ok := e.load(); !ok || bytes.Count(got, got[:1]) != 1<<16 {
					t.Errorf("loaded %d mixed bytes, found %v", len(got), ok)
				}
			}
		})
	}
	writers.Wait()
	if _, ok := cacheEntry("test", "b").load(); ok {
		t.Error("another entry was found")
	}
	stored := []byte(testenv.Read(t, e.path()))
	stored[len(stored)/2] ^= 1
	testenv.Write(t, filepath.Dir(e.path()), string(e), string(stored))
	if _, ok := e.load(); ok {
		t.Error("a damaged entry was loaded")
	}
}

func TestOnlyAbandonedHomesAreRemoved(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var homes [2]*home
	for i := range homes {
		var err error
		if homes[i], err = newHome(); err != nil {
			t.Fatal(err)
		}
		defer homes[i].remove()
	}
	homes[1].lock.Close()
	for _, h := range homes {
		if err := os.Chtimes(h.path(lockFile), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	removeAbandonedHomes()
	if !isDir(homes[0].dir) || isDir(homes[1].dir) {
		t.Errorf("the home in use is there: %v; the abandoned one: %v", isDir(homes[0].dir), isDir(homes[1].dir))
	}
}

func TestFindPrefersTheSettingThenPathThenOurOwn(t *testing.T) {
	privateCache(t)
	const script = "#!/bin/sh\n"
	prefix := filepath.Join(cacheHome(), "tools", "renode")
	own := testenv.Write(t, prefix, "bin/renode", script)
	testenv.Write(t, prefix, "libexec/renode-cli/Infrastructure.dll", "")
	onPath, chosen := testenv.Write(t, t.TempDir(), "renode", script), testenv.Write(t, t.TempDir(), "mine", script)
	for _, c := range []struct{ setting, path, want string }{{chosen, filepath.Dir(onPath), chosen}, {"", filepath.Dir(onPath), onPath}, {"", "", own}} {
		t.Setenv(LauncherVariable, c.setting)
		t.Setenv("PATH", c.path)
		in, err := Find()
		if isConda := slices.Contains(in.Env, "CONDA_PREFIX="+prefix); err != nil || in.Launcher != c.want || isConda != (c.want == own) {
			t.Errorf("found %+v, %v; want %s", in, err, c.want)
		}
	}
}
