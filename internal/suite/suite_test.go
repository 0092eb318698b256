package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func TestAutoShard(t *testing.T) {
	const slurm = "SLURM_ARRAY_TASK_"
	for variables, want := range map[string]Shard{
		"CI_NODE_INDEX=2 CI_NODE_TOTAL=3":              {2, 3},
		"JOB_COMPLETION_INDEX=0 VOLN_VP_SHARD_COUNT=4": {1, 4},
		"JOB_COMPLETION_INDEX=0":                       {},
		"~ID=0 ~MIN=0 ~MAX=3 ~COUNT=4":                 {1, 4},
		"~ID=5 ~MIN=1 ~MAX=5 ~COUNT=3 ~STEP=2":         {3, 3},
		"~ID=2 ~MIN=1 ~MAX=9 ~COUNT=3":                 {},
		"":                                             {},
	} {
		env := map[string]string{}
		for _, entry := range strings.Fields(strings.ReplaceAll(variables, "~", slurm)) {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		if got, err := ParseShard("auto", func(name string) string { return env[name] }); (err != nil) != (want == Shard{}) || err == nil && got != want {
			t.Errorf("%s: got %v, %v", variables, got, err)
		}
	}
}

func TestShardsPartTheListingAndNoneIsEmpty(t *testing.T) {
	for seed := range 300 {
		var all []*job
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 9), 1, 6).Example(seed) {
			prefix := &scenario.Scenario{Steps: make([]scenario.Step, 1)}
			for range size {
				all = append(all, &job{name: fmt.Sprintf("%02d", len(all)), parsed: &scenario.Scenario{From: prefix}})
			}
		}
		count := 1 + seed%len(all)
		var joined, listing []string
		for index := 1; index <= count; index++ {
			s := &Selection{listed: slices.Clone(all), options: Options{Shard: Shard{index, count}}}
			if err := s.keepShard(); err != nil || len(s.listed) == 0 {
				t.Fatalf("seed %d: shard %d/%d of %d has %d: %v", seed, index, count, len(all), len(s.listed), err)
			}
			joined, listing = append(joined, s.Names()...), s.shard.Listing
		}
		if slices.Sort(joined); !slices.Equal(joined, listing) {
			t.Fatalf("seed %d: the shards hold %v", seed, joined)
		}
	}
}

func TestTheLongestWorkStartsFirst(t *testing.T) {
	dir, loader, h := t.TempDir(), scenario.Loader{}, history{times: map[string]time.Duration{}}
	timed := func(name string, took time.Duration, dependants ...*job) *job {
		sc, err := loader.Load(testenv.Write(t, dir, name, ""))
		if err != nil {
			t.Fatal(err)
		}
		h.times[sc.ID()] = took
		j := &job{name: name, scenario: sc, dependants: dependants}
		h.estimate(j)
		return j
	}
	var s scheduler
	s.enqueue([]*job{timed("short", 1), timed("long", 5), timed("prefix", 2, timed("a", 2), timed("b", 2))})
	if got := []string{s.ready[2].name, s.ready[1].name, s.ready[0].name}; !slices.Equal(got, []string{"prefix", "long", "short"}) {
		t.Errorf("the order is %v", got)
	}
}

func TestEvictionSparesTheRecentAndTheBusy(t *testing.T) {
	store := t.TempDir()
	for age, name := range []string{"recent", "old", "busy"} {
		testenv.Write(t, store, name+"/"+sealFile, `{"run_id": "x", "size": 60}`)
		used := time.Now().Add(-time.Duration(age) * time.Hour)
		if err := os.Chtimes(filepath.Join(store, name), used, used); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Write(t, store, "unsealed/state", "")
	lock := flock.New(filepath.Join(store, "busy.lock"))
	if err := lock.RLock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()

	evict(store, 100)
	for name, want := range map[string]bool{"recent": true, "old": false, "busy": true, "unsealed": false} {
		if _, err := os.Stat(filepath.Join(store, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
