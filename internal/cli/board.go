package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/render"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/suite"
)

func newBoardCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "board",
		Short: "Show, check or render a board",
		Example: `  voln-vp board show virt-pi5
  voln-vp board check my-board
  voln-vp board render stm32f405 --output out/`,
		Args: cobra.NoArgs,
		RunE: needsCommand,
	}
	for _, sub := range []*cobra.Command{newBoardShowCommand(a), newBoardCheckCommand(a), newBoardRenderCommand(a)} {
		sub.Args, sub.ValidArgsFunction = cobra.ExactArgs(1), completeBoardName
		cmd.AddCommand(sub)
	}
	return cmd
}

func completeBoardName(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if root, err := projectRoot(); err == nil && len(args) == 0 {
		names, _ = board.NewCatalog(root).BoardNames() // Completion has nowhere to report.
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func projectBoard(name string) (b *board.Board, root string, err error) {
	if root, err = projectRoot(); err == nil {
		b, err = board.NewCatalog(root).Board(name)
	}
	return b, root, err
}

func newBoardShowCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "show BOARD",
		Short:   "Draw a board's memory map, and list its CPUs and options",
		Example: "  voln-vp board show virt-pi5",
		RunE: func(_ *cobra.Command, args []string) error {
			b, _, err := projectBoard(args[0])
			if err != nil {
				return err
			}
			m := &b.Machine
			fmt.Fprintf(a.out(), "%s (%s)  %s\n", b.Name, b.Origin, b.Description)
			for _, section := range []string{m.Overview(), m.MemoryMap()} {
				if section != "" {
					fmt.Fprint(a.out(), "\n", section)
				}
			}
			return a.document(struct {
				Name      string                     `json:"name"`
				Origin    board.Origin               `json:"origin"`
				Backends  []string                   `json:"backends"`
				CPU       hardware.CPU               `json:"cpu,omitzero"`
				Console   string                     `json:"console,omitempty"`
				Options   map[string]hardware.Option `json:"options,omitempty"`
				MemoryMap []hardware.Region          `json:"memory_map"`
			}{b.Name, b.Origin, b.Backends, m.CPU, m.Console, m.Options, append([]hardware.Region{}, m.Regions()...)})
		},
	}
}

func newBoardCheckCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "check BOARD",
		Short: "Look for overlaps, interrupt clashes, unknown models and aliases of RAM",
		Long: "Look for overlaps, interrupt clashes, unknown models and aliases of RAM.\n" +
			"Then build the board, with no guest, in each of its emulators that is installed.",
		Example: "  voln-vp board check my-board",
		RunE: func(cmd *cobra.Command, args []string) error {
			b, _, err := projectBoard(args[0])
			if err != nil {
				return err
			}
			check, err := suite.CheckBoard(cmd.Context(), b)
			if err != nil {
				return err
			}
			fmt.Fprintf(a.out(), "PASS: %s\n", b.Name)
			for _, line := range check.Checked {
				fmt.Fprintln(a.out(), "  checked:", line)
			}
			for _, line := range check.NotChecked {
				fmt.Fprintln(a.out(), "  not checked:", line)
			}
			return a.document(check)
		},
	}
}

func newBoardRenderCommand(a *app) *cobra.Command {
	var (
		request render.Request
		output  string
		config  []string
	)
	cmd := &cobra.Command{
		Use:   "render BOARD --output DIR",
		Short: "Write a board's Renode platform and script, device tree, QEMU commands and memory map",
		Example: `  voln-vp board render stm32f405 --output out/
  voln-vp board render virt-pi5 --output out/ --kernel kernel.elf && renode out/virt-pi5.resc`,
		RunE: func(_ *cobra.Command, args []string) error {
			b, root, err := projectBoard(args[0])
			if err != nil {
				return err
			}
			request.Machine, request.Root = &b.Machine, root
			var settings scenario.Settings
			if err := setConfig(&settings, config); err != nil {
				return err
			}
			if request.Config, err = b.Machine.Configure(settings.Config); err != nil {
				return result.Errorf(result.BadInput, "--config: %w", err)
			}
			if request.Program, err = os.Executable(); err != nil {
				return err
			}
			files, err := request.Write(output)
			if err != nil {
				return err
			}
			for _, file := range files {
				fmt.Fprintln(a.out(), file)
			}
			return a.document(struct {
				Files []string `json:"files"`
			}{files})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&output, "output", "", "write the files to `DIR`")
	flags.StringVar(&request.Inputs.Kernel, "kernel", "", "have the Renode script boot this `FILE`")
	flags.StringVar(&request.Inputs.DTB, "dtb", "", "a device tree `FILE`, in place of the board's own")
	flags.StringVar(&request.Inputs.Initrd, "initrd", "", "an initial RAM disk `FILE`")
	flags.StringVar(&request.Inputs.Append, "append", "", "the kernel's command `LINE`")
	flags.StringArrayVar(&config, "config", nil, "set a board option, as `NAME=VALUE`")
	_ = cmd.MarkFlagRequired("output") // The flag is defined above.
	return cmd
}
