package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/board"
)

type listedBoard struct {
	Name           string       `json:"name"`
	Description    string       `json:"description"`
	Memory         string       `json:"memory"`
	Backends       []string     `json:"backends"`
	DefaultBackend string       `json:"default_backend"`
	Origin         board.Origin `json:"origin"`
}

func newBoardsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "boards",
		Short:   "List the built-in boards and the project's own",
		Example: "  voln-vp boards\n  voln-vp boards --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			root, err := projectRoot()
			if err != nil {
				return err
			}
			boards, broken := board.NewCatalog(root).Boards()
			listed := []listedBoard{}
			table := tabwriter.NewWriter(a.out(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "BOARD\tBACKENDS, DEFAULT FIRST\tFROM\tDESCRIPTION")
			for _, b := range boards {
				listed = append(listed, listedBoard{b.Name, b.Description, string(b.Memory), b.Backends, b.DefaultBackend, b.Origin})
				others := slices.DeleteFunc(slices.Clone(b.Backends), func(name string) bool { return name == b.DefaultBackend })
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", b.Name, strings.Join(append([]string{b.DefaultBackend}, others...), ", "), b.Origin, b.Description)
			}
			return cmp.Or(errors.Join(broken...), table.Flush(), a.document(struct {
				Boards []listedBoard `json:"boards"`
			}{listed}))
		},
	}
}
