package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/suite"
)

type checkup struct {
	Backend  string         `json:"backend,omitempty"`
	Outcome  result.Outcome `json:"outcome"`
	ExitCode int            `json:"exit_code"`
	Text     string         `json:"text"`
}

func newDoctorCommand(a *app) *cobra.Command {
	var boardName, backendName string
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check that each backend can run, and say how to install what is missing",
		Example: "  voln-vp doctor\n  voln-vp doctor --board virt-pi5",
		Args:    onlyAfterDash,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, err := projectRoot()
			if err != nil {
				return err
			}
			doctor := suite.Doctor{Catalog: board.NewCatalog(root), Backends: &suite.Backends{}, Args: args, Output: a.out()}
			defer doctor.Backends.Close()
			return a.doctor(cmd, doctor, boardName, backendName)
		},
	}
	addTargetFlags(cmd, &boardName, &backendName)
	return cmd
}

func (a *app) doctor(cmd *cobra.Command, doctor suite.Doctor, boardName, backendName string) error {
	names, err := doctor.Catalog.BackendNames()
	if err != nil {
		return err
	}
	if boardName != "" {
		if doctor.Board, err = doctor.Catalog.Board(boardName); err != nil {
			return err
		}
		names = doctor.Board.Backends
	}
	if backendName != "" {
		names = []string{backendName}
	}

	checkups := []checkup{}
	var first error
	tell := func(backend string, f suite.Finding) {
		c := checkup{Backend: backend, Outcome: result.Pass, Text: f.Text}
		label := "ok"
		if f.Err != nil {
			c.Outcome, c.ExitCode, c.Text, label = result.Fail, result.ExitCode(f.Err), f.Err.Error(), "problem"
		}
		fmt.Fprintf(a.out(), "  %s: %s\n", label, c.Text)
		checkups, first = append(checkups, c), cmp.Or(first, f.Err)
	}
	for _, name := range names {
		fmt.Fprintln(a.out(), "checking backend:", name)
		for _, finding := range doctor.Examine(cmd.Context(), name) {
			tell(name, finding)
		}
	}
	if boardName == "" && backendName == "" {
		if _, broken := doctor.Catalog.Boards(); len(broken) > 0 {
			fmt.Fprintln(a.out(), "checking boards")
			for _, err := range broken {
				tell("", suite.Finding{Err: err})
			}
		}
	}
	return cmp.Or(shown(first), a.document(struct {
		Checks []checkup `json:"checks"`
	}{checkups}))
}
