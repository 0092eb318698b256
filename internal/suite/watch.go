package suite

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
)

// watchPeriod is how often files are looked at. A change counts once a second look finds no further one.
const watchPeriod = 25 * time.Millisecond

// stamp tells the versions of a file or directory apart. That of a missing one is zero.
type stamp struct {
	modified time.Time
	size     int64
}

type stamps map[string]stamp

func stampAll(paths []string) stamps {
	all := stamps{}
	for _, path := range paths {
		all[path] = stamp{}
		if info, err := os.Stat(path); err == nil {
			all[path] = stamp{info.ModTime(), info.Size()}
		}
	}
	return all
}

// Watch runs the selection, and then again whatever a changed file affects,
// until ctx ends. It passes each run, or the reason why there was none, to done.
func Watch(ctx context.Context, options Options, backends *Backends, done func(*result.Run, error)) error {
	if err := checkJUnitPath(options.JUnit); err != nil {
		return err
	}
	ranWith := map[string]stamps{} // for each scenario that has run, its files as they were
	var watched []string
	for first := true; ; first = false {
		s, err := Select(ctx, options)
		if err == nil && s.adapter != nil {
			return result.Errorf(result.Unsupported, "--watch needs scenarios, and backend %s is an adapter", s.adapter.Backend.Name)
		}
		if s == nil || first && err != nil && len(s.read) == 0 {
			return err
		}
		watched = slices.Compact(slices.Sorted(slices.Values(append(watched, s.watchedFiles()...))))
		before := stampAll(watched)
		if err == nil {
			err = s.rerun(ctx, backends, ranWith, done)
		}
		if err != nil {
			done(nil, err)
		}
		if err := awaitChange(ctx, before); err != nil {
			return err
		}
	}
}

// rerun runs the scenarios whose files are not as they were at their last run.
func (s *Selection) rerun(ctx context.Context, backends *Backends, ranWith map[string]stamps, done func(*result.Run, error)) error {
	now := map[string]stamps{}
	s.listed = slices.DeleteFunc(s.listed, func(j *job) bool {
		now[j.name] = stampAll(s.filesOf(j))
		return ranWith[j.name] != nil && maps.Equal(now[j.name], ranWith[j.name])
	})
	if len(s.listed) == 0 {
		return nil
	}
	if len(s.listed) == 1 {
		s.listed[0].dir = ""
	}
	run, err := s.run(ctx, backends)
	if run == nil {
		return err
	}
	for _, j := range s.listed {
		if j.record.Outcome != result.NotRun {
			ranWith[j.name] = now[j.name]
		}
	}
	done(run, err)
	return nil
}

// filesOf lists the files that a job's verdict follows from.
func (s *Selection) filesOf(j *job) []string {
	files := slices.AppendSeq(j.parsed.Traces(), maps.Values(s.inputsOf(j.parsed)))
	for _, source := range j.parsed.Sources() {
		files = append(files, source.Path)
	}
	if b, err := s.catalog.Board(s.settingsOf(j.parsed).Board); err == nil && b.Machine.Source.Dir != "" {
		files = append(append(files, b.File.Name), b.Machine.Files()...)
	}
	return files
}

// watchedFiles adds what could change the selection itself, or mend its errors.
func (s *Selection) watchedFiles() []string {
	files := slices.Concat(s.read, s.options.Paths)
	for _, path := range s.read {
		files = append(files, filepath.Dir(path))
	}
	for _, j := range s.listed {
		files = append(files, s.filesOf(j)...)
	}
	return files
}

func awaitChange(ctx context.Context, before stamps) error {
	paths := slices.Collect(maps.Keys(before))
	for last := before; ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(watchPeriod):
		}
		now := stampAll(paths)
		if !maps.Equal(now, before) && maps.Equal(now, last) {
			return nil
		}
		last = now
	}
}
