package qemu

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// The files of a saved state.
const (
	machineStateFile = "qemu.state"
	overlayFile      = "disk.qcow2"
	ourStateFile     = "backend.json"
)

// savedState is what we hold of a machine beside QEMU.
type savedState struct {
	Elapsed time.Duration
	Input   []byte
}

// Save implements machine.Saver, as a migration into a file.
func (m *Machine) Save(ctx context.Context, dir string, observe machine.Observer) error {
	if m.heldAtReset {
		if err := m.Reset(ctx, observe); err != nil {
			return err
		}
	}
	if err := m.halt(ctx, observe); err != nil || m.over || m.heldAtReset {
		return err
	}
	file, err := os.Create(filepath.Join(dir, machineStateFile))
	if err != nil {
		return err
	}
	defer file.Close()
	input := m.streams.takeBack()
	defer m.Write(input)
	m.migration = ""
	m.post("migrate-set-capabilities", arguments{"capabilities": []arguments{{"capability": "events", "state": true}}})
	m.post("migrate-set-parameters", arguments{"max-bandwidth": math.MaxInt64 >> 20})
	m.post("getfd", arguments{"fdname": "state"}, file)
	if err := m.call(ctx, "migrate", arguments{"uri": "fd:state"}, nil); err != nil {
		return err
	}
	if err := m.pumpUntil(ctx, func() bool { return m.migration == "completed" || m.migration == "failed" }); err != nil {
		return err
	}
	if m.migration == "failed" {
		return result.Errorf(result.EmulatorFailed, "QEMU could not write %s; is the disk full?", file.Name())
	}
	if m.overlay != "" {
		if err := copyFile(filepath.Join(dir, overlayFile), m.overlay); err != nil {
			return err
		}
	}
	ours, err := json.Marshal(savedState{Elapsed: m.host.elapsed, Input: input})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, ourStateFile), ours, 0o600); err != nil {
		return err
	}
	// QEMU refuses to go on until the migration's thread has finished.
	if err := m.awaitStatusOtherThan(ctx, "finish-migrate"); err != nil {
		return err
	}
	return m.call(ctx, "cont", nil, nil)
}

func (m *Machine) restore(ctx context.Context, dir string) error {
	ours, err := os.ReadFile(filepath.Join(dir, ourStateFile))
	if err != nil {
		return err
	}
	var saved savedState
	if err := json.Unmarshal(ours, &saved); err != nil {
		return err
	}
	if err := m.awaitStatusOtherThan(ctx, "inmigrate"); err != nil {
		return err
	}
	m.host.elapsed = saved.Elapsed
	m.Write(saved.Input)
	if err := m.readInstructionClock(ctx); err != nil {
		return err
	}
	m.virtual.markQuiet()
	return nil
}

func (m *Machine) awaitStatusOtherThan(ctx context.Context, status string) error {
	for {
		var reply struct {
			Status string `json:"status"`
		}
		if err := m.call(ctx, "query-status", nil, &reply); err != nil || reply.Status != status {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}
