package model

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
)

// A Map is a [Device] made of other devices, each at its own offset.
type Map struct {
	env     *Env
	regions []region // by base
}

type region struct {
	base, size uint64
	device     Device
}

// NewMap returns an empty map.
func NewMap(env *Env) *Map { return &Map{env: env} }

// Add places a device. It panics if the range overlaps another.
func (m *Map) Add(base, size uint64, device Device) {
	for _, r := range m.regions {
		if base < r.base+r.size && r.base < base+size {
			panic(fmt.Sprintf("model: %s: the blocks at %#x and %#x overlap", m.env.name, r.base, base))
		}
	}
	m.regions = append(m.regions, region{base, size, device})
	slices.SortFunc(m.regions, func(a, b region) int { return cmp.Compare(a.base, b.base) })
}

func (m *Map) find(offset uint64) (region, bool) {
	i, found := slices.BinarySearchFunc(m.regions, offset, func(r region, offset uint64) int {
		if offset-r.base < r.size {
			return 0
		}
		return cmp.Compare(r.base, offset)
	})
	if !found {
		return region{}, false
	}
	return m.regions[i], true
}

const noBlock = "no block is modelled here"

// Read implements [Device].
func (m *Map) Read(offset uint64, width Width) (uint64, error) {
	if r, ok := m.find(offset); ok {
		return r.device.Read(offset-r.base, width)
	}
	return 0, m.env.RejectRead(offset, width, noBlock)
}

// Write implements [Device].
func (m *Map) Write(offset uint64, width Width, value uint64) error {
	if r, ok := m.find(offset); ok {
		return r.device.Write(offset-r.base, width, value)
	}
	return m.env.RejectWrite(offset, width, value, noBlock)
}

// Stable implements [Device].
func (m *Map) Stable(offset uint64, width Width) bool {
	r, ok := m.find(offset)
	return ok && r.device.Stable(offset-r.base, width)
}

// Offsets lists where the map has something, for tests to aim at.
func (m *Map) Offsets() []uint64 {
	var offsets []uint64
	for _, r := range m.regions {
		inner := []uint64{0, r.size - 4}
		if d, ok := r.device.(interface{ Offsets() []uint64 }); ok {
			inner = d.Offsets()
		}
		for _, offset := range inner {
			offsets = append(offsets, r.base+offset)
		}
	}
	return offsets
}

// RAM is a little-endian [Device] that stores accesses of any width. A reset leaves it alone.
type RAM struct {
	env  *Env
	data []byte
}

// NewRAM returns size bytes of zeros.
func NewRAM(env *Env, size int) *RAM {
	r := &RAM{env: env, data: make([]byte, size)}
	env.Persist(&r.data)
	return r
}

const pastTheEnd = "the access runs past the end"

// Read implements [Device].
func (r *RAM) Read(offset uint64, width Width) (uint64, error) {
	if !r.Stable(offset, width) {
		return 0, r.env.RejectRead(offset, width, pastTheEnd)
	}
	var b [8]byte
	copy(b[:width], r.data[offset:])
	return binary.LittleEndian.Uint64(b[:]), nil
}

// Write implements [Device].
func (r *RAM) Write(offset uint64, width Width, value uint64) error {
	if !r.Stable(offset, width) {
		return r.env.RejectWrite(offset, width, value, pastTheEnd)
	}
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], value)
	copy(r.data[offset:], b[:width])
	return nil
}

// Stable implements [Device].
func (r *RAM) Stable(offset uint64, width Width) bool {
	size := uint64(len(r.data))
	return offset < size && uint64(width) <= size-offset
}
