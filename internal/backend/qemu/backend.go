// Package qemu runs boards on QEMU. The console is QEMU's standard input and
// output, and control is QMP over an inherited socket.
package qemu

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// versionTimeout bounds `qemu --version`.
const versionTimeout = 10 * time.Second

// Backend is the QEMU backend.
type Backend struct {
	mu       sync.Mutex
	versions map[string]string // by program
}

// New returns a backend that has started nothing yet.
func New() *Backend { return &Backend{versions: map[string]string{}} }

// Close has nothing to end: each machine has a QEMU of its own.
func (*Backend) Close() error { return nil }

// Plan checks the images against the board.
func (*Backend) Plan(spec machine.Spec) (machine.Plan, error) {
	if _, err := spec.Board.Machine.Configure(spec.Config); err != nil {
		return machine.Plan{}, result.Errorf(result.BadInput, "%w", err)
	}
	if spec.Strict {
		return machine.Plan{}, result.Errorf(result.Unsupported,
			"backend qemu cannot report accesses to unmodelled registers, so it cannot be strict; use renode, or turn strict off")
	}
	if err := checkCoverage(spec); err != nil {
		return machine.Plan{}, err
	}
	hw, err := checkInputs(spec)
	if err != nil {
		return machine.Plan{}, err
	}
	plan := machine.Plan{Arch: string(hw.Arch), Abilities: machine.ReadsMemory, Clock: hostClockName}
	if spec.Deterministic {
		plan.Abilities |= machine.CountsInstructions
		plan.Clock = instructionClockName
	}
	// The user's own arguments can add state that we would not save, and QEMU does not save semihosting's handles.
	if hw.SavesState && len(spec.Args) == 0 && !spec.Semihosting {
		plan.Abilities |= machine.SavesState
	}
	if plan.Implied, err = hostUEFI(hw, spec); err != nil {
		return machine.Plan{}, err
	}
	plan.Command = launch{hw: hw, spec: spec.With(plan.Implied)}.command()
	return plan, nil
}

// Version returns the first line of `qemu --version`.
func (b *Backend) Version(ctx context.Context, spec machine.Spec) (string, error) {
	hw, err := describe(spec, image.Arch(spec.Arch))
	if err != nil {
		return "", err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if version, known := b.versions[program(hw)]; known {
		return version, nil
	}

	query := []string{program(hw), "--version"}
	ctx, cancel := context.WithTimeoutCause(ctx, versionTimeout, result.PassOn(result.EmulatorFailed, result.WatchdogCode,
		"`%s` gave no answer in %v", proc.Quote(query), versionTimeout))
	defer cancel()
	out, err := proc.Output(ctx, proc.Spec{Args: query, Grace: 100 * time.Millisecond})
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return "", result.PassOn(result.EmulatorFailed, exit.Status.Code, "%w", err)
	} else if err != nil {
		return "", withInstallHint(hw, fmt.Errorf("ask %s for its version: %w", query[0], err))
	}
	version, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	if version == "" {
		return "", result.Errorf(result.EmulatorFailed, "`%s` printed no version", proc.Quote(query))
	}
	b.versions[program(hw)] = version
	return version, nil
}

// Start starts a QEMU.
func (*Backend) Start(ctx context.Context, spec machine.Spec, place machine.Place) (machine.Machine, error) {
	hw, err := describe(spec, image.Arch(spec.Arch))
	if err != nil {
		return nil, err
	}
	m, err := start(ctx, launch{hw: hw, spec: spec, place: place})
	if err != nil {
		return nil, withInstallHint(hw, err)
	}
	return m, nil
}

func program(hw hardware.QEMU) string { return "qemu-system-" + string(hw.Arch) }

func withInstallHint(hw hardware.QEMU, err error) error {
	if result.CauseOf(err) != result.MissingTool {
		return err
	}
	debian := "qemu-system-misc"
	switch hw.Arch {
	case image.AArch64, image.ARM:
		debian = "qemu-system-arm"
	case image.X86_64:
		debian = "qemu-system-x86"
	}
	return result.Errorf(result.MissingTool, "%s is not on PATH; install it with `apt-get install %s` or `brew install qemu`", program(hw), debian)
}
