package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/qemu"
	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/proc"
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
			err = check.note("Renode", buildInRenode(ctx, b))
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
		return result.Errorf(result.Unresolved, "%w", b.File.Errorf([]string{"backends"},
			"board %s lists backend qemu, but describes no machine for it; add a [[machine.qemu]] table", b.Name))
	}
	for i, hw := range b.Machine.QEMU {
		refusal, err := qemu.TryMachine(ctx, hw)
		if refusal != "" {
			return result.Errorf(result.Unresolved, "%w", b.File.Errorf([]string{"machine", "qemu", strconv.Itoa(i)}, "QEMU cannot build board %s: %s", b.Name, refusal))
		}
		if err := c.note("QEMU for "+string(hw.Arch), err); err != nil {
			return err
		}
	}
	return nil
}

func buildInRenode(ctx context.Context, b *board.Board) (err error) {
	dir, remove, err := proc.TempDir("voln-vp-board-*")
	if err != nil {
		return err
	}
	defer remove()
	backend := renode.New()
	defer func() { err = errors.Join(err, backend.Close()) }()
	m, err := backend.StartEmpty(ctx, b, machine.Place{Dir: dir, Scratch: dir, Log: io.Discard})
	if err != nil {
		return err
	}
	return m.Close()
}

// note records how building in an emulator went. One that is not installed is no fault of the board.
func (c *BoardCheck) note(emulator string, err error) error {
	switch {
	case err == nil:
		c.Checked = append(c.Checked, "the machine builds in "+emulator)
	case result.CauseOf(err) == result.MissingTool:
		c.NotChecked = append(c.NotChecked, fmt.Sprintf("the machine in %s: %v", emulator, err))
	default:
		return err
	}
	return nil
}
