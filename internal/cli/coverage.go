package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
)

type coverageFlags struct {
	require               []string
	lcov, cobertura, html string
	noMisses              bool
}

func newCoverageCommand(a *app) *cobra.Command {
	var flags coverageFlags
	cmd := &cobra.Command{
		Use:   "coverage FILE...",
		Short: "Unite coverage reports and name each miss",
		Long: `Unite LCOV, llvm-cov JSON, Cobertura and Go profiles, and name each miss.
Figures are recomputed from the details. A report that measured nothing fails.`,
		Example: `  voln-vp coverage llvm-cov.json --require lines=100,branches=100
  voln-vp coverage host.info target.info --html coverage.html
  voln-vp coverage shards/*.info --no-misses --lcov all.info`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			required, err := coverage.ParseRequirements(flags.require)
			if err != nil {
				return result.Errorf(result.BadInput, "--require: %w", err)
			}
			if cmd.Flags().Changed("require") && len(required) == 0 {
				return result.Errorf(result.BadInput, "--require is empty; give figures such as lines=100")
			}
			var tree coverage.Tree
			if tree.Root, err = projectRoot(); err != nil {
				return err
			}
			if tree.Dir, err = os.Getwd(); err != nil {
				return err
			}
			set, err := coverage.Unite(cmd.Context(), tree, files...)
			if err != nil {
				return err
			}
			report := set.Report()
			if err := flags.export(report, tree, files); err != nil {
				return err
			}
			return a.showCoverage(report, tree, required, flags.noMisses)
		},
	}
	f := cmd.Flags()
	f.StringSliceVar(&flags.require, "require", nil, "fail below these `FIGURE=PERCENT`: lines, branches, object-branches, functions, statements, mcdc")
	f.StringVar(&flags.lcov, "lcov", "", "write the union as LCOV to `FILE`")
	f.StringVar(&flags.cobertura, "cobertura", "", "write the union as Cobertura XML to `FILE`")
	f.StringVar(&flags.html, "html", "", "write the annotated source as one page to `FILE`")
	f.BoolVar(&flags.noMisses, "no-misses", false, "print the figures without the misses")
	return cmd
}

func (f coverageFlags) export(report *coverage.Report, tree coverage.Tree, inputs []string) error {
	for _, output := range []struct {
		path  string
		write func(io.Writer) error
	}{
		{f.lcov, report.WriteLCOV},
		{f.cobertura, func(w io.Writer) error { return report.WriteCobertura(w, tree) }},
		{f.html, func(w io.Writer) error { return report.WriteHTML(w, tree) }},
	} {
		if output.path == "" {
			continue
		}
		if isAmong(output.path, inputs) {
			return result.Errorf(result.BadInput, "%s is an input or another output; write to a different file", output.path)
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(output.path), 0o777), evidence.Replace(output.path, output.write)); err != nil {
			return result.Errorf(result.BadInput, "%w", err)
		}
		inputs = append(inputs, output.path)
	}
	return nil
}

func (a *app) showCoverage(report *coverage.Report, tree coverage.Tree, required coverage.Requirements, noMisses bool) error {
	document := struct {
		Outcome result.Outcome `json:"outcome"`
		Reason  string         `json:"reason,omitempty"`
		*coverage.Report
		Misses []coverage.Miss `json:"misses,omitzero"`
	}{Outcome: result.Pass, Report: report}
	if !noMisses {
		document.Misses = report.Misses(tree)
	}
	if err := cmp.Or(coverage.WriteMisses(a.out(), document.Misses), report.WriteTable(a.out())); err != nil {
		return err
	}
	var verdict error
	failures := report.Failures(required)
	for _, failure := range failures {
		fmt.Fprintln(a.out(), "FAIL:", failure)
	}
	if len(failures) > 0 {
		document.Outcome, document.Reason = result.Fail, strings.Join(failures, "; ")
		verdict = shown(result.Errorf(result.NotVerified, "%s", document.Reason))
	} else if len(required) > 0 {
		fmt.Fprintln(a.out(), "PASS:", report.Figures)
	}
	return cmp.Or(a.document(document), verdict)
}
