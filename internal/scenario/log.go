package scenario

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

const (
	tailBytes  = 16 << 10
	tailLines  = 15
	crashLines = 40 // a backtrace, and what led to it
	tailWidth  = 240
	mostFrames = 16
)

// consoleLog is uart.log: the guest's bytes as they came, but for secrets.
type consoleLog struct {
	file   *os.File
	masked *evidence.MaskWriter
	masker *evidence.Masker
}

func createConsoleLog(path string, masker *evidence.Masker, live io.Writer) (*consoleLog, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	var to io.Writer = file
	if live != nil {
		to = io.MultiWriter(file, live)
	}
	return &consoleLog{file: file, masked: masker.Writer(to), masker: masker}, nil
}

func (l *consoleLog) Write(raw []byte) (int, error) { return l.masked.Write(raw) }

func (l *consoleLog) Close() error { return errors.Join(l.masked.Close(), l.file.Close()) }

// tail returns the last lines of the log, cleaned.
func (l *consoleLog) tail() []string {
	file, err := os.Open(l.file.Name())
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-tailBytes, io.SeekEnd) // A shorter log is read from its start.
	raw, _ := io.ReadAll(file)
	var lines []string
	for line := range bytes.Lines(bytes.TrimRight(console.Clean(raw), "\n")) {
		lines = append(lines, console.Printable(line[max(0, len(line)-tailWidth):]))
	}
	return lines
}

// locateHang adds to the watchdog's verdict where the guest is.
func (r *runner) locateHang(verdict error) error {
	locator, ok := r.Machine.(machine.Locator)
	if !ok || result.CauseOf(verdict) != result.Watchdog {
		return verdict
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), time.Second)
	defer cancel()
	if address, known := locator.ProgramCounter(ctx); known {
		return fmt.Errorf("%w, with the CPU at %#x", verdict, address)
	}
	return verdict
}

// explain adds to the record what helps to understand a failure.
func (r *runner) explain(failure error) {
	lines := r.log.tail()
	shown := tailLines
	if result.CauseOf(failure) == result.GuestFault {
		shown = crashLines
	}
	r.Record.ConsoleTail = lines[max(0, len(lines)-shown):]
	if result.CauseOf(failure).Party() != result.Guest {
		return
	}
	symbols, err := r.Symbols()
	if err != nil {
		return // The failure stands without names.
	}
	// A crash report can be longer than the tail, and may start before its headline.
	if result.CauseOf(failure) != result.GuestFault {
		lines = r.Record.ConsoleTail
	}
	for _, address := range console.Addresses(append(slices.Clip(lines), failure.Error())) {
		if place, ok := symbols.Locate(address); ok {
			r.Record.Frames = append(r.Record.Frames, result.Frame{Address: fmt.Sprintf("%#x", address), Function: place.String()})
		}
	}
	r.Record.Frames = r.Record.Frames[max(0, len(r.Record.Frames)-mostFrames):]
}
