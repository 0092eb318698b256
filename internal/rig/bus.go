package rig

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// deepestDMA bounds a chain of DMA writes that each cause another. A guest can close such
// a chain into a loop, for one by aiming an interrupt's message at its own acknowledgement.
const deepestDMA = 4

// bus is the machine as models see it. DMA that is aimed at a Go device stays in the rig.
type bus struct {
	Host
	rig   *Rig
	depth int
}

func (b *bus) ReadMemory(address uint64, data []byte) error {
	w := b.windowAt(address)
	if w == nil {
		return b.Host.ReadMemory(address, data)
	}
	return b.access(w, len(data), func(width model.Width) error {
		value, err := w.device.Read(address-w.Address, width)
		copy(data, binary.LittleEndian.AppendUint64(nil, value))
		return err
	})
}

func (b *bus) WriteMemory(address uint64, data []byte) error {
	w := b.windowAt(address)
	if w == nil {
		return b.Host.WriteMemory(address, data)
	}
	return b.access(w, len(data), func(width model.Width) error {
		var value [8]byte
		copy(value[:], data)
		return w.device.Write(address-w.Address, width, binary.LittleEndian.Uint64(value[:]))
	})
}

func (b *bus) windowAt(address uint64) *Window {
	for _, w := range b.rig.windows {
		if address-w.Address < w.Size {
			return w
		}
	}
	return nil
}

func (b *bus) access(w *Window, size int, do func(model.Width) error) error {
	if size != 1 && size != 2 && size != 4 && size != 8 {
		return fmt.Errorf("DMA to the registers of %s must be of 1, 2, 4 or 8 bytes, not %d", w.Name, size)
	}
	if b.depth == deepestDMA {
		return fmt.Errorf("DMA to %s keeps causing more DMA", w.Name)
	}
	b.depth++
	defer func() { b.depth-- }()
	return b.rig.call(&w.Name, b.rig.Now(), func() error { return do(model.Width(size)) })
}

// noHost is the host of a rig that no guest runs on.
type noHost struct{}

var errNoMemory = errors.New("no machine is running")

func (noHost) ReadMemory(uint64, []byte) error  { return errNoMemory }
func (noHost) WriteMemory(uint64, []byte) error { return errNoMemory }
func (noHost) RequestReset()                    {}
func (noHost) RequestPowerOff()                 {}
func (noHost) Trip(*model.AccessError)          {}
func (noHost) SetLine(*Window, int, bool)       {}
