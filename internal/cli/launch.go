package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/suite"
)

// progress returns the view of a run on our output.
func (a *app) progress() *report.Terminal {
	view := &report.Terminal{Out: a.out()}
	if file, ok := a.out().(*os.File); ok && isLive(file) {
		view.Width, _, _ = term.GetSize(int(file.Fd()))
	}
	return view
}

// launch carries out run or test.
func (a *app) launch(cmd *cobra.Command, options suite.Options, view *report.Terminal) error {
	var backends suite.Backends
	defer backends.Close()
	if options.DryRun {
		return a.dryRun(cmd, options, &backends)
	}
	options.Progress = view
	run, err := suite.Run(cmd.Context(), options, &backends)
	return a.concludeRun(view, run, err)
}

// concludeRun prints what is left to say of a run, and returns its verdict.
func (a *app) concludeRun(view *report.Terminal, run *result.Run, err error) error {
	if run == nil {
		return err
	}
	view.End(run)
	a.summarise = func() string { return report.Markdown(run) }
	if documentErr := a.document(run); err == nil {
		err = documentErr
	}
	switch {
	case run.ExitCode == 0:
		return err
	case err != nil:
		return result.PassOn(result.CauseOf(err), run.ExitCode, "%w", err)
	default:
		return shown(result.PassOn(result.NotVerified, run.ExitCode, "%s", run.Reason))
	}
}

func (a *app) dryRun(cmd *cobra.Command, options suite.Options, backends *suite.Backends) error {
	selection, err := suite.Select(cmd.Context(), options)
	if err != nil {
		return err
	}
	launches, notes, err := selection.Launches(backends)
	if err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(a.out(), "Note:", note)
	}
	for i, l := range launches {
		if i > 0 {
			fmt.Fprintln(a.out())
		}
		fmt.Fprintf(a.out(), "scenario: %s\nbackend: %s\nboard: %s\nadapter: %s\nargs: %s\ncommand: %s\n",
			l.Name, l.Backend, l.Board, l.Adapter, proc.Quote(l.Args), cmp.Or(proc.Quote(l.Command), "(it follows from the image, and none is given)"))
		if l.Handoff != "" {
			fmt.Fprintln(a.out(), "hand-off:", l.Handoff)
		}
	}
	return a.document(struct {
		Launches []suite.Launch `json:"launches"`
	}{launches})
}
