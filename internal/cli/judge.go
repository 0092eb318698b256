package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

func newJudgeCommand(a *app) *cobra.Command {
	var policy judge.Policy
	cmd := &cobra.Command{
		Use:   "judge FORMAT FILE",
		Short: "Give a gate's verdict on a tool's saved output",
		Long: `Give the verdict that a gate would give on a tool's saved output. It passes only
if it is complete, agrees with its own totals, and shows that something was checked.

FORMAT is one of: ` + strings.Join(judge.Formats(), ", ") + `.
A FILE of - is standard input.`,
		Example: `  voln-vp judge ztest uart.log
  cargo test 2>&1 | voln-vp judge libtest - --require pid::tests::rejects_nan
  voln-vp judge kani kani.log --require-cover "output saturates"`,
		Args: cobra.ExactArgs(2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return judge.Formats(), cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			format := strings.ToLower(args[0])
			if format == "ktap" {
				format = "tap"
			}
			verdict, err := judgeFile(format, args[1], cmd.InOrStdin(), policy)
			if err != nil {
				return result.Errorf(result.BadInput, "%w", err)
			}
			return a.showVerdict(format, verdict)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&policy.Require, "require", nil, "a `CASE` or harness that must pass (repeatable)")
	flags.StringArrayVar(&policy.Proof.Covers, "require-cover", nil, "the `TEXT` of a cover that must be satisfied (repeatable)")
	flags.BoolVar(&policy.Proof.ShouldPanic, "should-panic", false, "declare that Kani's harnesses are should_panic")
	return cmd
}

func judgeFile(format, path string, input io.Reader, policy judge.Policy) (judge.Verdict, error) {
	switch {
	case !slices.Contains(judge.Formats(), format):
		return judge.Verdict{}, fmt.Errorf("unknown format %q%s", format, textfile.Suggest(format, judge.Formats()))
	case !judge.IsProof(format) && (policy.Proof.Covers != nil || policy.Proof.ShouldPanic):
		return judge.Verdict{}, fmt.Errorf("--require-cover and --should-panic are for provers; for %s, use --require CASE", format)
	case slices.Contains(policy.Require, "") || slices.Contains(policy.Proof.Covers, ""):
		return judge.Verdict{}, errors.New("--require and --require-cover need a name; an empty one demands nothing")
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return judge.Verdict{}, textfile.PathError(path, err)
		}
		defer file.Close()
		input = file
	}
	verdict, err := judge.Read(format, input, policy)
	if err != nil {
		return verdict, textfile.PathError(path, err)
	}
	return verdict, nil
}

func (a *app) showVerdict(format string, v judge.Verdict) error {
	outcome, err := result.Pass, error(nil)
	if !v.Passed {
		outcome, err = result.Fail, result.Errorf(result.NotVerified, "%s", v.Reason)
	}
	v.Print(a.out())
	if v.Cases == nil {
		v.Cases = []result.Case{}
	}
	if writeErr := a.document(struct {
		Format   string         `json:"format"`
		Outcome  result.Outcome `json:"outcome"`
		ExitCode int            `json:"exit_code"`
		judge.Verdict
	}{format, outcome, result.ExitCode(err), v}); writeErr != nil {
		return writeErr
	}
	return shown(err)
}
