package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/manpage"
)

func newManCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "man",
		Short:   "Print the source of the manual page",
		Example: `  voln-vp man | man -l -`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(a.stdout, manpage.Page(cmd.Root()))
			return err
		},
	}
}
