package renode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/rig"
)

// build makes the models and the platform, and leaves the guest ready to run.
func (m *Machine) build(ctx context.Context, config hardware.Config, place machine.Place) (err error) {
	board := &m.spec.Board.Machine
	m.rig, err = rig.New(ctx, rig.Config{
		Machine: board, Options: config, CommandLine: m.spec.Append,
		Log: place.Log, OnHang: m.hang,
	}, &m.models)
	if err != nil {
		return err
	}
	if m.signals, err = m.rig.Connect(m.spec.Wiring, place, signalHost{m}); err != nil {
		return err
	}
	if err := m.includeCode(ctx); err != nil {
		return err
	}
	searchPath, err := m.searchPath()
	if err != nil {
		return err
	}
	if place.Restore != "" {
		err = m.restore(place.Restore, searchPath)
	} else {
		err = m.load(searchPath)
	}
	if err != nil {
		return err
	}
	progress, err := m.call(link.Message{Op: link.Start, A: bit(m.spec.Semihosting), B: uint64(m.spec.GDBPort), Data: link.Text(board.Console)})
	if isRefusal(err) {
		if strings.Contains(err.Error(), "GDB") {
			return result.Errorf(result.BadInput, "%w", err)
		}
		return result.Errorf(result.Unresolved, "%s: %w", board.Source.File, err)
	}
	m.advance(progress)
	m.gdbPort = int(progress.C)
	if err == nil {
		err = m.startCoverage()
	}
	return errors.Join(err, m.failure)
}

// searchPath returns where a platform's files are looked for, the last first.
// The first is also Renode's working directory, the only place where some peripherals look.
func (m *Machine) searchPath() ([]string, error) {
	board := &m.spec.Board.Machine
	dirs := []string{m.worker.install.Root}
	file, stock := board.PlatformFile()
	if file == "" || stock {
		return dirs, nil
	}
	dirs = append(dirs, board.Source.Dir, filepath.Dir(file))
	union, err := m.worker.home.unite(dirs)
	return append([]string{union}, dirs...), err
}

// Programs lists the executables of the board's own Go devices.
func (m *Machine) Programs() []result.InputFile { return m.rig.Programs() }

func (m *Machine) hang(err error) {
	select {
	case m.hung <- err:
	default:
	}
}

// includeCode loads a board's C#. The statics of that and of Python could carry
// something over to another machine, so the worker then serves only this one.
func (m *Machine) includeCode(ctx context.Context) error {
	board := &m.spec.Board.Machine
	m.single = m.single ||
		slices.ContainsFunc(board.Devices, func(d hardware.Device) bool { return d.Python != "" || d.CSharp != "" }) ||
		slices.ContainsFunc(board.Files(), func(path string) bool { return filepath.Ext(path) == ".py" })
	for i, path := range board.CSharpFiles() {
		compiled, err := compileFile(ctx, m.worker.install, path)
		if err != nil {
			return err
		}
		file := m.worker.home.path(fmt.Sprintf("peripheral-%d.dll", i))
		if err := os.WriteFile(file, compiled.code, 0o600); err != nil {
			return err
		}
		if _, err := m.call(link.Message{Op: link.Include, Data: link.Text(file)}); err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) load(searchPath []string) error {
	board := &m.spec.Board.Machine
	load := link.Message{Op: link.Load, A: bit(m.spec.GDB), Data: link.Text(append([]string{board.Platform()}, searchPath...)...)}
	// A debugger, or a platform file's commands, could move a core out of the monitor.
	if monitor := board.Boot.PSCI; monitor != nil && board.Renode.Platform == "" && !m.spec.GDB {
		load.B, load.C = monitor.Address, uint64(monitor.Size)
	}
	_, err := m.call(load)
	if isRefusal(err) {
		return platformError(board, err)
	}
	if err != nil {
		return err
	}
	// What a platform's init blocks touch is not the guest's doing.
	m.pending = slices.DeleteFunc(m.pending, isUnmodelled)
	return m.boot(false)
}

// boot does what the board's firmware would. Memory is dirty after a reset.
func (m *Machine) boot(dirty bool) error {
	h := m.handoff
	for _, segment := range h.Segments {
		err := m.loadSegment(segment, dirty)
		if isRefusal(err) {
			return result.Errorf(result.BadInput, "%s at %#x-%#x lies outside the memory of board %s",
				segment.Name, segment.Address, segment.Address+segment.Size-1, m.spec.Board.Name)
		}
		if err != nil {
			return err
		}
	}
	for _, write := range h.Writes {
		if _, err := m.call(link.Message{Op: link.Store, A: write.Address, B: uint64(write.Value)}); err != nil {
			return err
		}
	}
	// On a platform of Renode's, every core gets the entry point, as with its own LoadELF.
	enter := link.Message{Op: link.Enter, A: h.Entry, B: bit(h.AllCores || !m.spec.Board.Machine.Described())}
	if h.VectorTable != nil {
		enter.C, enter.D = 1, *h.VectorTable
	}
	_, err := m.call(enter)
	return err
}

func (m *Machine) loadSegment(segment boot.Segment, dirty bool) error {
	content := io.Reader(bytes.NewReader(segment.Data))
	if segment.File != "" {
		file, err := os.Open(segment.File)
		if err != nil {
			return err
		}
		defer file.Close()
		content = io.NewSectionReader(file, segment.Offset, segment.FileSize)
	}
	buffer := make([]byte, min(segment.Size, link.Capacity))
	for done := uint64(0); done < segment.Size; {
		chunk := buffer[:min(segment.Size-done, link.Capacity)]
		n, err := io.ReadFull(content, chunk)
		if errors.Is(err, io.EOF) && !dirty {
			// The rest is zero already, if it is there.
			_, err := m.call(link.Message{Op: link.CheckMemory, A: segment.Address, B: segment.Size})
			return err
		}
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		clear(chunk[n:])
		if err := m.WriteMemory(segment.Address+done, chunk); err != nil {
			return err
		}
		done += uint64(len(chunk))
	}
	return nil
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[link.Refusal](err)
	return refused
}
