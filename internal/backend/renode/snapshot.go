package renode

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/machine"
)

const (
	stateFile    = "models"
	stateVersion = 1
)

// state is our part of a snapshot. Renode writes its own beside it.
type state struct {
	Version   int
	Models    []byte
	Input     []byte
	NextInput time.Duration
	Pending   []machine.Event
	Semihost  semihost
	Ended     bool
}

// Save writes the machine's whole state into dir. The guest does not move.
// The error is [errors.ErrUnsupported] for a machine that Renode cannot save.
func (m *Machine) Save(ctx context.Context, dir string, observe machine.Observer) error {
	var unsaved error
	err := m.drive(ctx, observe, func() error {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		models, err := m.saveModels(dir)
		if err != nil {
			return err
		}
		_, err = m.call(link.Message{Op: link.Save, Data: link.Text(dir)})
		if isRefusal(err) {
			m.log.add(m.now, levelWarning, "voln-vp", "no checkpoint, so each dependant boots afresh: "+err.Error())
			unsaved = errors.ErrUnsupported
			return nil
		}
		if err != nil {
			return err
		}
		file, err := os.Create(filepath.Join(dir, stateFile))
		if err != nil {
			return err
		}
		m.inputMu.Lock()
		defer m.inputMu.Unlock()
		saved := state{
			Version: stateVersion, Models: models, Input: m.input, NextInput: m.nextInput,
			Pending: m.pending, Semihost: m.semihost, Ended: m.ended,
		}
		return errors.Join(gob.NewEncoder(file).Encode(saved), file.Close())
	})
	return cmp.Or(err, unsaved)
}

// restore starts from what Save wrote.
func (m *Machine) restore(dir string, searchPath []string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(dir, stateFile))
	if err != nil {
		return err
	}
	defer file.Close()
	var saved state
	if err := gob.NewDecoder(file).Decode(&saved); err != nil || saved.Version != stateVersion {
		return fmt.Errorf("%s is not a snapshot of this version of voln-vp", dir)
	}
	m.input, m.nextInput = saved.Input, saved.NextInput
	m.pending, m.semihost, m.ended = saved.Pending, saved.Semihost, saved.Ended
	if err := m.restoreModels(saved.Models, dir); err != nil {
		return err
	}
	_, err = m.call(link.Message{Op: link.Restore, Data: link.Text(append([]string{dir}, searchPath...)...)})
	return err
}
