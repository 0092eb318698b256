package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/result"
)

// newServeModelsCommand is what the bridge of a rendered board starts.
func newServeModelsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "serve-models MEMORY ROOT BOARD OPTIONS",
		Short:  "Serve a board's Go devices to the Renode that started this command",
		Hidden: true,
		Args:   cobra.ExactArgs(4),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := board.NewCatalog(args[1]).Board(args[2])
			if err != nil {
				return err
			}
			given := map[string]string{}
			for option := range strings.FieldsSeq(args[3]) {
				name, value, _ := strings.Cut(option, "=")
				given[name] = value
			}
			options, err := b.Machine.Configure(given)
			if err != nil {
				return result.Errorf(result.BadInput, "%w", err)
			}
			server := renode.Server{Machine: &b.Machine, Options: options, Memory: args[0], BellIn: os.Stdin, BellOut: a.stdout, Log: a.stderr}
			return server.Serve(cmd.Context())
		},
	}
}
