package suite

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/voln-vp/voln-vp/internal/result"
)

// memoryPerJob is about what a Linux guest and its emulator come to hold.
const memoryPerJob = 1 << 30

func defaultJobs() int {
	return int(max(1, min(int64(runtime.GOMAXPROCS(0)), availableMemory()/memoryPerJob)))
}

// scheduler starts the longest work first. Only its own goroutine touches it.
type scheduler struct {
	*execution
	ready      []*job // the next is last
	unreported int
	last       *result.Scenario
}

// schedule runs the jobs and reports all but the last to finish, which it returns.
func (e *execution) schedule(ctx context.Context, jobs []*job) *result.Scenario {
	slots := cmp.Or(e.options.Jobs, 1)
	if e.options.Jobs == 0 && len(jobs) > 1 {
		slots = defaultJobs()
	}
	s := &scheduler{execution: e, unreported: len(e.listed)}
	roots := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.from != nil })
	// One at a time, the order changes nothing, and the listing's is the least surprising.
	if slots > 1 && len(jobs) > slots {
		history := loadHistory(e.options.Root)
		defer history.save(jobs)
		for _, j := range roots {
			history.estimate(j)
		}
	}
	s.enqueue(roots)

	finished := make(chan *job)
	running, stopping := 0, ""
	for running > 0 || len(s.ready) > 0 {
		if ctx.Err() != nil {
			stopping = context.Cause(ctx).Error()
		}
		if len(s.ready) == 0 || running == slots && stopping == "" {
			j := <-finished
			running--
			if j.record.Outcome == result.Fail && e.options.FailFast {
				stopping = cmp.Or(stopping, "--fail-fast stopped the run after "+j.name)
			}
			s.finish(j)
			continue
		}
		j := s.ready[len(s.ready)-1]
		s.ready = s.ready[:len(s.ready)-1]
		if stopping != "" {
			j.record.Reason = stopping
			s.finish(j)
			continue
		}
		running++
		e.options.Progress.Start(j.record)
		go func() {
			e.execute(ctx, j)
			finished <- j
		}()
	}
	return s.last
}

// enqueue puts jobs ahead of all that wait. Dependants thus run before another
// prefix does, which bounds the checkpoints on disk.
func (s *scheduler) enqueue(jobs []*job) {
	jobs = slices.Clone(jobs)
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(b.estimate, a.estimate) })
	slices.Reverse(jobs)
	s.ready = append(s.ready, jobs...)
}

func (s *scheduler) finish(j *job) {
	s.pins.release(j)
	if j.from != nil {
		if j.from.waiting--; j.from.waiting == 0 {
			j.from.checkpoint.release()
		}
	}
	if !j.onlyPrefix {
		if s.unreported--; s.unreported == 0 {
			s.last = j.record
		} else {
			s.options.Progress.Finish(j.record)
		}
	}

	j.waiting = len(j.dependants)
	if j.record.Outcome == result.Pass {
		s.enqueue(j.dependants)
		return
	}
	for _, dependant := range j.dependants {
		dependant.record.Reason = j.record.Reason
		if j.record.Outcome == result.Fail {
			dependant.record.Reason = "it starts from " + j.name + ", which failed"
		}
		// An unlisted prefix has no verdict of its own, so its dependants carry its failure.
		if j.onlyPrefix {
			dependant.record.Inherit(j.record)
		}
		s.finish(dependant)
	}
}
