// Package compilefail is the gate that shows that wrong code does not build.
package compilefail

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

const fixtureVariable = "${FIXTURE}"

// Gate builds each fixture, which must fail as declared, and its twin, which must not.
type Gate struct {
	gate.Common
	// Prepare runs once, before the fixtures: it may build the library that they use.
	Prepare  []string  `toml:"prepare"`
	Command  []string  `toml:"command"`
	Fixtures []Fixture `toml:"fixtures"`
}

// Fixture is a mistake that the compiler or the linker must catch.
type Fixture struct {
	Name string `toml:"name"`
	File string `toml:"file"`
	// Twin is the same code without the mistake.
	Twin        string   `toml:"twin"`
	Diagnostics []string `toml:"diagnostics"`
}

func (f Fixture) name() string {
	return cmp.Or(f.Name, strings.TrimSuffix(path.Base(f.File), path.Ext(f.File)))
}

// Validate implements gate.Kind.
func (g *Gate) Validate(gate.Project) error {
	if err := gate.ValidateCommand("command", g.Command); err != nil {
		return err
	}
	if g.Prepare != nil {
		if err := gate.ValidateCommand("prepare", g.Prepare); err != nil {
			return err
		}
	}
	if len(g.Fixtures) == 0 {
		return gate.Invalid("fixtures", "must list at least one fixture, with its file, twin and diagnostics")
	}
	for i, f := range g.Fixtures {
		key := fmt.Sprintf("fixtures.%d.", i)
		switch {
		case f.File == "":
			return gate.Invalid(key+"file", "must name the code that does not build")
		case f.Twin == "" || f.Twin == f.File:
			return gate.Invalid(key+"twin", "must name the same code without the mistake")
		case len(f.Diagnostics) == 0 || slices.ContainsFunc(f.Diagnostics, saysNothing):
			return gate.Invalid(key+"diagnostics", `must list text that only the intended error has, such as ["E0308", "found World"]`)
		case slices.ContainsFunc(g.Fixtures[:i], func(other Fixture) bool { return other.name() == f.name() }):
			return gate.Invalid(key+"name", "is %q, like an earlier fixture's; give each its own", f.name())
		}
	}
	return nil
}

// saysNothing reports whether a diagnostic would match just about any error.
func saysNothing(diagnostic string) bool {
	text := strings.ToLower(strings.TrimSpace(diagnostic))
	return len(text) < 3 || strings.Contains("fatal error: error[e0 failed", text)
}

// Programs implements gate.Kind.
func (g *Gate) Programs() [][]string {
	if g.Prepare == nil {
		return [][]string{g.Command}
	}
	return [][]string{g.Prepare, g.Command}
}

// Run implements gate.Kind.
func (g *Gate) Run(ctx context.Context, s *gate.Session) error {
	if g.Prepare != nil {
		out, err := s.Exec(ctx, gate.Command{Args: g.Prepare, Label: "prepare"})
		if err = cmp.Or(err, out.Err()); err != nil {
			return fmt.Errorf("prepare: %w", err)
		}
	}
	for _, f := range g.Fixtures {
		problem, err := g.check(ctx, s, f)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name(), err)
		}
		s.AddCase(f.name(), problem)
	}
	if err := s.CaseFailure(); err != nil {
		return err
	}
	s.Record.Summary = fmt.Sprintf("fixtures refused as declared: %d", len(g.Fixtures))
	return nil
}

func (g *Gate) check(ctx context.Context, s *gate.Session, f Fixture) (problem string, err error) {
	twin, err := g.build(ctx, s, f.Twin, f.name()+" twin")
	if err != nil {
		return "", err
	}
	if twin.Err() != nil {
		return fmt.Sprintf("its twin %s must build, and %v", f.Twin, twin.Err()), nil
	}

	// From this code up, a shell reports a program that could not start or was killed.
	const firstAbnormalExit = 126
	switch out, err := g.build(ctx, s, f.File, f.name()); {
	case err != nil:
		return "", err
	case out.ExitCode == 0:
		return f.File + " builds, and must not", nil
	case out.ExitCode >= firstAbnormalExit:
		return fmt.Sprintf("the build did not end normally: %v", out.Err()), nil
	default:
		return gate.ReadFiles(judge.Rejection{Diagnostics: f.Diagnostics, Fixture: f.File}.Judge, out.Stdout, out.Stderr)
	}
}

func (g *Gate) build(ctx context.Context, s *gate.Session, file, label string) (gate.Output, error) {
	args := slices.Clone(g.Command)
	for i, arg := range args {
		// An argument with spaces is a script, whose shell expands the variable safely.
		if !strings.ContainsAny(arg, " \t\n") {
			args[i] = strings.ReplaceAll(arg, fixtureVariable, file)
		}
	}
	// The words and the quotation marks of a diagnostic follow the locale.
	env := map[string]string{"FIXTURE": file, "LC_ALL": cmp.Or(s.Env["LC_ALL"], "C")}
	return s.Exec(ctx, gate.Command{Args: args, Label: label, Env: env})
}
