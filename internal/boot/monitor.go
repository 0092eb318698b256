package boot

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/image"
)

//go:generate monitor/assemble.sh monitor/monitor.hex
//go:embed monitor/monitor.hex
var monitorHex string

// parameters follow the monitor's code in memory. monitor.S has their offsets.
type parameters struct {
	Distributor, CPUInterface, Lines uint64
	TimerHz                          uint64
	Cores, AffinityShift             uint64
	SCR, SPSR                        uint64
	Reset, PowerOff                  storeList
	States                           [hardware.MaxCores]coreState
}

// storeList is ended by an entry with no address.
type storeList [hardware.MaxPSCIWrites + 1]struct{ Address, Value uint64 }

type coreState struct {
	Power, Entry, Context uint64
	Stack                 [104]byte
}

const (
	powerOff = 1

	scrNonSecure64 = 0x431  // The lower levels are non-secure and AArch64.
	scrHypercalls  = 1 << 8 // HVC is defined.
	spsrMasked     = 0x3c1  // All exceptions masked, on the level's own stack.
)

// monitor returns the secure monitor, set up to enter the guest on the first
// core at the given exception level, with context in x0.
func monitor(m *hardware.Machine, level, entry, context uint64) (Segment, error) {
	code, err := image.Read(strings.NewReader(monitorHex), int64(len(monitorHex)))
	if err != nil {
		return Segment{}, fmt.Errorf("reading the secure monitor: %w", err)
	}
	psci := m.Boot.PSCI
	device, _ := m.Device(psci.Device)
	p := parameters{
		Distributor: m.Interrupts.Distributor, CPUInterface: m.Interrupts.CPUInterface, Lines: uint64(m.Interrupts.Lines),
		TimerHz: m.CPU.TimerHz,
		Cores:   uint64(m.CPU.Cores()), AffinityShift: uint64(8 * m.CPU.AffinityLevel),
		SCR: scrNonSecure64, SPSR: spsrMasked | level<<2,
		Reset: stores(device, psci.Reset), PowerOff: stores(device, psci.PowerOff),
	}
	if level == 2 {
		p.SCR |= scrHypercalls
	}
	for core := range p.States {
		p.States[core].Power = powerOff
	}
	p.States[0] = coreState{Entry: entry, Context: context}
	data, err := binary.Append(code.Segments[0].Data, binary.LittleEndian, &p)
	if err != nil {
		return Segment{}, fmt.Errorf("configuring the secure monitor: %w", err)
	}
	return inMemory("the secure monitor", psci.Address, data), nil
}

func stores(device hardware.Device, writes []hardware.Write) (list storeList) {
	for i, write := range writes {
		list[i].Address, list[i].Value = device.Address+write.Offset, uint64(write.Value)
	}
	return list
}
