package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/merge"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
	"github.com/voln-vp/voln-vp/internal/verify/view"
)

func newReceiptMergeCommand(a *app) *cobra.Command {
	var output, keyFile string
	cmd := &cobra.Command{
		Use:   "merge DIR... --output DIR",
		Short: "Join the shards of verify or of test",
		Long: `Join the shards of verify or of test: their results, coverage and JUnit.

Each DIR is a shard's directory, or the parent of some. A missing or repeated shard,
or differing source or images, exits with 1. Otherwise the exit code is that of the joined run.`,
		Example: `  voln-vp test --shard 1/2 --artifacts shards    # and 2/2 elsewhere
  voln-vp receipt merge shards --output whole`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := loadKey(cmd, keyFile, true)
			if err != nil {
				return err
			}
			dirs, areReceipts, err := merge.Find(args)
			switch {
			case err != nil:
				return err
			case output == "":
				return result.Errorf(result.BadInput, "give a new directory for the joined run with --output DIR")
			case areReceipts:
				return a.mergeReceipts(dirs, output, key)
			case key != nil:
				return result.Errorf(result.BadInput, "--key signs receipts of verify, and these are runs of test")
			default:
				return a.mergeRuns(cmd, dirs, output)
			}
		},
	}
	cmd.Flags().StringVar(&output, "output", "", "write the joined run to this new or empty `DIR`")
	cmd.Flags().StringVar(&keyFile, "key", "", "sign the joined receipt with the private key in `FILE`")
	addSummaryFlag(a, cmd)
	return cmd
}

func (a *app) mergeReceipts(dirs []string, output string, key *receipt.Key) error {
	r, dir, err := merge.Receipts(dirs, output, key)
	if err != nil {
		return err
	}
	fmt.Fprint(a.out(), "Artifacts: ", dir, "\n", summary.Gates(r), summary.Ending(r))
	a.summarise = func() string { return view.Markdown(r) }
	return a.conclude(r, r.ExitCode, r.Reason)
}

func (a *app) mergeRuns(cmd *cobra.Command, dirs []string, output string) error {
	root, err := projectRoot()
	if err != nil {
		return err
	}
	run, dir, err := merge.Runs(cmd.Context(), dirs, output, root)
	if err != nil {
		return err
	}
	a.summarise = func() string { return report.Markdown(run) }
	terminal := &report.Terminal{Out: a.out()}
	terminal.Begin(run, dir)
	for i := range run.Scenarios {
		terminal.Finish(&run.Scenarios[i])
	}
	terminal.End(run)
	if run.Outcome != result.Pass && run.Count(result.Pass) == len(run.Scenarios) {
		a.printProblems([]string{run.Reason})
	}
	return a.conclude(run, run.ExitCode, run.Reason)
}
