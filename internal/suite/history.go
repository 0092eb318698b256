package suite

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
)

// unknownDuration puts a scenario that was never timed among the long ones.
const unknownDuration = 10 * time.Second

// history is how long a project's scenarios last took. It only orders the
// work, so a cache that is missing, broken or read-only is no error.
type history struct {
	path  string
	times map[string]time.Duration // by scenario file
}

func loadHistory(root string) history {
	var h history
	if cache, err := os.UserCacheDir(); err == nil {
		h.path = filepath.Join(cache, "voln-vp", "durations", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(root))))
	}
	text, _ := os.ReadFile(h.path)
	if json.Unmarshal(text, &h.times) != nil || h.times == nil {
		h.times = map[string]time.Duration{}
	}
	return h
}

// estimate gives j and its dependants the time of all the work that each stands before.
func (h history) estimate(j *job) time.Duration {
	var known bool
	if j.estimate, known = h.times[j.scenario.ID()]; !known {
		j.estimate = unknownDuration
	}
	for _, dependant := range j.dependants {
		j.estimate += h.estimate(dependant)
	}
	return j.estimate
}

func (h history) save(jobs []*job) {
	for _, j := range jobs {
		if j.record.Outcome == result.Pass {
			h.times[j.scenario.ID()] = j.record.HostTime
		}
	}
	if h.path != "" && os.MkdirAll(filepath.Dir(h.path), 0o777) == nil {
		_ = evidence.WriteJSON(h.path, h.times)
	}
}
