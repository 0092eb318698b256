package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/prune"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

type pruneFlags struct {
	options   prune.Options
	olderThan string
	all       bool
}

func newPruneCommand(a *app) *cobra.Command {
	var f pruneFlags
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old run directories and kept checkpoints",
		Long: `Remove the run directories, receipts and kept checkpoints that the flags call old.
With none of --older-than, --keep and --all, it only lists what there is.

It never removes a run in progress, a directory that you named or renamed, or a link.`,
		Example: `  voln-vp prune --older-than 7d
  voln-vp prune --keep 20 --dry-run
  voln-vp prune --all`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.prune(cmd, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.olderThan, "older-than", "", "remove what is older than `AGE`, such as 12h or 7d")
	flags.IntVar(&f.options.Keep, "keep", 0, "spare the `N` newest runs, and the N checkpoints used last")
	flags.BoolVar(&f.all, "all", false, "remove all that is not in use")
	flags.BoolVarP(&f.options.DryRun, "dry-run", "n", false, "say what would be removed, and remove nothing")
	flags.StringVar(&f.options.Artifacts, "artifacts", "", "look for runs in `DIR` (default: .voln-vp/ in the project root)")
	cmd.MarkFlagsMutuallyExclusive("all", "older-than")
	cmd.MarkFlagsMutuallyExclusive("all", "keep")
	return cmd
}

func (a *app) prune(cmd *cobra.Command, f pruneFlags) (err error) {
	o, given := f.options, cmd.Flags().Changed
	if err := refuseEmpty(cmd, "artifacts"); err != nil {
		return err
	}
	var age time.Duration
	switch {
	case o.Keep < 0:
		return result.Errorf(result.BadInput, "--keep must be at least 0")
	case given("older-than"):
		if age, err = parseAge(f.olderThan); err != nil {
			return err
		}
	}
	if o.Root, err = projectRoot(); err != nil {
		return err
	}
	asked := f.all || given("older-than") || given("keep")
	o.Artifacts, o.Before, o.DryRun = cmp.Or(o.Artifacts, os.Getenv("VOLN_VP_ARTIFACT_DIR")), time.Now().Add(-age), o.DryRun || !asked
	report, err := prune.Prune(cmd.Context(), o)
	printPruned(a.out(), report)
	if !asked && len(report.Removed) > 0 {
		fmt.Fprintln(a.out(), "Nothing was removed. Say what is old with --older-than 7d, --keep 20 or --all.")
	}
	if err != nil {
		return err
	}
	return a.document(report)
}

// parseAge refuses a bare number: elsewhere that is seconds, and here it would be meant as days.
func parseAge(text string) (time.Duration, error) {
	age, err := textfile.ParseDuration(text)
	if _, numberErr := strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil || numberErr == nil {
		return 0, result.Errorf(result.BadInput, "--older-than: %q is not an age such as 12h or 7d", text)
	}
	return age, nil
}

func printPruned(w io.Writer, report *prune.Report) {
	verb := "removed"
	if report.DryRun {
		verb = "would remove"
	}
	var size uint64
	for _, entry := range report.Removed {
		size += uint64(entry.Bytes)
		fmt.Fprintf(w, "%s %s (%s, %s)\n", verb, entry.Path, humanize.IBytes(uint64(entry.Bytes)), humanize.Time(entry.Changed))
	}
	for _, entry := range report.InUse {
		fmt.Fprintf(w, "left %s, which is in use\n", entry.Path)
	}
	fmt.Fprintf(w, "In all: %s %d (%s), left %d\n", verb, len(report.Removed), humanize.IBytes(size), report.Spared+len(report.InUse))
}
