package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// addSummaryFlag gives cmd, whose RunE is set, --summary. The command says what
// to write with summarise; if it fails before that, its error is the summary.
func addSummaryFlag(a *app, cmd *cobra.Command) {
	var path string
	cmd.Flags().StringVar(&path, "summary", "", "append a Markdown summary to `FILE`, such as $GITHUB_STEP_SUMMARY")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("summary") {
			return run(cmd, args)
		}
		if err := cmp.Or(refuseEmpty(cmd, "summary"), checkSummaryPath(path)); err != nil {
			return err
		}
		verdict := run(cmd, args)
		if a.summarise == nil && verdict == nil {
			return nil
		} else if a.summarise == nil {
			a.summarise = func() string { return report.MarkdownRefusal(cmd.CommandPath(), verdict) }
		}
		err := appendSummary(path, a.summarise())
		if err != nil && verdict != nil {
			fmt.Fprintln(a.stderr, "voln-vp:", err)
		}
		return cmp.Or(verdict, err)
	}
}

// checkSummaryPath keeps `--summary a.scenario`, with the name forgotten, from changing an input.
func checkSummaryPath(path string) error {
	isText := slices.Contains([]string{"", ".md", ".markdown", ".txt"}, strings.ToLower(filepath.Ext(path)))
	if info, err := os.Stat(path); err == nil && (info.IsDir() || info.Size() > 0 && !isText) {
		return result.Errorf(result.BadInput, "--summary would append to %s, which is not a Markdown file; name another", path)
	}
	return nil
}

func appendSummary(path, text string) error {
	var file *os.File
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	}
	if err == nil {
		_, err = file.WriteString("\n" + text) // What is there may end within a line.
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return result.Errorf(result.BadSetting, "cannot write the summary %w", textfile.PathError(path, err))
	}
	return nil
}
