package suite

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

// Shard is one of Count parts of a selection, counted from 1. The zero value is the whole.
type Shard struct{ Index, Count int }

// ParseShard reads I/N, or "auto" for the share that a CI engine gives this job.
func ParseShard(text string, getenv func(string) string) (Shard, error) {
	if strings.EqualFold(text, "auto") {
		return autoShard(getenv)
	}
	index, count, _ := strings.Cut(text, "/")
	if s := (Shard{number(index), number(count)}); s.valid() {
		return s, nil
	}
	return Shard{}, result.Errorf(result.BadInput, "--shard %q: write I/N with I from 1 to N, or auto", text)
}

func (s Shard) valid() bool { return 1 <= s.Index && s.Index <= s.Count }

// number returns a whole number, or one so negative that no sum with it is valid.
func number(text string) int {
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return -1 << 26
	}
	return int(n)
}

func autoShard(getenv func(string) string) (Shard, error) {
	var s Shard
	var needs string
	switch {
	case getenv("CI_NODE_INDEX") != "":
		s = Shard{number(getenv("CI_NODE_INDEX")), number(getenv("CI_NODE_TOTAL"))}
		needs = "CI_NODE_INDEX from 1 to CI_NODE_TOTAL"
	case getenv("JOB_COMPLETION_INDEX") != "":
		s = Shard{number(getenv("JOB_COMPLETION_INDEX")) + 1, number(getenv("VOLN_VP_SHARD_COUNT"))}
		needs = "VOLN_VP_SHARD_COUNT set to the Job's completions, which Kubernetes does not tell a pod"
	case getenv("SLURM_ARRAY_TASK_ID") != "":
		id, first, last := number(getenv("SLURM_ARRAY_TASK_ID")), number(getenv("SLURM_ARRAY_TASK_MIN")), number(getenv("SLURM_ARRAY_TASK_MAX"))
		step, count := max(number(getenv("SLURM_ARRAY_TASK_STEP")), 1), number(getenv("SLURM_ARRAY_TASK_COUNT"))
		if first >= 0 && (id-first)%step == 0 && (last < 0 || last == first+(count-1)*step) {
			s = Shard{(id-first)/step + 1, count}
		}
		needs = "a Slurm array with no gaps, such as --array=1-4"
	default:
		needs = "a GitLab parallel job, a Kubernetes Indexed Job or a Slurm array; elsewhere write --shard I/N"
	}
	if !s.valid() {
		return s, result.Errorf(result.BadInput, "--shard auto needs %s", needs)
	}
	return s, nil
}

// keepShard cuts the selection down to this shard's part. That follows from
// the listing alone, so shards agree on it without talking to each other.
func (s *Selection) keepShard() error {
	shard := s.options.Shard
	if shard.Count == 0 {
		return nil
	}
	if shard.Count > len(s.listed) {
		return result.Errorf(result.BadInput, "nothing to check in some of %d shards: the selection has only %d scenarios", shard.Count, len(s.listed))
	}
	s.shard = &result.Shard{Index: shard.Index, Count: shard.Count, Listing: s.Names()}
	s.whole = slices.Clone(s.listed)

	// A family shares one boot, so it is split only where it is more than a shard's share.
	var parts [][]*job
	for _, family := range families(s.listed) {
		pieces := (len(family)*shard.Count + len(s.listed) - 1) / len(s.listed)
		for i := range pieces {
			parts = append(parts, family[i*len(family)/pieces:(i+1)*len(family)/pieces])
		}
	}
	slices.SortStableFunc(parts, func(a, b []*job) int { return len(b) - len(a) })
	loads, mine := make([]int, shard.Count), map[*job]bool{}
	for _, part := range parts {
		lightest := slices.Index(loads, slices.Min(loads))
		loads[lightest] += len(part)
		for _, j := range part {
			mine[j] = lightest+1 == shard.Index
		}
	}
	s.listed = slices.DeleteFunc(s.listed, func(j *job) bool { return !mine[j] })
	return nil
}

// hashWhole records the files of every shard's scenarios, so that a merge also notices
// a difference in those that only one shard ran. A shard may lack the images of the others.
func (s *Selection) hashWhole(ctx context.Context) {
	if s.shard == nil {
		return
	}
	s.shard.Inputs = map[string]map[string]string{}
	known := map[string]string{}
	for _, j := range s.whole {
		hashes := map[string]string{}
		add := func(role, path string) {
			if _, tried := known[path]; !tried {
				known[path] = ""
				if file, err := evidence.Hash(ctx, path); err == nil {
					known[path] = file.SHA256
				}
			}
			if known[path] != "" {
				hashes[role] = known[path]
			}
		}
		for role, path := range s.inputsOf(j.parsed) {
			add(string(role), path)
		}
		for i, path := range j.parsed.Traces() {
			add(fmt.Sprint(traceRole, " ", i+1), path)
		}
		role := "scenario file"
		for _, file := range slices.Backward(j.parsed.Sources()) {
			hashes[role], role = file.SHA256, "from of "+role
		}
		s.shard.Inputs[j.name] = hashes
	}
}

// families groups jobs by the first file of their `from` chain that has steps.
func families(jobs []*job) [][]*job {
	var groups [][]*job
	index := map[instance]int{}
	for _, j := range jobs {
		founder := j.parsed
		for founder.From != nil && len(founder.From.Steps) > 0 {
			founder = founder.From
		}
		key := instance{founder, j.round}
		if _, known := index[key]; !known {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], j)
	}
	return groups
}

// instance is a scenario in one round of --repeat.
type instance struct {
	scenario *scenario.Scenario
	round    int
}
