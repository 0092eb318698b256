package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

func newReceiptCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "receipt",
		Short: "Re-check, compare and join receipts",
		Example: `  voln-vp receipt check receipt --source .
  voln-vp receipt diff last-release receipt
  voln-vp receipt merge shard-1 shard-2 --output whole`,
		Args: cobra.NoArgs,
		RunE: needsCommand,
	}
	cmd.AddCommand(newReceiptCheckCommand(a), newReceiptDiffCommand(a), newReceiptMergeCommand(a))
	return cmd
}

func newReceiptCheckCommand(a *app) *cobra.Command {
	var demands receipt.Demands
	var key string
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Re-check a receipt offline",
		Long: `Re-check a receipt offline. Nothing of the project's is run.

Exits with 0 only if every file is as it was sealed, the run passed, and it
covers the default selection or the one that --profile names.`,
		Example: `  voln-vp receipt check receipt
  voln-vp receipt check receipt --profile all --source . --key signing.pub`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if demands.Key, err = loadKey(cmd, key, false); err != nil {
				return err
			}
			if err := refuseEmpty(cmd, "source"); err != nil {
				return err
			}
			finding, err := receipt.Check(cmd.Context(), args[0], demands)
			if err != nil {
				return err
			}
			a.printFinding(finding)
			if finding.Outcome != result.Pass {
				return a.conclude(finding, 1, finding.Reason)
			}
			return a.document(finding)
		},
	}
	cmd.Flags().StringArrayVar(&demands.Profiles, "profile", nil, "the profile or gate, by `NAME`, that it must cover (repeatable)")
	cmd.Flags().StringVar(&demands.Source, "source", "", "also require that the project in `DIR` is the source that it covers")
	cmd.Flags().StringVar(&key, "key", "", "also require a signature by the key in `FILE`")
	return cmd
}

func (a *app) printFinding(f *receipt.Finding) {
	r := f.Receipt
	if r != nil {
		fmt.Fprint(a.out(), summary.Gates(r), summary.Areas(r.Areas, false), summary.Source(&r.Source))
		switch {
		case r.Signer == nil:
			fmt.Fprintln(a.out(), "Signature: none, so the hashes show damage but not forgery")
		case f.Trusted:
			fmt.Fprintln(a.out(), "Signature: by the given key,", r.Signer.KeyID)
		default:
			fmt.Fprintf(a.out(), "Signature: by the key %s, which only --key can show to be one that you trust\n", r.Signer.KeyID)
		}
	}
	a.printProblems(f.Problems)
	if f.Outcome == result.Pass {
		covers := strings.Join(f.Covers, ", ")
		if f.SameSource != nil {
			covers += " for this source"
		}
		fmt.Fprintf(a.out(), "PASS: the receipt is intact, %s, and covers %s\n", summary.Verdict(r), covers)
	}
}

func newReceiptDiffCommand(a *app) *cobra.Command {
	var exitCode bool
	cmd := &cobra.Command{
		Use:     "diff A B",
		Short:   "Show what changed between two receipts",
		Long:    "Show what changed between two receipts: source, tools, gates, cases, artifacts, coverage, budgets and claims.",
		Example: "  voln-vp receipt diff last-release receipt",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			from, err := receipt.Open(args[0])
			if err != nil {
				return err
			}
			to, err := receipt.Open(args[1])
			if err != nil {
				return err
			}
			difference := receipt.Diff(from, to)
			fmt.Fprint(a.out(), difference)
			if exitCode && !difference.Same {
				return a.conclude(difference, 1, "the receipts differ")
			}
			return a.document(difference)
		},
	}
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if the receipts differ")
	return cmd
}
