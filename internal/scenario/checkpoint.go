package scenario

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Checkpoint is a directory that holds the state in which a scenario's steps
// ended: the machine's, and all that was seen of it.
type Checkpoint string

// Machine returns the directory that a backend starts from.
func (c Checkpoint) Machine() string { return c.file("machine") }

func (c Checkpoint) file(name string) string { return filepath.Join(string(c), name) }

const savedStateFile = "scenario.gob"

type savedState struct {
	State      state
	FaultsFrom console.Offset
	Steps      []result.Step
}

func (r *runner) save() error {
	saver, ok := r.Machine.(machine.Saver)
	if !ok {
		return errors.ErrUnsupported
	}
	if err := os.MkdirAll(r.Save.Machine(), 0o700); err != nil {
		return err
	}
	// Those that start from a guest that has ended replay its steps.
	if r.Over {
		return nil
	}
	// So do those of a machine that turns out not to be savable.
	if err := saver.Save(r.ctx, r.Save.Machine(), r.observeAll); errors.Is(err, errors.ErrUnsupported) {
		return nil
	} else if err != nil || r.inTrouble() {
		return err
	}
	err := evidence.Replace(r.Save.file(result.ConsoleLog), func(w io.Writer) error {
		if err := evidence.CopyTo(w, r.log.file.Name()); err != nil {
			return err
		}
		_, err := w.Write(r.log.masked.Held())
		return err
	})
	if err != nil {
		return err
	}
	if err := r.savePorts(); err != nil {
		return err
	}
	for _, b := range r.Bans {
		b.From = b.search.Needs()
	}
	return evidence.Replace(r.Save.file(savedStateFile), func(w io.Writer) error {
		return gob.NewEncoder(w).Encode(savedState{r.state, r.faults.Needs(), r.Record.Steps})
	})
}

// IsComplete reports whether a scenario can start from the checkpoint.
func (c Checkpoint) IsComplete() bool {
	_, err := os.Stat(c.file(savedStateFile))
	return err == nil
}

func (r *runner) resume() error {
	file, err := os.Open(r.Resume.file(savedStateFile))
	if err != nil {
		return err
	}
	defer file.Close()
	saved := savedState{State: r.state}
	if err := gob.NewDecoder(file).Decode(&saved); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	r.state, r.faults = saved.State, console.WatchFaults(saved.FaultsFrom)
	r.judgeInheritedTrips()
	for i, step := range saved.Steps {
		step.Position, step.HostTime = r.Record.Steps[i].Position, 0
		r.Record.Steps[i] = step
	}
	for _, b := range r.Bans {
		if err := b.start(); err != nil {
			return err
		}
	}
	return errors.Join(evidence.CopyTo(r.log, r.Resume.file(result.ConsoleLog)), r.resumePorts())
}
