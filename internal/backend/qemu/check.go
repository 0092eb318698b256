package qemu

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/proc"
)

// TryMachine has QEMU build a machine with no guest in it, and quit. A refusal
// comes back as what QEMU said, and not as an error.
func TryMachine(ctx context.Context, hw hardware.QEMU) (refusal string, err error) {
	_, err = proc.Output(ctx, proc.Spec{
		Args:  append(append(machineArgs(hw), "-serial", "null", "-S", "-qmp", "stdio"), hw.Args...),
		Stdin: strings.NewReader(`{"execute":"qmp_capabilities"} {"execute":"quit"}`),
	})
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return cmp.Or(exit.Stderr, exit.Error()), nil
	}
	return "", withInstallHint(hw, err)
}
