// Package covered is the coverage gate: it runs tests, unites their reports,
// and holds each strict area to its thresholds.
package covered

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/kind/tests"
)

// Gate is a gate of kind "coverage".
type Gate struct {
	gate.Common
	// Cargo stands for Command, Format and a report.
	Cargo   *Cargo   `toml:"cargo"`
	Command []string `toml:"command"`
	Format  string   `toml:"format"` // of Command's output, if that is to be judged
	// Export runs after Command, and writes the reports.
	Export  [][]string `toml:"export"`
	Reports []string   `toml:"reports"`

	Rule                    // for all that the gate measures
	Areas   map[string]Rule `toml:"areas"`
	Exclude []Exclusion     `toml:"exclude"`
	Absent  []Exemption     `toml:"absent"`
}

// Validate implements gate.Kind.
func (g *Gate) Validate(project gate.Project) error {
	switch {
	case g.Incremental:
		return gate.Invalid("incremental", "cannot be set: coverage counts only what ran in this run")
	case g.Cargo != nil && (g.Command != nil || g.Format != ""):
		return gate.Invalid("cargo", "runs the tests itself, so it cannot go with command or format")
	case g.Cargo == nil && len(g.Reports) == 0:
		return gate.Invalid("reports", `must list the files to unite, such as ["${VOLN_VP_OUT}/lcov.info"], unless cargo is set`)
	case slices.Contains(g.Reports, ""):
		return gate.Invalid("reports", "has an empty name")
	case g.Cargo == nil && g.Command == nil && g.Export == nil && len(g.Needs) == 0:
		return gate.Invalid("reports", "must be made in this run; give a command, or name in needs the gate that makes them")
	}
	errs := []error{g.validateCommands(), g.validate("")}
	for _, name := range slices.Sorted(maps.Keys(g.Areas)) {
		if !slices.Contains(project.Areas, name) {
			return gate.Invalid("areas."+name, "is not one of the manifest's [areas]%s", textfile.Suggest(name, project.Areas))
		}
		errs = append(errs, g.Areas[name].validate("areas."+name+"."))
	}
	for i, exclusion := range g.Exclude {
		errs = append(errs, exclusion.validate(fmt.Sprint("exclude.", i)))
	}
	for i, exemption := range g.Absent {
		errs = append(errs, exemption.validate(fmt.Sprint("absent.", i)))
	}
	return cmp.Or(errs...)
}

func (g *Gate) validateCommands() error {
	var errs []error
	switch {
	case g.Cargo != nil:
		errs = append(errs, g.Cargo.validate())
	case g.Format != "":
		errs = append(errs, g.tests().Validate(gate.Project{}), refuseOldProfiles("command", g.Command))
	case g.Command != nil:
		errs = append(errs, gate.ValidateCommand("command", g.Command), refuseOldProfiles("command", g.Command))
	}
	for _, command := range g.Export {
		errs = append(errs, gate.ValidateCommand("export", command))
	}
	return cmp.Or(errs...)
}

// tests returns what runs and judges the tests. Its Command is empty if there are none.
func (g *Gate) tests() *tests.Gate {
	if g.Cargo != nil {
		return &tests.Gate{Format: "libtest", Command: g.Cargo.command()}
	}
	return &tests.Gate{Format: strings.ToLower(g.Format), Command: g.Command}
}

// Programs implements gate.Kind.
func (g *Gate) Programs() [][]string {
	if command := g.tests().Command; command != nil {
		return append([][]string{command}, g.Export...)
	}
	return g.Export
}

// Outputs implements gate.Kind.
func (g *Gate) Outputs() []string { return g.Reports }

// Run implements gate.Kind.
func (g *Gate) Run(ctx context.Context, s *gate.Session) error {
	if err := g.runCommands(ctx, s); err != nil {
		return err
	}
	files, err := g.reportFiles(s)
	if err != nil {
		return err
	}
	tree := coverage.Tree{Root: s.Root, Dir: s.Dir}
	set, err := coverage.Unite(ctx, tree, files...)
	if result.CauseOf(err) == result.BadInput {
		return result.Errorf(result.NotVerified, "%w", err) // The manifest is sound; a tool's output is not.
	} else if err != nil {
		return err
	}
	united := set.Report()
	if err := refuseOldCounters(s, files, united); err != nil {
		return err
	}
	report, verdict := g.judge(s, tree, united)
	return cmp.Or(keep(s, tree, report), verdict)
}

func (g *Gate) runCommands(ctx context.Context, s *gate.Session) error {
	if g.Cargo != nil {
		cleanUp, err := g.Cargo.setEnv(s)
		if err != nil {
			return err
		}
		defer cleanUp()
	}
	commands := g.Programs()
	if judged := g.tests(); judged.Format != "" {
		if err := judged.Run(ctx, s); err != nil {
			return err
		}
		commands = g.Export
	}
	for _, command := range commands {
		out, err := s.Exec(ctx, gate.Command{Args: command})
		if err = cmp.Or(err, out.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) reportFiles(s *gate.Session) ([]string, error) {
	patterns := g.Reports
	if g.Cargo != nil {
		patterns = append([]string{cargoReport}, patterns...)
	}
	var files []string
	for _, pattern := range patterns {
		matches, err := s.Glob(pattern)
		if err != nil {
			return nil, fmt.Errorf("the report %w", err)
		}
		files = append(files, matches...)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	for _, file := range files {
		if _, err := s.Keep(file); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// keep writes what was counted beside VOLN_VP_OUT, where it can overwrite no report.
func keep(s *gate.Session, tree coverage.Tree, report *coverage.Report) error {
	var errs []error
	for name, write := range map[string]func(io.Writer) error{
		"united.json": func(w io.Writer) error { return evidence.EncodeJSON(w, report) },
		"united.info": report.WriteLCOV,
		"united.xml":  func(w io.Writer) error { return report.WriteCobertura(w, tree) },
		"united.html": func(w io.Writer) error { return report.WriteHTML(w, tree) },
		"misses.txt":  func(w io.Writer) error { return coverage.WriteMisses(w, report.Misses(tree)) },
	} {
		errs = append(errs, evidence.Replace(filepath.Join(filepath.Dir(s.Out), name), write))
	}
	return errors.Join(errs...)
}
