// Package scenarios is the gate that boots images on emulated boards.
package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Gate runs `voln-vp test`, and keeps its evidence in the gate's VOLN_VP_OUT. It is
// a process of its own so that the emulators come from the gate's wrapper and environment.
type Gate struct {
	gate.Common
	// Scenarios are files and directories; none for all below the gate's directory.
	Scenarios []string `toml:"scenarios"`
	Tags      []string `toml:"tags"`
	Filter    string   `toml:"filter"`
	Board     string   `toml:"board"`
	Backend   string   `toml:"backend"`
	Kernel    string   `toml:"kernel"`
	Strict    bool     `toml:"strict"`
	Repeat    int      `toml:"repeat"`
	// Coverage leaves what the guests executed in coverage.info, for a coverage gate.
	Coverage      bool `toml:"coverage"`
	CoverageExact bool `toml:"coverage_exact"`
	// Require has scenarios that must be among those that pass.
	Require []string `toml:"require"`
}

// Validate implements gate.Kind.
func (g *Gate) Validate(gate.Project) error {
	if _, err := regexp.Compile(g.Filter); err != nil {
		return gate.Invalid("filter", "is no regular expression: %w", err)
	}
	if g.Repeat < 0 {
		return gate.Invalid("repeat", "must be at least 1")
	}
	if g.Scenarios != nil && len(g.Scenarios) == 0 {
		return gate.Invalid("scenarios", "is empty; leave it out to run all below the gate's directory")
	}
	return nil
}

// Run implements gate.Kind.
func (g *Gate) Run(ctx context.Context, s *gate.Session) error {
	if s.Self() == "" {
		return errors.New("the path of voln-vp itself is not known")
	}
	out, execErr := s.Exec(ctx, gate.Command{Args: g.arguments(s), Label: "test", Env: map[string]string{"VOLN_VP_ROOT": s.Root}})
	run, err := collect(s.Out)
	if err != nil {
		err = cmp.Or(execErr, out.Err(), err)
	} else {
		s.Record.Run = s.InReceipt(s.Out)
		describe(s.Record, run)
		err = cmp.Or(execErr, failure(run), out.Err(), g.checkRequired(run), checkImages(s, run))
	}
	if missing := (&result.Error{Cause: result.MissingTool, Err: err}); err != nil && out.ExitCode == result.ExitCode(missing) &&
		(run == nil || slices.ContainsFunc(run.Scenarios, func(sc result.Scenario) bool { return sc.Cause == result.MissingTool })) {
		return missing
	}
	return err
}

func (g *Gate) arguments(s *gate.Session) []string {
	args := []string{s.Self(), "test", "--artifacts=${VOLN_VP_OUT}", "--junit=${VOLN_VP_OUT}/junit.xml"}
	flag := func(name, value string, given bool) {
		if given {
			args = append(args, "--"+name+"="+value)
		}
	}
	for _, tag := range g.Tags {
		flag("tag", tag, true)
	}
	flag("filter", g.Filter, g.Filter != "")
	flag("board", g.Board, g.Board != "")
	flag("backend", g.Backend, g.Backend != "")
	flag("kernel", s.Path(g.Kernel), g.Kernel != "")
	flag("strict", "true", g.Strict)
	flag("repeat", strconv.Itoa(g.Repeat), g.Repeat > 0)
	flag("jobs", strconv.Itoa(s.Jobs), s.Jobs > 0)
	flag("coverage", "${VOLN_VP_OUT}/"+result.CoverageFile, g.Coverage || g.CoverageExact)
	flag("coverage-exact", "true", g.CoverageExact)
	if len(g.Scenarios) == 0 {
		return append(args, ".")
	}
	for _, path := range g.Scenarios {
		if strings.HasPrefix(path, "-") {
			path = "./" + path
		}
		args = append(args, path)
	}
	return args
}

// collect moves the files of the one run directory in out up into out, where they have fixed names, and reads the result.
func collect(out string) (*result.Run, error) {
	dirs := evidence.RunDirsIn(out)
	if len(dirs) != 1 {
		return nil, result.Errorf(result.NotVerified, "voln-vp test left no %s", result.RunFile)
	}
	entries, err := os.ReadDir(dirs[0])
	for _, entry := range entries {
		err = cmp.Or(err, os.Rename(filepath.Join(dirs[0], entry.Name()), filepath.Join(out, entry.Name())))
	}
	if err = cmp.Or(err, os.Remove(dirs[0])); err != nil {
		return nil, err
	}
	return evidence.ReadRun(out)
}

