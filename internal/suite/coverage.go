package suite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Coverage says whether and how to measure what the guests execute.
type Coverage struct {
	On    bool
	File  string // where the LCOV goes, beside the copy in the run directory
	Exact bool   // see machine.Coverage
}

// executed unites what all machines of a run executed, so a shared prefix counts for its dependants.
type executed struct {
	mu      sync.Mutex
	byImage map[string]*object.Record // by the image's path
	lost    []string                  // scenarios whose emulator took its record with it
}

// clear empties the file, so that an earlier run's figures never stand for this one.
func (c Coverage) clear() error {
	if c.File == "" {
		return nil
	}
	err := checkIsLCOV(c.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return result.Errorf(result.BadInput, "--coverage: %w", textfile.PathError(c.File, err))
	}
	if err := evidence.Replace(c.File, func(io.Writer) error { return nil }); err != nil {
		return result.Errorf(result.BadInput, "--coverage: %w", err)
	}
	return nil
}

// checkIsLCOV keeps `--coverage boot.scenario` from destroying a scenario.
func checkIsLCOV(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, errors.New("not a regular file; name the LCOV file to write"))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 3))
	if len(head) > 0 && !bytes.Equal(head, []byte("TN:")) && !bytes.Equal(head, []byte("SF:")) {
		return errors.New("exists and is not LCOV, so it is left alone; name the LCOV file to write")
	}
	return err
}

// coverageOf reads the debug information of a job's image. It returns nil if coverage is off.
func (s *Selection) coverageOf(inputs map[machine.Role]string) (*machine.Coverage, error) {
	if !s.options.Coverage.On {
		return nil, nil
	}
	path := measuredImage(inputs)
	if path == "" {
		return nil, result.Errorf(result.BadInput, "--coverage measures a kernel or firmware that is an ELF file, and there is none")
	}
	if s.executed.byImage[path] == nil {
		program, err := object.Load(path)
		if err != nil {
			return nil, result.Errorf(result.BadInput, "--coverage: %w", textfile.PathError(path, err))
		}
		if s.executed.byImage == nil {
			s.executed.byImage = map[string]*object.Record{}
		}
		s.executed.byImage[path] = program.NewRecord()
	}
	return &machine.Coverage{Program: s.executed.byImage[path].Program(), Exact: s.options.Coverage.Exact}, nil
}

func measuredImage(inputs map[machine.Role]string) string {
	return cmp.Or(inputs[machine.Kernel], inputs[machine.Firmware])
}

// collectCoverage takes what a machine executed, whether or not its scenario passed.
func (e *execution) collectCoverage(ctx context.Context, j *job, m machine.Machine) error {
	asked := j.target.Spec.Coverage
	if asked == nil {
		return nil
	}
	path := measuredImage(j.target.Spec.Inputs)
	if !slices.ContainsFunc(j.record.Inputs, func(in result.InputFile) bool { return in.SHA256 == asked.Program.SHA256() }) {
		return result.Errorf(result.BadInput, "--coverage: %s changed after its debug information was read; run again", path)
	}
	recorder, ok := m.(machine.Recorder)
	if !ok {
		return result.Errorf(result.Unsupported, "backend %s cannot measure coverage", j.target.Backend)
	}
	const patience = 10 * time.Second // The scenario's own time may be up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	record, err := recorder.Executed(ctx)
	e.executed.mu.Lock()
	defer e.executed.mu.Unlock()
	if err != nil {
		e.executed.lost = append(e.executed.lost, j.name)
		return err
	}
	e.executed.byImage[path].Merge(record)
	return nil
}

// writeCoverage writes the LCOV and the annotated source, and puts the figures in the result.
func (e *execution) writeCoverage() error {
	if !e.options.Coverage.On {
		return nil
	}
	tree := coverage.Tree{Root: e.options.Root}
	var set coverage.Set
	for _, record := range e.executed.byImage {
		record.AddTo(&set, tree)
	}
	for _, name := range e.executed.lost {
		set.Note(fmt.Sprintf("What %s executed was lost with its emulator, and counts as missed.", name))
	}
	report := set.Report()
	e.result.Coverage = &result.RunCoverage{
		Lines: result.Tally(report.Lines), Functions: result.Tally(report.Functions), ObjectBranches: result.Tally(report.ObjectBranches), Notes: report.Notes,
	}
	lines := append([]string{fmt.Sprint("Coverage: ", report.Figures)}, report.Remarks()...)
	e.coverageNote = strings.Join(lines, "\n  ")

	err := errors.Join(
		evidence.Replace(filepath.Join(e.dir, result.CoverageFile), report.WriteLCOV),
		evidence.Replace(filepath.Join(e.dir, result.CoveragePage), func(w io.Writer) error { return report.WriteHTML(w, tree) }),
	)
	if file := e.options.Coverage.File; file != "" && err == nil {
		if err = cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), evidence.Replace(file, report.WriteLCOV)); err != nil {
			err = fmt.Errorf("--coverage: %w", err)
		}
	}
	return err
}
