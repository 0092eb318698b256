package suite

import (
	"context"
	"fmt"
	"sync"
)

// versions asks each emulator for its version once, while the first guests boot.
type versions struct {
	queries map[emulator]*versionQuery
	cancel  context.CancelFunc
	running sync.WaitGroup
}

type emulator struct{ backend, board, arch string }

func (j *job) emulator() emulator {
	return emulator{j.target.Backend, j.target.Spec.Board.Name, j.target.Spec.Arch}
}

type versionQuery struct {
	done    chan struct{}
	version string
	err     error
}

func askVersions(ctx context.Context, jobs []*job) *versions {
	ctx, cancel := context.WithCancel(ctx)
	v := &versions{queries: map[emulator]*versionQuery{}, cancel: cancel}
	for _, j := range jobs {
		if v.queries[j.emulator()] != nil {
			continue
		}
		query := &versionQuery{done: make(chan struct{})}
		v.queries[j.emulator()] = query
		v.running.Go(func() {
			defer close(query.done)
			query.version, query.err = j.backend.Version(ctx, j.target.Spec)
		})
	}
	return v
}

// of waits for the version of the job's emulator.
func (v *versions) of(ctx context.Context, j *job) (string, error) {
	query := v.queries[j.emulator()]
	select {
	case <-query.done:
	case <-ctx.Done():
	}
	select {
	case <-query.done:
		return query.version, query.err
	default:
		return "", fmt.Errorf("the emulator has not told its version: %w", context.Cause(ctx))
	}
}

func (v *versions) close() {
	v.cancel()
	v.running.Wait()
}
