package tests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Miri runs Rust tests in the Miri interpreter. It builds the command itself,
// because the output of plain `cargo test` looks the same.
type Miri struct {
	gate.Common
	Toolchain string   `toml:"toolchain"`
	Packages  []string `toml:"packages"`
	// Tests are the only tests that run, and each must pass.
	Tests   []string `toml:"tests"`
	Require []string `toml:"require"`
	// Args are Cargo's, such as --lib or --features.
	Args []string `toml:"args"`
	// Flags are added to MIRIFLAGS.
	Flags []string `toml:"flags"`
}

// Validate implements gate.Kind.
func (g *Miri) Validate(gate.Project) error {
	for key, names := range map[string][]string{"packages": g.Packages, "tests": g.Tests, "require": g.Require} {
		if slices.ContainsFunc(names, func(name string) bool { return name == "" || name[0] == '-' }) {
			return gate.Invalid(key, "must hold names only")
		}
	}
	for _, arg := range g.Args {
		if arg == "--" || strings.HasPrefix(arg, "--config") || strings.HasPrefix(arg, "-Zmiri") {
			return gate.Invalid("args", "may not hold %s; select tests with tests, and give Miri's own options in flags", arg)
		}
	}
	return nil
}

// Programs implements gate.Kind.
func (g *Miri) Programs() [][]string {
	if g.Toolchain == "" {
		return [][]string{{"cargo", "miri"}}
	}
	return [][]string{{"cargo", "+" + strings.TrimPrefix(g.Toolchain, "+"), "miri"}}
}

// Run implements gate.Kind.
func (g *Miri) Run(ctx context.Context, s *gate.Session) error {
	flags, err := g.checkFlags(ctx, s)
	if err != nil {
		return err
	}
	miri := g.Programs()[0]
	version, err := s.Query(ctx, slices.Concat(miri, []string{"--version"})...)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil || !strings.Contains("\n"+string(version), "\nmiri ") {
		return result.Errorf(result.MissingTool, "`%s --version` does not answer as Miri; install it with `rustup +nightly component add miri`", strings.Join(miri, " "))
	}

	// Each package runs by itself, so that one with nothing to run cannot hide behind another.
	packages := g.Packages
	if len(packages) == 0 {
		packages = []string{""}
	}
	var verdicts []judge.Verdict
	var failure error
	for _, pkg := range packages {
		v, err := g.runPackage(ctx, s, pkg, flags)
		if verdicts = append(verdicts, v); err != nil && pkg != "" {
			err = fmt.Errorf("%s: %w", pkg, err)
		}
		if failure = cmp.Or(failure, err); ctx.Err() != nil {
			break
		}
	}
	v := judge.Join(verdicts...).Require(slices.Concat(g.Tests, g.Require)...)
	record(s, v)
	return cmp.Or(failure, conclude(v, gate.Output{}))
}

func (g *Miri) runPackage(ctx context.Context, s *gate.Session, pkg, flags string) (judge.Verdict, error) {
	args := append(g.Programs()[0], "test")
	if pkg != "" {
		args = append(args, "--package", pkg)
	}
	args = append(args, g.Args...)
	if len(g.Tests) > 0 {
		args = slices.Concat(args, []string{"--", "--exact"}, g.Tests)
	}
	out, err := s.Exec(ctx, gate.Command{Args: args, Label: "miri " + pkg, Env: map[string]string{"MIRIFLAGS": flags}})
	if err != nil && !errors.Is(err, gate.ErrTimeout) {
		return judge.Verdict{}, err
	}
	v, err := read("miri", out.Stdout, out.Stderr)
	if err != nil {
		return v, err
	}
	return v, conclude(v, out)
}
