package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// workDir holds, within the run directory, what is not evidence. It is removed at the end.
const workDir = ".work"

// Run selects and runs. An error means that nothing ran, or that the evidence
// could not be kept; the verdict on what ran is in the result.
func Run(ctx context.Context, options Options, backends *Backends) (*result.Run, error) {
	if err := options.Coverage.clear(); err != nil {
		return nil, options.Refuse(err)
	}
	if err := checkJUnitPath(options.JUnit); err != nil {
		return nil, err
	}
	s, err := Select(ctx, options)
	var run *result.Run
	if err == nil {
		run, err = s.run(ctx, backends)
	}
	if run == nil {
		return nil, options.Refuse(err)
	}
	return run, err
}

// Refuse returns err, the reason why nothing ran. It writes that into the JUnit
// file too, so that an earlier run's report does not stand for this one.
func (o *Options) Refuse(err error) error {
	if checkJUnitPath(o.JUnit) == nil {
		refusal := result.Scenario{Name: "voln-vp " + o.Verb}
		refusal.Fail(err)
		_ = writeJUnit(o.JUnit, &result.Run{Started: time.Now(), Scenarios: []result.Scenario{refusal}}) // err is the one to report.
	}
	return err
}

// execution is a run in progress.
type execution struct {
	*Selection
	result   *result.Run
	dir      string
	work     string
	pins     *pins
	versions *versions

	coverageNote string
}

func (s *Selection) newResult(id string) *result.Run {
	return &result.Run{
		SchemaVersion: result.RunSchemaVersion, RunID: id, Verb: s.options.Verb, Version: s.options.Version, Started: time.Now(),
		Outcome: result.Fail, ExitCode: 1, Reason: "the run has not finished", Notes: s.notes, Shard: s.shard,
	}
}

func (s *Selection) run(ctx context.Context, backends *Backends) (*result.Run, error) {
	if s.adapter != nil && s.options.Coverage.On {
		return nil, result.Errorf(result.Unsupported, "an adapter cannot measure --coverage; use backend qemu or renode")
	}
	if s.adapter != nil {
		return s.runAdapter(ctx)
	}
	jobs, err := s.check(backends)
	if err != nil {
		return nil, errors.Join(err, s.recordRefusals())
	}
	s.hashWhole(ctx)
	dir, err := s.createDir()
	if err != nil {
		return nil, err
	}
	defer dir.Hold()()
	e := &execution{Selection: s, result: s.newResult(dir.ID), dir: dir.Path, work: filepath.Join(dir.Path, workDir)}
	if err := e.begin(jobs); err != nil {
		return nil, result.Errorf(result.BadSetting, "cannot write the evidence: %w", err)
	}
	s.options.Progress.Begin(e.result, e.dir)

	e.pins, e.versions = newPins(e.work, jobs), askVersions(ctx, jobs)
	last := e.schedule(ctx, jobs)
	e.versions.close()

	// No pass is shown that its evidence does not back, so the last verdict waits for it.
	err = e.conclude(ctx)
	if err != nil && last.Outcome == result.Pass {
		last.Fail(err)
	}
	s.options.Progress.Finish(last)
	if e.coverageNote != "" {
		s.options.Progress.Note(e.coverageNote)
	}
	return e.result, err
}

func (s *Selection) createDir() (*evidence.Dir, error) {
	return evidence.Create(s.options.Root, s.env.artifacts, s.options.Verb)
}

// begin leaves evidence of an unfinished run, which is what stays if we are killed.
func (e *execution) begin(jobs []*job) error {
	e.result.Scenarios = make([]result.Scenario, len(e.listed))
	for i, j := range jobs {
		if j.record = new(result.Scenario); i < len(e.listed) {
			j.record = &e.result.Scenarios[i]
		}
		*j.record = j.newRecord()
	}
	if err := os.MkdirAll(e.work, 0o777); err != nil {
		return err
	}
	if err := evidence.WriteJSON(filepath.Join(e.dir, result.RunFile), e.result); err != nil {
		return err
	}
	return writeJUnit(e.options.JUnit, e.result)
}

func (e *execution) conclude(ctx context.Context) error {
	run := e.result
	run.HostTime = time.Since(run.Started)
	run.Conclude()
	if cause := context.Cause(ctx); cause != nil && run.Outcome != result.Pass {
		run.ExitCode, run.Reason = result.ExitCode(cause), cause.Error()
	}
	if first := &run.Scenarios[0]; e.listed[0].isAttended() && first.Outcome == result.NotRun && first.Cause == "" {
		run.Outcome, run.ExitCode, run.Reason = result.NotRun, 0, first.Reason
	}

	err := errors.Join(os.RemoveAll(e.work), e.writeCoverage(), e.writeEvidence())
	if err == nil {
		return nil
	}
	err = fmt.Errorf("cannot write the evidence: %w", err)
	if run.ExitCode == 0 {
		run.Outcome, run.ExitCode, run.Reason = result.Fail, result.ExitCode(err), err.Error()
		// What was written already says that the run passed.
		report.RemoveViews(e.dir)
		_ = os.Truncate(e.options.JUnit, 0)
		_ = e.writeEvidence()
	}
	return err
}

// writeEvidence writes the views and then the result, which says pass only if they are whole.
func (e *execution) writeEvidence() error {
	err := report.WriteViews(e.dir, e.result)
	if err = errors.Join(err, writeJUnit(e.options.JUnit, e.result)); err != nil && e.result.ExitCode == 0 {
		return err
	}
	return errors.Join(err, evidence.WriteJSON(filepath.Join(e.dir, result.RunFile), e.result))
}

// checkJUnitPath keeps `--junit a.scenario b.scenario`, with the name forgotten, from destroying a file.
func checkJUnitPath(path string) error {
	if evidence.CheckInput(path) != nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), 256))
	if err == nil && !strings.EqualFold(filepath.Ext(path), ".xml") && !bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) {
		err = result.Errorf(result.BadInput, "--junit would replace %s, which is not a report; name another file", path)
	}
	return err
}

func writeJUnit(path string, run *result.Run) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return evidence.Replace(path, func(w io.Writer) error { return report.WriteJUnit(w, run) })
}
