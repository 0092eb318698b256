package rig

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/trace"
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/rp1"
)

// drawnEdges is how many of a pin's PWM edges the waveform shows. After them it
// shows x while the pin pulses, and the channel's duty and period tell the rest.
const drawnEdges = 20_000

// waveform records every signal of a header.
type waveform struct {
	*header
	*trace.Recorder
	spool *os.File
	path  string

	edges [rp1.Pins]*model.Timer // quiet: drawing never stops the emulator
	drawn [rp1.Pins]int
}

func newWaveform(h *header, env *model.Env, place machine.Place) (*waveform, error) {
	spool, err := os.Create(filepath.Join(place.Scratch, spoolFile))
	if err != nil {
		return nil, err
	}
	initial := make([]trace.Value, len(h.terminals))
	for signal, t := range h.terminals {
		initial[signal] = t.get()
	}
	w := &waveform{header: h, Recorder: trace.NewRecorder(spool, h.Signals, initial), spool: spool, path: filepath.Join(place.Dir, machine.WaveformFile)}
	for pin := range w.edges {
		w.edges[pin] = env.NewQuietTimer(func() {
			w.drawn[pin]++
			w.changed(pin)
		})
	}
	env.Persist(&w.Recording)
	env.Persist(&w.drawn)
	return w, nil
}

func (w *waveform) changed(signal int) {
	now, value := w.rig.Now(), w.terminals[signal].get()
	if isPin(signal) {
		switch pad := w.chip.Pad(signal); {
		case pad.Level != rp1.Pulsing:
			w.edges[signal].Stop()
		case w.drawn[signal] < drawnEdges:
			w.edges[signal].At(pad.Wave.NextEdge(now))
		default:
			value = trace.Value{State: trace.Unknown}
		}
	}
	w.Record(now, signal, value)
}

func (w *waveform) close() error {
	defer w.spool.Close()
	if err := w.Flush(); err != nil || !w.AnyMoved() {
		return err
	}
	if _, err := w.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	file, err := os.Create(w.path)
	if err != nil {
		return err
	}
	return errors.Join(w.WriteVCD(file, w.spool, w.rig.Now()), file.Close())
}
