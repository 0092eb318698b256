package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/verify/starter"
)

func newInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a first verification.toml and scenario for this project",
		Long: `Write a first verification.toml and scenario for the Cargo, Go or Make project
in the current directory, with its tools pinned at today's versions. Nothing is overwritten.`,
		Example: "  voln-vp init && voln-vp verify",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Not projectRoot: a project may be started inside another.
			root, err := filepath.Abs(cmp.Or(os.Getenv("VOLN_VP_ROOT"), "."))
			if err != nil {
				return err
			}
			outcome, err := starter.Write(cmd.Context(), root)
			if err != nil {
				return err
			}
			fmt.Fprintln(a.out(), "Found:", cmp.Or(strings.Join(outcome.Found, ", "), "no Cargo.toml, go.mod or Makefile"))
			fmt.Fprintln(a.out(), "Wrote:", strings.Join(outcome.Written, ", "))
			for _, note := range outcome.Notes {
				fmt.Fprintln(a.out(), "Note:", note)
			}
			fmt.Fprintln(a.out(), "Next: voln-vp verify")
			return a.document(outcome)
		},
	}
}
