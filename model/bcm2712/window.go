package bcm2712

import (
	"errors"
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

const (
	outboundWindows = 4
	inboundWindows  = 10

	// An outbound window's ends are counted in MiB: twelve bits here, and eight more elsewhere.
	outboundBase  model.Field = 0xfff << 4
	outboundLimit model.Field = 0xfff << 20

	inboundSize    model.Field = 0x1f
	inboundEnable  model.Field = 1 << 0
	inboundAddress model.Field = 0xffff_f000
)

// A pair is a 64-bit value in two registers.
type pair struct{ low, high *model.Reg }

func addPair(b *model.Bank, name string, offset uint64) pair {
	return pair{b.Store(name+"_LO", offset, 0), b.Store(name+"_HI", offset+4, 0)}
}

// address returns the value, with only the given bits of its low word.
func (p pair) address(low model.Field) uint64 {
	return uint64(p.high.Get())<<32 | uint64(p.low.Get()&low)
}

// An outboundWindow leads from the CPU's addresses to the bus.
type outboundWindow struct {
	bus                            pair
	baseLimit, baseHigh, limitHigh *model.Reg
}

func (w outboundWindow) translate(cpu uint64) (bus uint64, ok bool) {
	base := uint64(w.baseHigh.Get()<<12 | w.baseLimit.Field(outboundBase))
	limit := uint64(w.limitHigh.Get()<<12 | w.baseLimit.Field(outboundLimit))
	return w.bus.address(model.Bits(31, 20)) + cpu - base<<20, base <= cpu>>20 && cpu>>20 <= limit
}

func (w outboundWindow) set(cpu, bus, size uint64) {
	last := cpu + size - 1
	w.bus.low.Set(uint32(bus))
	w.bus.high.Set(uint32(bus >> 32))
	w.baseLimit.SetField(outboundBase, uint32(cpu>>20))
	w.baseLimit.SetField(outboundLimit, uint32(last>>20))
	w.baseHigh.Set(uint32(cpu >> 32))
	w.limitHigh.Set(uint32(last >> 32))
}

// An inboundWindow leads from the bus to the CPU's addresses.
type inboundWindow struct{ bus, cpu pair }

func (w inboundWindow) size() uint64 {
	switch code := w.bus.low.Field(inboundSize); {
	case code == 0 || !w.cpu.low.Has(inboundEnable):
		return 0
	case code >= 0x1c:
		return 4096 << (code - 0x1c)
	default:
		return 1 << (code + 15)
	}
}

func (w inboundWindow) translate(bus uint64) (cpu uint64, ok bool) {
	offset := bus - w.bus.address(inboundAddress)
	return w.cpu.address(inboundAddress) + offset, offset < w.size()
}

func (rc *RootComplex) addWindows() {
	b := rc.regs
	for i := range uint64(outboundWindows) {
		name := fmt.Sprint("MEM_WIN", i)
		rc.outbound[i] = outboundWindow{
			bus:       addPair(b, name, 0x400c+8*i),
			baseLimit: b.Add(model.Register{Name: name + "_BASE_LIMIT", Offset: 0x4070 + 4*i, Reset: 0x10, Writable: outboundBase | outboundLimit}),
			baseHigh:  b.Add(model.Register{Name: name + "_BASE_HI", Offset: 0x4080 + 8*i, Writable: 0xff}),
			limitHigh: b.Add(model.Register{Name: name + "_LIMIT_HI", Offset: 0x4084 + 8*i, Writable: 0xff}),
		}
	}
	for i := range uint64(inboundWindows) {
		bus, cpu := 0x402c+8*i, 0x40ac+8*i
		if i >= 3 {
			bus, cpu = 0x40d4+8*(i-3), 0x410c+8*(i-3)
		}
		rc.inbound[i] = inboundWindow{
			bus: addPair(b, fmt.Sprintf("RC_BAR%d_CONFIG", i+1), bus),
			cpu: addPair(b, fmt.Sprintf("UBUS_BAR%d_REMAP", i+1), cpu),
		}
	}
}

// Aperture returns the device for a range of CPU addresses, starting at base, in which the
// outbound windows are decoded. An access that reaches nothing is rejected in env's name.
func (rc *RootComplex) Aperture(env *model.Env, base uint64) model.Device {
	return router(func(offset uint64) (model.Device, uint64) {
		device, inner, err := rc.decode(base + offset)
		if err != nil {
			return refusal{env, err.Error(), rc.errorData.Get()}, offset
		}
		return device, inner
	})
}

func (rc *RootComplex) decode(cpu uint64) (model.Device, uint64, error) {
	if !rc.linkUp() {
		return nil, 0, errors.New("the PCIe link is down; the guest must bring it up, or be entered with pciex4_reset=0")
	}
	for _, w := range rc.outbound {
		if bus, ok := w.translate(cpu); ok {
			return rc.endpoint.Decode(bus)
		}
	}
	return nil, 0, fmt.Errorf("no outbound window holds %#x", cpu)
}

// PostWrite implements [pci.Port].
func (rc *RootComplex) PostWrite(bus uint64, data []byte) error {
	for _, w := range rc.inbound {
		if cpu, ok := w.translate(bus); ok {
			return rc.env.Memory().WriteMemory(cpu, data)
		}
	}
	return fmt.Errorf("no inbound window of %s holds bus address %#x", rc.env.Name(), bus)
}
