package proof

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// CBMC proves functions of a C program.
type CBMC struct {
	Shared
	Sources []string `toml:"sources"`
}

// Validate implements gate.Kind.
func (g *CBMC) Validate(gate.Project) error {
	if len(g.Sources) == 0 {
		return gate.Invalid("sources", "must list the C files of the harnesses and of the code that they call")
	}
	for _, source := range g.Sources {
		// A goto binary may have had its checks taken out, and nothing would show it.
		if !slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, path.Ext(source)) || source[0] == '-' {
			return gate.Invalid("sources", "has %q, which is not a C or C++ file", source)
		}
	}
	if at := slices.IndexFunc(g.Harnesses, func(h Harness) bool { return h.ShouldPanic }); at >= 0 {
		return gate.Invalid(fmt.Sprintf("harnesses.%d.should_panic", at), "is for Kani only")
	}
	return g.validate()
}

func (g *CBMC) program() []string {
	if g.Command == nil {
		return []string{"cbmc"}
	}
	return g.Command
}

// Programs implements gate.Kind.
func (g *CBMC) Programs() [][]string { return [][]string{g.program()} }

// standardChecks are on by default from CBMC 6. Naming them holds older versions to the same.
func standardChecks() []string {
	return []string{
		"--bounds-check", "--pointer-check", "--pointer-primitive-check",
		"--div-by-zero-check", "--signed-overflow-check", "--undefined-shift-check",
	}
}

func cbmcOptions() options {
	return options{
		prover: "CBMC",
		switches: append(standardChecks(),
			"--nan-check", "--float-overflow-check", "--float-div-by-zero-check", "--conversion-check", "--enum-range-check",
			"--unsigned-overflow-check", "--pointer-overflow-check", "--memory-leak-check", "--memory-cleanup-check",
			"--retain-trivial-checks", "--nondet-static", "--malloc-may-fail", "--malloc-fail-null", "--no-self-loops-to-assumptions",
			"--c89", "--c99", "--c11", "--c17", "--c23", "--cpp98", "--cpp03", "--cpp11", "--unsigned-char",
			"--16", "--32", "--64", "--LP64", "--ILP64", "--LLP64", "--ILP32", "--LP32", "--little-endian", "--big-endian",
			"--round-to-nearest", "--round-to-even", "--round-to-zero", "--round-to-plus-inf", "--round-to-minus-inf",
			"--slice-formula", "--no-sat-preprocessor", "--no-array-field-sensitivity", "--trace",
			"--smt2", "--z3", "--cvc5", "--bitwuzla", "--fpa",
		),
		valued: []string{
			"-I", "-D", "--include", "--arch", "--os", "--mm", "--error-label",
			"--unwindset", "--object-bits", "--sat-solver", "--max-field-sensitivity-array-size",
		},
	}
}

// Run implements gate.Kind.
func (g *CBMC) Run(ctx context.Context, s *gate.Session) error {
	err := cmp.Or(cbmcOptions().check("command", optionsOf(g.Command)), cbmcOptions().check("args", g.Args), g.checkMacros())
	if err != nil {
		return err
	}
	for _, source := range g.Sources {
		if err := g.checkSource(ctx, s, source); err != nil {
			return err
		}
	}
	return g.proveAll(ctx, s, func(ctx context.Context, h Harness) (judge.Verdict, error) { return g.prove(ctx, s, h) })
}

// checkMacros refuses a definition that takes assertions out of the program.
func (g *CBMC) checkMacros() error {
	args := slices.Concat(g.Command, g.Args)
	for i, arg := range args {
		if macro, attached := strings.CutPrefix(arg, "-D"); attached || i > 0 && args[i-1] == "-D" {
			name, _, _ := strings.Cut(strings.ReplaceAll(macro, "(", "="), "=")
			if name == "NDEBUG" || name == "assert" || strings.HasPrefix(name, "__CPROVER_") {
				return result.Errorf(result.NotVerified, "-D%s weakens the proof: it can remove assertions; remove it", name)
			}
		}
	}
	return nil
}

