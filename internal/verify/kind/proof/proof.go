// Package proof has the gates for the bounded model checkers Kani and CBMC. Each
// builds its own commands, proves one harness at a time, and leaves the verdict
// to the judgement that both share.
package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Shared has the keys of both gates.
type Shared struct {
	gate.Common
	Command        []string          `toml:"command"`
	Args           []string          `toml:"args"`
	Unwind         int               `toml:"unwind"`
	HarnessTimeout textfile.Duration `toml:"harness_timeout"`
	Harnesses      []Harness         `toml:"harnesses"`
}

// Harness is one proof.
type Harness struct {
	judge.HarnessPolicy
	// Unwind replaces the gate's bound on loops.
	Unwind int `toml:"unwind"`
}

func (g *Shared) validate() error {
	if g.Command != nil {
		if err := gate.ValidateCommand("command", g.Command); err != nil {
			return err
		}
	}
	if g.Unwind < 0 {
		return gate.Invalid("unwind", "must not be negative")
	}
	if len(g.Harnesses) == 0 {
		return gate.Invalid("harnesses", `must list at least one harness, such as [{ name = "check_limits" }]`)
	}
	for i, h := range g.Harnesses {
		key := fmt.Sprintf("harnesses.%d.", i)
		switch {
		case h.Name == "" || h.Name[0] == '-':
			return gate.Invalid(key+"name", "must name the harness's function")
		case slices.ContainsFunc(g.Harnesses[:i], func(other Harness) bool { return other.Name == h.Name }):
			return gate.Invalid(key+"name", "repeats %q", h.Name)
		case slices.Contains(h.Covers, ""):
			return gate.Invalid(key+"covers", "has an empty name")
		case h.Unwind < 0:
			return gate.Invalid(key+"unwind", "must not be negative")
		}
		if err := cmp.Or(validateExceptions(key+"accept", h.Accept), validateExceptions(key+"unreachable", h.Unreachable)); err != nil {
			return err
		}
	}
	return nil
}

func validateExceptions(key string, exceptions []judge.Exception) error {
	for i, e := range exceptions {
		for _, field := range [][2]string{{"diagnostic", e.Diagnostic}, {"function", e.Function}, {"location", e.Location}, {"reason", e.Reason}} {
			if strings.TrimSpace(field[1]) == "" {
				return gate.Invalid(fmt.Sprintf("%s.%d.%s", key, i, field[0]), "must be given: an exception needs the exact diagnostic, function and location, and a reason")
			}
		}
	}
	return nil
}

// prover runs one harness. Its error is for a run that gave no report to judge.
type prover func(ctx context.Context, h Harness) (judge.Verdict, error)

// proveAll goes on after a harness fails or runs out of its own time.
func (g *Shared) proveAll(ctx context.Context, s *gate.Session, prove prover) error {
	var proofs []judge.Proof
	for i, h := range g.Harnesses {
		v, err := g.withinTimeout(ctx, h, prove)
		if err != nil && (ctx.Err() != nil || !errors.Is(err, gate.ErrTimeout) && result.CauseOf(err) != result.NotVerified) {
			for _, rest := range g.Harnesses[i:] {
				s.Record.Cases = append(s.Record.Cases, result.GateCase{Name: rest.Name, Outcome: result.NotRun})
			}
			return fmt.Errorf("%s: %w", h.Name, err)
		}
		if err != nil {
			v = judge.Verdict{Reason: err.Error()}
		}
		record(s, h.Name, v)
		proofs = append(proofs, v.Proofs...)
	}
	s.Record.Summary = judge.SummariseProofs(proofs)
	return s.CaseFailure()
}

func (g *Shared) withinTimeout(ctx context.Context, h Harness, prove prover) (judge.Verdict, error) {
	if limit := g.HarnessTimeout.Duration; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = gate.WithTimeout(ctx, limit)
		defer cancel()
	}
	return prove(ctx, h)
}

func (h Harness) judge(run judge.ProofRun) judge.Verdict {
	return run.Judge(judge.ProofPolicy{Harnesses: []judge.HarnessPolicy{h.HarnessPolicy}})
}

func record(s *gate.Session, name string, v judge.Verdict) {
	problem := ""
	if !v.Passed {
		problem = strings.TrimPrefix(v.Reason, name+": ")
	}
	s.AddCase(name, problem)

	at := slices.IndexFunc(v.Proofs, func(p judge.Proof) bool { return p.Harness == name })
	if at < 0 {
		return
	}
	p := v.Proofs[at]
	s.Record.Cases[len(s.Record.Cases)-1].RawVerdict = string(p.Raw)
	s.Record.Notes = append(s.Record.Notes, result.Note{Topic: "proof", Case: name, Text: p.Figures()})
	for _, e := range p.Reviewed {
		s.Record.Notes = append(s.Record.Notes, result.Note{
			Topic: "reviewed unreachable", Case: name, Location: e.Location,
			Text: fmt.Sprintf("%q in %s: %s", e.Diagnostic, e.Function, e.Reason),
		})
	}
	if !v.Passed {
		return
	}
	for _, e := range p.Accepted {
		s.Record.Qualifications = append(s.Record.Qualifications, result.Qualification{
			Case: name, Diagnostic: e.Diagnostic, Function: e.Function, Location: e.Location, Reason: e.Reason,
		})
	}
}

// checkExit fails a verdict that the prover's exit code contradicts. It exits
// with failureCode for a failed check, which an acceptance may cover.
func checkExit(v judge.Verdict, out gate.Output, failureCode int) judge.Verdict {
	want := 0
	if len(v.Proofs) > 0 && v.Proofs[0].Raw == judge.RawFailure {
		want = failureCode
	}
	switch {
	case out.ExitCode == want:
	case out.Err() == nil:
		v = v.Failing("the prover exited with 0 although it reports a failure")
	case v.Passed:
		v = v.Failing("%v", out.Err())
	case len(v.Proofs) == 0 || v.Proofs[0].Raw == "":
		v.Reason += "; " + out.Err().Error()
	}
	return v
}
