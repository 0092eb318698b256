// Package boot plays a board's firmware. From a board, the user's images and
// the board's options, it works out what memory holds and where the cores
// start. It reads the images and changes nothing.
package boot

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/image"
)

// Inputs are the paths of the user's files, and the kernel's command line.
// Each may be empty.
type Inputs struct {
	Kernel, Firmware, DTB, Initrd string
	Append                        string
}

// Handoff is the state of a machine before its first instruction, and again
// after each reset.
type Handoff struct {
	// Arch is empty if neither the board nor the image says.
	Arch     image.Arch
	Segments []Segment
	// Writes go to devices, after the segments are loaded.
	Writes []Write
	// Entry is where the first core starts, and the others too if AllCores.
	Entry    uint64
	AllCores bool
	// VectorTable, if set, is where a Cortex-M core finds its stack and entry point.
	VectorTable *uint64
	// Summary says all this to the user, a fact a line.
	Summary []string
}

// Segment is a range of memory and its contents: Data, or else FileSize bytes
// of File from Offset. The rest of Size is zero.
type Segment struct {
	Name             string
	Address, Size    uint64
	Data             []byte
	File             string
	Offset, FileSize int64
}

// Write is a 32-bit store on the system bus.
type Write struct {
	Address uint64
	Value   uint32
}

func inMemory(name string, address uint64, data []byte) Segment {
	return Segment{Name: name, Address: address, Size: uint64(len(data)), Data: data}
}

func (s Segment) span() hardware.Range {
	return hardware.Range{Name: s.Name, Address: s.Address, Size: hardware.Size(s.Size)}
}

// Refusal is the error for files that the board's firmware cannot boot. It names the file.
type Refusal struct{ error }

// Plan works out the hand-off on a machine that has passed its Check. Every
// error is about the inputs.
func Plan(m *hardware.Machine, in Inputs, config hardware.Config) (*Handoff, error) {
	path, err := mainImage(m, in)
	if err != nil {
		return nil, err
	}
	h, err := handOver(m, path, in, config)
	if err != nil {
		return nil, Refusal{err}
	}
	return h, nil
}

func handOver(m *hardware.Machine, path string, in Inputs, config hardware.Config) (*Handoff, error) {
	guest, err := load(m, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	h := &Handoff{
		Arch: guest.arch, Segments: guest.segments, Writes: presets(m),
		Entry: guest.entry, AllCores: m.Described(), VectorTable: guest.vectorTable,
	}
	h.say("%s image %s at %s", guest.format, filepath.Base(path), extent(guest.segments))

	tree, err := h.addTreeAndInitrd(m, in)
	if err != nil {
		return nil, err
	}
	switch {
	case m.Boot.PSCI != nil:
		if err := h.enterThroughMonitor(m, config, tree); err != nil {
			return nil, err
		}
	case h.VectorTable != nil:
		h.say("reset through the vector table at %#x", *h.VectorTable)
	default:
		h.say("entry at %#x, with the CPU as it leaves reset", h.Entry)
	}
	if len(config) > 0 {
		h.say("options %s", config)
	}
	if err := h.refuseOverlaps(len(guest.segments)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return h, nil
}

func mainImage(m *hardware.Machine, in Inputs) (string, error) {
	switch {
	case in.Kernel != "" && in.Firmware != "":
		return "", fmt.Errorf("board %s starts one image here; give a kernel or firmware, not both", m.Source.Board)
	case in.Kernel != "":
		return in.Kernel, nil
	case in.Firmware != "":
		return in.Firmware, nil
	default:
		return "", errors.New("there is nothing to boot; give a kernel")
	}
}

func presets(m *hardware.Machine) []Write {
	var writes []Write
	for _, device := range m.Devices {
		for _, write := range device.Preset {
			writes = append(writes, Write{device.Address + write.Offset, write.Value})
		}
	}
	return writes
}

func (h *Handoff) enterThroughMonitor(m *hardware.Machine, config hardware.Config, tree uint64) error {
	level := uint64(2)
	if config[hardware.OptionEL] == "1" {
		level = 1
	}
	segment, err := monitor(m, level, h.Entry, tree)
	if err != nil {
		return err
	}
	h.say("entry at %#x on core 0, non-secure EL%d, MMU off, x0 = %#x", h.Entry, level, tree)
	if cores := m.CPU.Cores(); cores > 1 {
		h.say("%d cores; the others wait for PSCI CPU_ON", cores)
	}
	h.Segments, h.Entry = append(h.Segments, segment), segment.Address
	return nil
}

// refuseOverlaps checks the segments that we added against all before them.
// Whether the image's own segments overlap is its linker's business.
func (h *Handoff) refuseOverlaps(own int) error {
	for i := own; i < len(h.Segments); i++ {
		added := h.Segments[i]
		for _, earlier := range h.Segments[:i] {
			if added.span().Overlaps(earlier.span()) {
				return fmt.Errorf("%s at %s overlaps %s at %s; link the image elsewhere, or move the other in [machine.boot]",
					earlier.Name, earlier.span().Extent(), added.Name, added.span().Extent())
			}
		}
	}
	return nil
}

func (h *Handoff) say(format string, args ...any) {
	h.Summary = append(h.Summary, fmt.Sprintf(format, args...))
}

// extent spans segments that are in address order.
func extent(segments []Segment) string {
	first, last := segments[0], segments[len(segments)-1]
	return hardware.Range{Address: first.Address, Size: hardware.Size(last.Address + last.Size - first.Address)}.Extent()
}