func describe(record *result.Gate, run *result.Run) {
	record.Summary = report.Totals(run)
	note := func(topic, scenario, text string) {
		if n := (result.Note{Topic: topic, Case: scenario, Text: text}); text != "" && !slices.Contains(record.Notes, n) {
			record.Notes = append(record.Notes, n)
		}
	}
	for _, text := range run.Notes {
		note("run", "", text)
	}
	for i := range run.Scenarios {
		sc := &run.Scenarios[i]
		name := withoutRound(sc.Name)
		record.Cases = append(record.Cases, result.GateCase{Name: name, Outcome: sc.Outcome, Reason: sc.Reason})
		for _, step := range sc.Steps {
			for _, c := range step.Cases {
				record.Cases = append(record.Cases, result.GateCase{Name: c.Name, Suite: name, Outcome: c.Outcome, Reason: c.Message})
			}
		}
		note("emulator", "", sc.Emulator.Version)
		for _, access := range sc.Unmodelled {
			if access.AllowedBy == "" {
				note("unmodelled access", name, access.String())
			}
		}
	}
	if run.Coverage != nil {
		record.Coverage = []result.CoverageFigures{{Lines: result.CoverageCount{Hit: run.Coverage.Lines.Hit, Total: run.Coverage.Lines.Total}}}
	}
}

// withoutRound drops the "#2" of a repeated scenario, so that a claim on it rests on every round.
func withoutRound(name string) string {
	if stem, ok := strings.CutSuffix(strings.TrimRight(name, "0123456789"), "#"); ok {
		return stem
	}
	return name
}

func failure(run *result.Run) error {
	if run.Completed && run.Outcome == result.Pass && len(run.Scenarios) > 0 {
		return nil
	}
	lines := []string{run.Reason}
	if at := slices.IndexFunc(run.Scenarios, func(sc result.Scenario) bool { return sc.Outcome == result.Fail }); at >= 0 {
		lines = append(append(lines, report.Details(&run.Scenarios[at], true)...), report.Totals(run))
	}
	return result.Errorf(result.NotVerified, "%s", strings.Join(lines, "\n"))
}

func (g *Gate) checkRequired(run *result.Run) error {
	var names []string
	for i := range run.Scenarios {
		names = append(names, withoutRound(run.Scenarios[i].Name))
	}
	for _, name := range g.Require {
		if !slices.Contains(names, name) {
			return result.Errorf(result.NotVerified, "the required scenario %s did not run%s", name, textfile.Suggest(name, names))
		}
	}
	return nil
}

// checkImages refuses an image that an earlier build left: a pass on it says nothing of this source.
// An image that is itself source, or that comes from outside the project, is just recorded.
func checkImages(s *gate.Session, run *result.Run) error {
	seen := map[string]bool{}
	for i := range run.Scenarios {
		for _, input := range run.Scenarios[i].Inputs {
			if !slices.Contains(machine.Roles(), machine.Role(input.Role)) || seen[input.Path] {
				continue
			}
			seen[input.Path] = true
			text := fmt.Sprintf("%s %s has SHA-256 %s", input.Role, s.Relative(s.Resolve(input.Path)), input.SHA256)
			s.Record.Notes = append(s.Record.Notes, result.Note{Topic: "image", Text: text})
			if built := buildOutput(s, s.Resolve(input.Path)); built != "" {
				if _, err := s.Input(built); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// buildOutput follows links to a file, and returns its path if that is in the project, or in Cargo's target directory, and is no source.
func buildOutput(s *gate.Session, path string) string {
	path, _ = filepath.EvalSymlinks(path) // It was read a moment ago.
	within := func(dir string) (string, bool) {
		dir, _ = filepath.EvalSymlinks(dir)
		name, err := filepath.Rel(dir, path)
		return name, err == nil && filepath.IsLocal(name)
	}
	if name, ok := within(s.Root); ok {
		if _, isSource := slices.BinarySearch(s.Sources, filepath.ToSlash(name)); isSource {
			return ""
		}
		return filepath.Join(s.Root, name)
	}
	if _, ok := within(s.Resolve(s.Getenv("CARGO_TARGET_DIR"))); ok {
		return path
	}
	return ""
}
