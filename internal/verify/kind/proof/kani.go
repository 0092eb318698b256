package proof

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Kani proves harnesses of a Rust crate.
type Kani struct {
	Shared
	// Export is the -Z feature under which this Kani has --export-json.
	Export string `toml:"export"`
	// Exhaustive demands that the crate has no harness beyond those declared.
	Exhaustive bool `toml:"exhaustive"`
}

// Validate implements gate.Kind.
func (g *Kani) Validate(gate.Project) error {
	if g.Export != "" && g.Export != "unstable-options" && g.Export != "export-json" {
		return gate.Invalid("export", `must be the -Z feature that enables --export-json: "unstable-options" (Kani 0.68) or "export-json"`)
	}
	if g.Exhaustive && !slices.Contains(g.program(), "kani") {
		return gate.Invalid("exhaustive", "needs the command cargo kani")
	}
	return g.validate()
}

func (g *Kani) program() []string {
	if g.Command == nil {
		return []string{"cargo", "kani"}
	}
	return g.Command
}

// Programs implements gate.Kind.
func (g *Kani) Programs() [][]string { return [][]string{g.program()} }

// Run implements gate.Kind.
func (g *Kani) Run(ctx context.Context, s *gate.Session) error {
	if err := g.checkOptions(ctx, s); err != nil {
		return err
	}
	if _, err := s.Query(ctx, slices.Concat(g.program(), []string{"--version"})...); err != nil {
		return cmp.Or(context.Cause(ctx), result.Errorf(result.MissingTool,
			"Kani is missing; install it with `cargo install --locked kani-verifier && cargo kani setup`: %w", err))
	}
	if g.Exhaustive {
		if err := g.checkList(ctx, s); err != nil {
			return err
		}
	}
	return g.proveAll(ctx, s, func(ctx context.Context, h Harness) (judge.Verdict, error) { return g.prove(ctx, s, h) })
}

func (g *Kani) prove(ctx context.Context, s *gate.Session, h Harness) (judge.Verdict, error) {
	args := slices.Concat(g.program(), g.Args, []string{"--harness", h.Name, "--exact"})
	if h.Unwind > 0 {
		args = append(args, "--unwind", strconv.Itoa(h.Unwind))
	} else if g.Unwind > 0 {
		args = append(args, "--default-unwind", strconv.Itoa(g.Unwind))
	}
	// The gate's directory is new, so an export in it cannot be stale.
	export := fmt.Sprintf("${VOLN_VP_OUT}/%02d-export.json", len(s.Record.Commands)+1)
	if g.Export != "" {
		args = append(args, "-Z", g.Export, "--export-json", export)
	}
	out, err := s.Exec(ctx, gate.Command{Args: args, Label: h.Name})
	if err != nil {
		return judge.Verdict{}, err
	}
	run, err := gate.ReadFiles(judge.ReadKani, out.Stdout, out.Stderr)
	if err != nil {
		return judge.Verdict{}, err
	}
	v := checkExit(h.judge(run), out, 1)
	if g.Export == "" {
		return v, nil
	}
	if _, err := s.Keep(export); err != nil {
		return v.Failing("Kani's export: %v", err), nil
	}
	exported, err := gate.ReadFiles(judge.ReadKani, s.Path(export))
	if problem := run.Disagreement(exported); problem != "" {
		v = v.Failing("Kani's export: %s", problem)
	}
	return v, err
}

// checkList compares the declared harnesses with those that the crate has.
func (g *Kani) checkList(ctx context.Context, s *gate.Session) error {
	// Kani writes the list to its working directory, which must not be the source.
	args := slices.Concat(g.program(), g.Args)
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--manifest-path") }) {
		args = append(args, "--manifest-path", filepath.Join(s.Dir, "Cargo.toml"))
	}
	out, err := s.Exec(ctx, gate.Command{Args: append(args, "list", "--format", "json"), Label: "list", Dir: s.Out})
	if err = cmp.Or(err, out.Err()); err != nil {
		return err
	}
	listed, err := gate.ReadFiles(judge.ReadKaniList, filepath.Join(s.Out, "kani-list.json"))
	if err != nil {
		return result.Errorf(result.NotVerified, "%w", err)
	}
	undeclared := slices.DeleteFunc(listed, func(name string) bool {
		return slices.ContainsFunc(g.Harnesses, func(h Harness) bool { return h.Name == name })
	})
	if len(undeclared) > 0 {
		return result.Errorf(result.NotVerified, "the crate has harnesses that the gate does not declare: %s", strings.Join(undeclared, ", "))
	}
	return nil
}
