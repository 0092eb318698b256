package cli

import (
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/suite"
)

// testFlags are the flags that only suites have.
type testFlags struct {
	*machineFlags
	filter, shard string
	list, watch   bool
}

func newTestCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [SCENARIO or DIR ...] [-- EMULATOR ARGS]",
		Short: "Boot, observe, judge, and keep the evidence",
		Long: `Run scenarios, or a boot check given by --expect, and say PASS or FAIL for each.
With no scenario and no input, it runs every *.scenario below the project root.
To run scenarios on another image, name them or their directory.`,
		Example: `  voln-vp test --board virt --kernel kernel.elf --expect "ready"
  voln-vp test tests/boot.scenario
  voln-vp test --kernel release.elf tests/
  voln-vp test --tag smoke --junit junit.xml
  voln-vp test --watch tests/`,
	}
	t := testFlags{machineFlags: addMachineFlags(cmd, board.VerbTest)}
	o, flags := &t.options, cmd.Flags()
	flags.IntVarP(&o.Jobs, "jobs", "j", 0, "run `N` scenarios at a time (default: what cores and memory allow)")
	flags.StringSliceVar(&o.Tags, "tag", nil, "run only scenarios with this `TAG`; of several, with any")
	flags.StringVar(&t.filter, "filter", "", "run only scenarios whose name matches `RE`")
	flags.IntVar(&o.Repeat, "repeat", 1, "run each scenario `N` times")
	flags.StringVar(&t.shard, "shard", "", "run part `I/N` of the selection, or with auto the part of this CI job")
	flags.BoolVar(&t.list, "list", false, "list the selection, and run nothing")
	flags.BoolVar(&o.FailFast, "fail-fast", false, "start no scenario after the first failure")
	flags.StringVar(&o.JUnit, "junit", "", "write a JUnit report to `FILE`")
	flags.StringVar(&o.Coverage.File, "coverage", "", "write what the guest's ELF executed to `FILE`, as LCOV")
	flags.BoolVar(&o.Coverage.Exact, "coverage-exact", false, "with --coverage on QEMU, step the guest throughout, which is slow")
	flags.BoolVar(&o.KeepCheckpoints, "keep-checkpoints", false, "keep the state of 'from' files for later commands, and use what is kept")
	flags.BoolVar(&t.watch, "watch", false, "stay, and rerun what a changed image or scenario affects")
	cmd.MarkFlagsMutuallyExclusive("watch", "list", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("watch", "shard")
	cmd.MarkFlagsMutuallyExclusive("watch", "coverage")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := t.resolve(a, cmd, args)
		switch {
		case err != nil:
			return options.Refuse(err)
		case t.list:
			return a.list(cmd, options)
		case t.watch:
			return a.watch(cmd, options)
		default:
			return a.launch(cmd, options, a.progress())
		}
	}
	addSummaryFlag(a, cmd)
	cmd.MarkFlagsMutuallyExclusive("watch", "summary")
	return cmd
}

func (t *testFlags) resolve(a *app, cmd *cobra.Command, args []string) (suite.Options, error) {
	o, err := t.machineFlags.resolve(a, cmd, args)
	if err != nil {
		return o, err
	}
	if o.Repeat < 1 || cmd.Flags().Changed("jobs") && o.Jobs < 1 {
		return o, result.Errorf(result.BadInput, "--jobs and --repeat must be at least 1")
	}
	if o.Coverage.On = o.Coverage.File != ""; !o.Coverage.On && (o.Coverage.Exact || cmd.Flags().Changed("coverage")) {
		return o, result.Errorf(result.BadInput, "give the LCOV file to write with --coverage FILE")
	}
	if o.Filter, err = regexp.Compile(t.filter); err != nil {
		return o, result.Errorf(result.BadInput, "--filter: %w", err)
	} else if t.filter == "" {
		o.Filter = nil
	}
	if cmd.Flags().Changed("shard") {
		o.Shard, err = suite.ParseShard(t.shard, os.Getenv)
	}
	return o, err
}

func (a *app) list(cmd *cobra.Command, options suite.Options) error {
	selection, err := suite.Select(cmd.Context(), options)
	if err != nil {
		return err
	}
	for _, name := range selection.Names() {
		fmt.Fprintln(a.out(), name)
	}
	return a.document(struct {
		Scenarios []string `json:"scenarios"`
	}{selection.Names()})
}

func (a *app) watch(cmd *cobra.Command, options suite.Options) error {
	if a.json {
		return result.Errorf(result.BadInput, "--watch has many results, and --json prints one; read each run's result.json")
	}
	var backends suite.Backends
	defer backends.Close()
	view := a.progress()
	options.Progress = view
	return suite.Watch(cmd.Context(), options, &backends, func(run *result.Run, err error) {
		if err := a.concludeRun(view, run, err); err != nil {
			a.reportError(err)
		}
		view.Note("Watching for changes. Ctrl-C leaves.")
	})
}