// checkSource refuses source that turns a check off. It reads the preprocessed
// text, which has the headers and has lost the comments.
func (g *CBMC) checkSource(ctx context.Context, s *gate.Session, source string) error {
	out, err := s.Exec(ctx, gate.Command{Args: slices.Concat(g.program(), g.Args, []string{"--preprocess", source}), Label: "preprocess"})
	if err = cmp.Or(err, out.Err()); err != nil {
		return err
	}
	found, err := gate.ReadFiles(findWeakening, out.Stdout)
	if found != "" {
		return result.Errorf(result.NotVerified, "%s weakens the proof: %s; remove that, and accept any known failure in the manifest", source, found)
	}
	return err
}

func findWeakening(preprocessed io.Reader) (found string, err error) {
	var (
		file                  string
		line                  int
		assertH, assertsExist bool
		systemMacro           bool // the text comes from a macro of a system header
	)
	err = judge.Lines(preprocessed, func(text string) {
		line++
		// Unless NDEBUG is defined, assert.h declares __assert_fail or its like.
		assertsExist = assertsExist || strings.Contains(text, "__assert")
		if text = strings.TrimSpace(text); found == "" && assertH && systemMacro && text == "((void) (0))" {
			// That is glibc's assert where NDEBUG was defined between two inclusions of assert.h.
			found = fmt.Sprintf("it defines NDEBUG, so the assertion at %s:%d is gone", file, line)
		}
		if !strings.HasPrefix(text, "#") || found != "" {
			return
		}
		if _, err := fmt.Sscanf(text, "# %d %q", &line, &file); err == nil {
			line-- // The marker numbers the line that follows it.
			systemMacro = strings.HasSuffix(text, `" 3 4`) && !strings.HasPrefix(file, "/usr/")
			assertH = assertH || strings.HasSuffix(file, "/usr/include/assert.h")
		} else if words := strings.Join(strings.Fields(text[1:]), " "); strings.HasPrefix(words, "pragma CPROVER check disable") {
			found = fmt.Sprintf("it has #%s at %s:%d", words, file, line)
		}
	})
	if found == "" && assertH && !assertsExist {
		found = "it defines NDEBUG, so its assertions are gone"
	}
	return found, err
}

// prove runs CBMC three times: for the proof, for what its checks reach, and for its covers.
func (g *CBMC) prove(ctx context.Context, s *gate.Session, h Harness) (judge.Verdict, error) {
	const (
		failureCode = 10
		// Outside a --cover run, CBMC takes __CPROVER_cover for a function with no
		// body. This makes each call an expression with no effect.
		withoutCovers = "-D__CPROVER_cover=!"
	)
	common := slices.Concat(g.program(), g.Sources, g.Args, standardChecks(),
		[]string{"--function", h.Name, "--drop-unused-functions"})
	if unwind := cmp.Or(h.Unwind, g.Unwind); unwind > 0 {
		common = append(common, "--unwind", strconv.Itoa(unwind))
	}
	exec := func(label string, args ...string) (gate.Output, error) {
		return s.Exec(ctx, gate.Command{Args: slices.Concat(common, args), Label: h.Name + label})
	}

	proof, err := exec("", withoutCovers, "--unwinding-assertions")
	if err != nil {
		return judge.Verdict{}, err
	}
	logs := []string{proof.Stdout, proof.Stderr}
	if proof.ExitCode == 0 || proof.ExitCode == failureCode {
		for _, args := range [][]string{{"assertion", withoutCovers}, {"cover", "--cover-failed-assertions"}} {
			out, err := exec(" "+args[0], "--cover", args[0], args[1])
			if err = cmp.Or(err, out.Err()); err != nil {
				return judge.Verdict{}, err
			}
			logs = append(logs, out.Stdout, out.Stderr)
		}
	}

	run, err := gate.ReadFiles(judge.ReadCBMC, logs...)
	if err != nil {
		return judge.Verdict{}, err
	}
	for i := range run.Harnesses {
		run.Harnesses[i].Name = h.Name
	}
	v := h.judge(run)
	if v.Passed && v.Proofs[0].ReachUnknown {
		v = v.Failing("CBMC did not report which checks are reached, so the proof may be vacuous")
	}
	return checkExit(v, proof, failureCode), nil
}
