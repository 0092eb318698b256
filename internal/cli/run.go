package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/voln-vp/voln-vp/internal/board"
)

// leaveKey is Ctrl-], as in telnet. Ctrl-C belongs to the guest.
const leaveKey = 0x1d

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run --board BOARD [-- EMULATOR ARGS]",
		Short: "Boot with a live console",
		Long: `Boot an image and show its console. On a terminal, your keys go to the guest until you
press Ctrl-]. With --expect or VOLN_VP_BOOT_MARKER, it ends with a verdict at that marker instead.`,
		Example: `  voln-vp run --board virt --firmware u-boot.bin
  voln-vp run --board virt-pi5 --kernel controller.elf --gdb`,
		Args: onlyAfterDash,
	}
	m := addMachineFlags(cmd, board.VerbRun)
	cmd.Flags().BoolVar(&m.options.GDB, "gdb", false, "hold the guest for a debugger on loopback, and print the command to attach")
	cmd.Flags().Uint16Var(&m.options.GDBPort, "gdb-port", 0, "as --gdb, on this `PORT` rather than on any that is free")
	_ = cmd.MarkFlagRequired("board")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := m.resolve(a, cmd, args)
		if err != nil {
			return err
		}
		options.GDB, options.Console = options.GDB || options.GDBPort != 0, a.out()
		if term.IsTerminal(int(os.Stdin.Fd())) {
			options.Terminal = keyboard{notes: a.out()}
		}
		view := a.progress()
		view.ConsoleIsShown = true
		return a.launch(cmd, options, view)
	}
	return cmd
}

// keyboard is the terminal on our standard input.
type keyboard struct{ notes io.Writer }

func (keyboard) File() *os.File { return os.Stdin }

func (k keyboard) Attach(press func([]byte), leave func()) (detach func(), err error) {
	fd := int(os.Stdin.Fd())
	fmt.Fprintln(k.notes, "Your keys go to the guest. Press Ctrl-] to leave.")
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	keepLineFeeds(fd)
	go func() {
		defer leave()
		buf := make([]byte, 4<<10)
		for {
			n, err := os.Stdin.Read(buf)
			keys, _, left := bytes.Cut(buf[:n], []byte{leaveKey})
			if press(keys); left || err != nil {
				return
			}
		}
	}()
	return func() { _ = term.Restore(fd, cooked) }, nil // It fails only where the terminal is gone.
}
