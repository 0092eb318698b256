package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/verify"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

func newInventoryCommand(a *app) *cobra.Command {
	var receiptDir string
	cmd := &cobra.Command{
		Use:   "inventory",
		Short: "List the project's areas, packages, claims, assumptions and gaps",
		Long: `List the project's areas, packages, claims, assumptions and gaps.

Exits with 1 unless every package is in exactly one area. With a receipt, each claim
is established, qualified, failed or not run; a failed one, or a receipt for other source, exits with 1.`,
		Example: `  voln-vp inventory
  voln-vp inventory --receipt receipt`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := projectRoot()
			if err = cmp.Or(refuseEmpty(cmd, "receipt"), err); err != nil {
				return err
			}
			survey, err := verify.Inventory(cmd.Context(), root, receiptDir)
			if err != nil {
				return err
			}
			fmt.Fprint(a.out(), summary.Areas(survey.Areas, true))
			if len(survey.Areas) == 0 {
				fmt.Fprintln(a.out(), "There is no area. A table such as [areas.core] groups packages, claims, assumptions and gaps.")
			}
			if len(survey.Unassigned) > 0 {
				fmt.Fprint(a.out(), "In no area:\n", summary.Packages(survey.Unassigned))
			}
			a.printProblems(survey.Problems)
			return a.conclude(survey, survey.ExitCode, strings.Join(survey.Problems, "; "))
		},
	}
	cmd.Flags().StringVar(&receiptDir, "receipt", "", "give each claim its state in the receipt in `DIR`")
	return cmd
}
