package modeltest

import (
	"encoding/binary"
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// RAMSize is how much memory a [Machine] has, from address zero.
const RAMSize = 1 << 30

// A Machine is a [model.Machine] that records what is asked of it. Its zero value is ready.
type Machine struct {
	Resets    int
	PowerOffs int
	Trips     []*model.AccessError

	memory  map[uint64]byte
	effects []string // everything that left the models, in order
}

func (m *Machine) record(format string, args ...any) {
	m.effects = append(m.effects, fmt.Sprintf(format, args...))
}

func inRAM(address uint64, size int) error {
	if address > RAMSize || uint64(size) > RAMSize-address {
		return fmt.Errorf("no memory at %#x", address)
	}
	return nil
}

// ReadMemory implements [model.Memory].
func (m *Machine) ReadMemory(address uint64, data []byte) error {
	if err := inRAM(address, len(data)); err != nil {
		return err
	}
	for i := range data {
		data[i] = m.memory[address+uint64(i)]
	}
	return nil
}

// WriteMemory implements [model.Memory].
func (m *Machine) WriteMemory(address uint64, data []byte) error {
	if err := inRAM(address, len(data)); err != nil {
		return err
	}
	if m.memory == nil {
		m.memory = map[uint64]byte{}
	}
	for i, b := range data {
		m.memory[address+uint64(i)] = b
	}
	m.record("wrote %x at %#x", data, address)
	return nil
}

// RequestReset implements [model.Machine].
func (m *Machine) RequestReset() {
	m.Resets++
	m.record("reset")
}

// RequestPowerOff implements [model.Machine].
func (m *Machine) RequestPowerOff() {
	m.PowerOffs++
	m.record("power-off")
}

// Trip implements [model.Machine].
func (m *Machine) Trip(e *model.AccessError) {
	m.Trips = append(m.Trips, e)
	m.record("%v", e)
}

// Poke stores little-endian words in the bench's memory.
func (b *Bench) Poke(address uint64, words ...uint32) {
	b.t.Helper()
	var data []byte
	for _, w := range words {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	if err := b.WriteMemory(address, data); err != nil {
		b.t.Fatal(err)
	}
}

// Peek returns n little-endian words of the bench's memory.
func (b *Bench) Peek(address uint64, n int) []uint32 {
	b.t.Helper()
	data := make([]byte, 4*n)
	if err := b.ReadMemory(address, data); err != nil {
		b.t.Fatal(err)
	}
	words := make([]uint32, n)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return words
}
