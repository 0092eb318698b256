package renode

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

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

func TestWhatARenodeThatDiedHasCompiledIsNotKept(t *testing.T) {
	privateCache(t)
	const source = "class C { }"
	script := fmt.Sprintf("#!/bin/sh\necho half >\"$XDG_CONFIG_HOME/%s\"\nkill -KILL $$\n", new(home).compiled(source))
	in := Install{Launcher: testenv.Write(t, t.TempDir(), "renode", script)}
	if _, err := compile(t.Context(), in, "c.cs", source); err != nil {
		t.Fatal(err)
	}
	if kept, ok := cacheEntry("assembly", in.identity, source).load(); ok {
		t.Errorf("the cache holds %q", kept)
	}
}

func TestFindSaysWhereItLooksAndNeverLooksInTheProject(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Write(t, ".", "tools/renode/bin/renode", "#!/bin/sh\n")
	t.Setenv(LauncherVariable, "")
	t.Setenv("PATH", "")
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	if in, err := Find(); err == nil {
		t.Errorf("with no home, found %s", in.Launcher)
	}
	privateCache(t)
	if _, err := Find(); err == nil || !strings.Contains(err.Error(), filepath.Join(cacheHome(), "tools", "renode")) {
		t.Errorf("the advice is %v", err)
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
