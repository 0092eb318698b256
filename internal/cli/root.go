// Package cli turns flags and the environment into calls, and errors into exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/result"
)

// Main runs the command line and returns its exit code.
func Main(args []string) int {
	ctx, release := interruptible()
	defer release()

	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	root := newRootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.began {
		err = result.Errorf(result.BadInput, "%w\nSee '%s --help'.", err, cmd.CommandPath())
	}
	if err != nil {
		a.reportError(err)
	}
	return result.ExitCode(err)
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "voln-vp",
		Short: "Test firmware and kernels on emulated boards, and prove what was checked",
		Example: `  voln-vp test --board virt --kernel kernel.elf --expect "ready"
  voln-vp test tests/
  voln-vp verify`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// Cobra checks these only later, where they would pass for the command's own errors.
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			a.began = err == nil
			return err
		},
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON document on stdout, and the rest on stderr")
	root.AddCommand(
		newTestCommand(a),
		newRunCommand(a),
		newDoctorCommand(a),
		newBoardsCommand(a),
		newBoardCommand(a),
		newServeModelsCommand(a),
		newVerifyCommand(a),
		newInventoryCommand(a),
		newReceiptCommand(a),
		newInitCommand(a),
		newJudgeCommand(a),
		newCoverageCommand(a),
		newTraceCommand(a),
		newPruneCommand(a),
		newManCommand(a),
	)
	return root
}

// interruptible returns a context that a signal ends, with that signal as its cause.
func interruptible() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) { // Catching it would undo nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for received := range signals {
			// SIGPIPE is caught only so that a closed stdout cannot cut the evidence short.
			if sig, _ := received.(syscall.Signal); sig != syscall.SIGPIPE {
				cancel(result.PassOn(result.Interrupted, result.SignalCode(sig), "interrupted by signal %d (%v)", int(sig), sig))
				signal.Reset(sig) // A second one ends us even if we are stuck.
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}

// version names the release and the commit that the binary was built from.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return fmt.Sprintf("%s (commit %s)", info.Main.Version, setting.Value)
		}
	}
	return info.Main.Version
}

// app is what all commands share.
type app struct {
	stdout, stderr io.Writer
	json           bool // --json
	began          bool // the command line parsed, so an error is no longer about usage
	documented     bool // the JSON document is out
	// summarise gives the Markdown for --summary, once the command has a result.
	summarise func() string
}
