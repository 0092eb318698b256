package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/qemu"
	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/rig"
)

// buildTimeout bounds building a board, which may compile its devices.
const buildTimeout = 90 * time.Second

// BoardCheck says how far a board that passed was checked.
type BoardCheck struct {
	Name       string         `json:"name"`
	Outcome    result.Outcome `json:"outcome"`
	Checked    []string       `json:"checked"`
	NotChecked []string       `json:"not_checked"`
}

// CheckBoard checks a board's Go models, and builds it in each built-in backend
// that it lists. Reading the board has already checked the rest of its description.
func CheckBoard(ctx context.Context, b *board.Board) (*BoardCheck, error) {
	if err := rig.Check(&b.Machine); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, buildTimeout, result.Errorf(result.Watchdog, "board %s was not built in %v", b.Name, buildTimeout))
	defer cancel()
	check := &BoardCheck{Name: b.Name, Outcome: result.Pass, Checked: []string{b.File.Name}, NotChecked: []string{}}
	for _, name := range b.Backends {
		var err error
		switch name {
		case board.QEMU:
			err = check.inQEMU(ctx, b)
		case board.Renode:
			backend := renode.New()
			err = check.build("Renode", func(place machine.Place) (machine.Machine, error) { return backend.StartEmpty(ctx, b, place) })
			err = errors.Join(err, backend.Close())
		default:
			check.NotChecked = append(check.NotChecked, "backend "+name+", whose adapter owns its files")
		}
		if err != nil {
			return nil, err
		}
	}
	return check, nil
}

func (c *BoardCheck) inQEMU(ctx context.Context, b *board.Board) error {
	if len(b.Machine.QEMU) == 0 {
		return &result.Error{Cause: result.Unresolved, Err: b.File.Errorf([]string{"backends"},
			"board %s lists backend qemu, but describes no machine for it; add a [[machine.qemu]] table", b.Name)}
	}
	for _, hw := range b.Machine.QEMU {
		err := c.build("QEMU for "+string(hw.Arch), func(place machine.Place) (machine.Machine, error) {
			return qemu.New().Start(ctx, machine.Spec{Board: b, Arch: string(hw.Arch)}, place)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// build starts a machine and ends it, in a directory that is not kept.
func (c *BoardCheck) build(emulator string, start func(machine.Place) (machine.Machine, error)) error {
	dir, err := os.MkdirTemp("", "voln-vp-board-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	m, err := start(machine.Place{Dir: dir, Scratch: dir, Log: io.Discard})
	switch {
	case result.CauseOf(err) == result.MissingTool:
		c.NotChecked = append(c.NotChecked, fmt.Sprintf("the machine in %s: %v", emulator, err))
		return nil
	case err != nil:
		return err
	}
	c.Checked = append(c.Checked, "the machine builds in "+emulator)
	return m.Close()
}
