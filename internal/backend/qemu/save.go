package qemu

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/proc"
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
	input := m.streams.takeBack()
	defer m.Write(input)
	if err := m.migrateTo(ctx, filepath.Join(dir, machineStateFile)); err != nil {
		return err
	}
	if m.overlay != "" {
		if err := evidence.Copy(filepath.Join(dir, overlayFile), m.overlay); err != nil {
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

// migrateTo has QEMU write its state. That goes through a socket in both
// directions: QEMU 11 takes no file's descriptor, and those before 8.2 no file's name.
func (m *Machine) migrateTo(ctx context.Context, path string) error {
	ours, theirs, err := stateSocket()
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	m.transfers.Go(func() {
		defer ours.Close()
		written <- evidence.Replace(path, func(w io.Writer) error {
			_, err := io.Copy(w, ours)
			return err
		})
	})
	m.migration = ""
	m.post("migrate-set-capabilities", arguments{"capabilities": []arguments{{"capability": "events", "state": true}}})
	m.post("migrate-set-parameters", arguments{"max-bandwidth": math.MaxInt64 >> 20})
	m.post("getfd", arguments{"fdname": "state"}, theirs)
	theirs.Close()
	if err := m.call(ctx, "migrate", arguments{"uri": "fd:state"}, nil); err != nil {
		return err
	}
	if err := m.pumpUntil(ctx, func() bool { return m.migration == "completed" || m.migration == "failed" }); err != nil {
		return err
	}
	select {
	case err = <-written:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err == nil && m.migration == "failed" {
		return result.Errorf(result.EmulatorFailed, "QEMU could not save its state; see qemu.log")
	}
	return err
}

// streamFrom returns a socket that delivers a saved state.
func (m *Machine) streamFrom(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := stateSocket()
	if err != nil {
		file.Close()
		return nil, err
	}
	m.transfers.Go(func() {
		defer file.Close()
		defer ours.Close()
		_, _ = io.Copy(ours, file) // QEMU refuses a state that is cut short.
	})
	return theirs, nil
}

// stateSocket returns a connection to which the kernel can send a file with no copy.
func stateSocket() (ours net.Conn, theirs *os.File, err error) {
	file, theirs, err := proc.SocketPair()
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if ours, err = net.FileConn(file); err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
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
