package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/suite"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// machineFlags are the flags that run and test share.
type machineFlags struct {
	options suite.Options
	inputs  map[machine.Role]*string
	config  []string
	timeout string
	settle  string
}

func addMachineFlags(cmd *cobra.Command, verb string) *machineFlags {
	m := &machineFlags{options: suite.Options{Verb: verb, LookupEnv: os.LookupEnv}, inputs: map[machine.Role]*string{}}
	o, flags := &m.options, cmd.Flags()
	flags.SortFlags = false
	addTargetFlags(cmd, &o.Flags.Board, &o.Flags.Backend)
	flags.StringVar(&o.Flags.Arch, "arch", "", "on virt, the `ARCH`: aarch64, x86_64 or riscv64 (default: the image's, else aarch64)")
	for _, input := range []struct {
		role machine.Role
		help string
	}{
		{machine.Kernel, "boot this `FILE`: an ELF, a Linux image, or a raw or Intel HEX file"},
		{machine.Firmware, "a firmware `FILE`, as QEMU's -bios"},
		{machine.DTB, "a device tree `FILE`"},
		{machine.Initrd, "an initial RAM disk `FILE`"},
		{machine.Disk, "a raw or qcow2 disk `FILE`, attached copy-on-write"},
		{machine.ISO, "an ISO `FILE`, attached as a CD"},
		{machine.UEFICode, "a UEFI code `FILE` for flash (default: the host's, for a disk or ISO alone)"},
		{machine.UEFIVars, "a UEFI variables `FILE`, attached copy-on-write"},
	} {
		m.inputs[input.role] = flags.String(string(input.role), "", input.help)
	}
	flags.StringVar(&o.Flags.Append, "append", "", "the kernel's command `LINE`")
	flags.StringArrayVar(&o.Expect, "expect", nil, "pass once the guest prints `TEXT`; repeat for several, in order")
	flags.StringVar(&m.timeout, "timeout", "", "host watchdog `D` for each scenario, such as 90, 1.5m or 500ms (default: 90s)")
	flags.StringVar(&m.settle, "settle", "", "guest time `D` for which faults are watched after the last step (default: 100ms)")
	flags.StringArrayVar(&m.config, "config", nil, "set a board option, as `NAME=VALUE`")
	flags.Bool("strict", false, "fail at an access to an unmodelled register or address")
	flags.Bool("semihosting", false, "let the guest use semihosting, which reaches host files")
	flags.StringVar(&o.Artifacts, "artifacts", "", "parent `DIR` of the fresh run directory (default: .voln-vp/ in the project root)")
	flags.BoolVar(&o.DryRun, "dry-run", false, "say what would be launched, and launch nothing")
	_ = cmd.RegisterFlagCompletionFunc("arch", cobra.FixedCompletions([]string{"aarch64", "x86_64", "riscv64"}, cobra.ShellCompDirectiveNoFileComp))
	return m
}

func addTargetFlags(cmd *cobra.Command, boardName, backendName *string) {
	cmd.Flags().StringVar(boardName, "board", "", "the `BOARD`; see 'voln-vp boards'")
	cmd.Flags().StringVar(backendName, "backend", "", "the `BACKEND` (default: the board's own)")
	for flag, list := range map[string]func(*board.Catalog) ([]string, error){"board": (*board.Catalog).BoardNames, "backend": (*board.Catalog).BackendNames} {
		_ = cmd.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			root, _ := projectRoot()
			names, _ := list(board.NewCatalog(root))
			return names, cobra.ShellCompDirectiveNoFileComp
		})
	}
}

// splitAtDash separates our arguments from those for the emulator or adapter.
func splitAtDash(cmd *cobra.Command, args []string) (ours, theirs []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// onlyAfterDash is the argument rule of a command that has none of its own.
func onlyAfterDash(cmd *cobra.Command, args []string) error {
	if ours, _ := splitAtDash(cmd, args); len(ours) > 0 {
		return fmt.Errorf("unexpected argument %q; scenarios go to 'voln-vp test', and the emulator's arguments after --", ours[0])
	}
	return nil
}

// resolve completes the options from the parsed command line.
func (m *machineFlags) resolve(a *app, cmd *cobra.Command, args []string) (o suite.Options, err error) {
	o, flags := m.options, cmd.Flags()
	o.Paths, o.Args = splitAtDash(cmd, args)
	o.Version, o.AdapterOutput, o.Environ = version(), a.out(), os.Environ()
	if o.Root, err = projectRoot(); err != nil {
		return o, err
	}
	for role, path := range m.inputs {
		if err := refuseEmpty(cmd, string(role)); err != nil {
			return o, err
		}
		o.Flags.SetInput(role, *path)
	}
	if err := setConfig(&o.Flags, m.config); err != nil {
		return o, err
	}
	o.Flags.Strict, o.Flags.Semihosting = switchFlag(cmd, "strict"), switchFlag(cmd, "semihosting")
	if flags.Changed("settle") {
		settle, err := textfile.ParseDuration(m.settle)
		if o.Flags.Settle = &settle; err != nil {
			return o, result.Errorf(result.BadInput, "--settle: %w", err)
		}
	}
	if flags.Changed("timeout") {
		o.Flags.Timeout, err = suite.ParseLimit("--timeout", m.timeout)
	}
	return o, err
}

func setConfig(settings *scenario.Settings, options []string) error {
	for _, option := range options {
		if err := settings.SetConfig(option); err != nil {
			return result.Errorf(result.BadInput, "--config: %w", err)
		}
	}
	return nil
}

func switchFlag(cmd *cobra.Command, name string) scenario.Switch {
	switch on, _ := cmd.Flags().GetBool(name); {
	case on:
		return scenario.On
	case cmd.Flags().Changed(name):
		return scenario.Off
	default:
		return ""
	}
}
