package suite

import (
	"slices"

	"github.com/voln-vp/voln-vp/internal/result"
)

// recordRefusals keeps a result where a board refused an image. Unlike a
// mistake in usage, that is a finding about what was built.
func (s *Selection) recordRefusals() error {
	if !slices.ContainsFunc(s.listed, func(j *job) bool { return j.refusal != nil }) {
		return nil
	}
	dir, err := s.createDir()
	if err != nil {
		return err
	}
	e := &execution{Selection: s, result: s.newResult(dir.ID), dir: dir.Path}
	for _, j := range s.listed {
		record := result.Scenario{
			Name: j.name, File: j.parsed.File, Outcome: result.NotRun, Reason: "another scenario's image was refused",
			Inputs: []result.InputFile{}, Emulator: result.Program{Command: []string{}}, Steps: []result.Step{},
		}
		if j.refusal != nil {
			record.Board, record.Backend = j.target.Spec.Board.Name, j.target.Backend
			record.Fail(j.refusal)
		}
		e.result.Scenarios = append(e.result.Scenarios, record)
	}
	e.result.Conclude()
	s.options.Progress.Note("Artifacts: " + e.dir)
	return e.writeEvidence()
}
