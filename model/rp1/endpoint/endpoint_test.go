package endpoint_test

import (
	"slices"
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/rp1/endpoint"
)

// The bench sees the bus from address 0, and the configuration space above it.
const (
	config  = 1 << 32
	command = config + 4
	msixCap = config + 0xb0

	sram, table, pending = 0x40_0000, 0x41_0000, 0x41_2000

	vector   = 40
	entry    = table + 16*vector
	cfg      = 0x108008 + 4*vector
	cfgSet   = cfg + 0x800
	cfgClear = cfg + 0xc00
	source   = 0x10 // a stand-in peripheral, whose bit 0 drives the vector

	enable, test, acknowledge, needsAcknowledge = 1, 2, 4, 8

	doorbell = 0x1000
)

// port is the other end of the link. A message of the right data rings its "msi" wire.
type port struct {
	env       *model.Env
	rp1       *endpoint.RP1
	inta, msi model.Wire
}

func (p *port) SetINTA(high bool) { p.inta(high) }

func (p *port) PostWrite(address uint64, data []byte) error {
	if address == doorbell && slices.Equal(data, []byte{vector, 0, 0, 0}) {
		p.msi(true)
		p.msi(false)
	}
	return p.env.Memory().WriteMemory(address, data)
}

func (p *port) route(address uint64) (model.Device, uint64, error) {
	if address >= config {
		return p.rp1.Config(), address - config, nil
	}
	return p.rp1.Decode(address)
}

func (p *port) Read(address uint64, width model.Width) (uint64, error) {
	d, offset, err := p.route(address)
	if err != nil {
		return 0, p.env.RejectRead(address, width, err.Error())
	}
	return d.Read(offset, width)
}

func (p *port) Write(address uint64, width model.Width, value uint64) error {
	d, offset, err := p.route(address)
	if err != nil {
		return p.env.RejectWrite(address, width, value, err.Error())
	}
	return d.Write(offset, width, value)
}

func (p *port) Stable(address uint64, width model.Width) bool {
	d, offset, err := p.route(address)
	return err == nil && d.Stable(offset, width)
}

func build(b *modeltest.Bench) model.Device {
	p := &port{env: b.Env, inta: b.Wire("inta"), msi: b.Wire("msi")}
	p.rp1 = endpoint.New(b.Env, func(irq func(int, bool)) model.Device {
		line := b.Env.NewLine(func(high bool) { irq(vector, high) })
		bank := model.NewBank(b.Env, model.Layout{})
		bank.Add(model.Register{Name: "SOURCE", Offset: source, Write: func(_, v uint32) { line.Set(v&1 != 0) }})
		return bank
	})
	p.rp1.Connect(p)
	return p
}

func assignBARs(b *modeltest.Bench) {
	b.Write(config+0x10, table)
	b.Write(config+0x18, sram)
	b.Write(command, 6)
}

func enableMSIX(b *modeltest.Bench) {
	assignBARs(b)
	b.WriteWidth(entry, model.Double, doorbell)
	b.Write(entry+8, vector)
	b.Write(entry+12, 0)
	b.WriteWidth(msixCap+2, model.Half, 0x8000)
}

func newWithMSIX(t *testing.T, settings uint32) *modeltest.Bench {
	b := modeltest.New(t, build)
	enableMSIX(b)
	b.Write(cfgSet, settings)
	return b
}

func TestConfigurationSpace(t *testing.T) {
	b := modeltest.New(t, build)
	b.Want(config, 0x0001_1de4)
	b.Want(config+8, 0x0200_0000)
	for i, size := range []uint32{16 << 10, 4 << 20, 64 << 10, 0, 0, 0} {
		bar := config + 0x10 + 4*uint64(i)
		b.Write(bar, model.All)
		b.Want(bar, -size)
	}
	var chain []uint64
	for at := b.ReadWidth(config+0x34, model.Byte); at != 0; at = b.ReadWidth(config+at+1, model.Byte) {
		chain = append(chain, at, b.ReadWidth(config+at, model.Byte))
	}
	if want := []uint64{0x40, 0x01, 0x70, 0x10, 0xb0, 0x11}; !slices.Equal(chain, want) {
		t.Errorf("capabilities %#x, want %#x", chain, want)
	}
	b.Want(msixCap, 0x003c_0011)
	b.Want(config+0x100, 0)
}

func TestBARs(t *testing.T) {
	b := modeltest.New(t, build)
	b.RejectsRead(source, model.Word, "memory space is off")
	b.Write(command, 2)
	b.Want(source, 0) // All three BARs are at zero, and BAR1 wins.
	b.RejectsRead(0x0c, model.Word, "no register")

	assignBARs(b)
	b.Want(table+0x0c, 1)
	b.WriteWidth(sram+0xffff, model.Byte, 0x5a)
	b.Want(sram+0xfffc, 0x5a00_0000)
	b.RejectsRead(table+0x4000, model.Word, "no BAR")
}

func TestOneMessageForEachEdge(t *testing.T) {
	b := newWithMSIX(t, 0)
	b.Write(source, 1)
	b.Want(0x10810c, 1<<(vector-32))
	b.WantRises("msi", 0)
	b.Write(cfgSet, enable)
	b.Write(cfgSet, enable|acknowledge)
	b.WantRises("msi", 1)
	b.Write(source, 0)
	b.Write(source, 1)
	b.WantRises("msi", 2)
	b.WantRises("inta", 0)
}

func TestALevelSourceWaitsForItsAcknowledgement(t *testing.T) {
	b := newWithMSIX(t, enable|needsAcknowledge)
	b.Write(source, 1)
	b.Write(source, 0)
	b.Write(source, 1)
	b.WantRises("msi", 1)
	b.Write(cfgSet, acknowledge) // The source is still high.
	b.WantRises("msi", 2)
	b.Want(cfg, enable|needsAcknowledge)

	b.Write(source, 0)
	b.Write(cfgSet, acknowledge)
	b.WantRises("msi", 2)
	b.Write(cfgSet, test)
	b.WantRises("msi", 3)
}

func TestAMaskedMessageIsHeld(t *testing.T) {
	for name, mask := range map[string]struct {
		offset  uint64
		on, off uint32
	}{"vector": {entry + 12, 1, 0}, "function": {msixCap, 3 << 30, 2 << 30}} {
		t.Run(name, func(t *testing.T) {
			b := newWithMSIX(t, enable)
			b.Write(mask.offset, mask.on)
			b.Write(source, 1)
			b.WantRises("msi", 0)
			if got := b.ReadWidth(pending, model.Double); got != 1<<vector {
				t.Errorf("pending bits %#x", got)
			}
			b.Write(mask.offset, mask.off)
			b.WantRises("msi", 1)
			b.Want(pending+4, 0)
		})
	}
}

func TestALostMessageTripsTheWire(t *testing.T) {
	b := newWithMSIX(t, enable)
	b.Write(command, 2)
	b.Write(source, 1)
	b.WantRises("msi", 0)
	b.WantTrip("dut.msix.VECTOR40: its message was lost: bus mastering is off")
}

func TestINTA(t *testing.T) {
	b := modeltest.New(t, build)
	assignBARs(b)
	b.Write(source, 1)
	b.WantLevel("inta", false)
	b.Write(cfgSet, enable|needsAcknowledge)
	b.WantLevel("inta", true)
	b.Write(command, 6|1<<10)
	b.WantLevel("inta", false)
	b.Want(command, 0x0018_0406)
	b.Write(command, 6)
	b.Write(cfgClear, enable)
	b.WantLevel("inta", false)
	b.Write(cfgSet, enable)

	enableMSIX(b)
	b.WantLevel("inta", false)
	b.WantRises("msi", 1)
}

func TestRejects(t *testing.T) {
	b := newWithMSIX(t, enable)
	b.RejectsWrite(cfg, model.Word, 1<<16|test, "dut.apbs.MSIX_CFG40: bits 0x10000")
	b.RejectsWrite(cfg, model.Byte, test, "width")
	b.RejectsWrite(0x108108, model.Word, 1, "read-only")
	b.RejectsWrite(pending, model.Double, 1, "read-only")
	b.RejectsWrite(entry+4, model.Double, 1, "width")
	b.RejectsWrite(table+16*endpoint.Vectors, model.Word, 1, "no register")
	b.RejectsRead(config+2, model.Word, "unaligned")
}

func TestAnyOrderOfAccesses(t *testing.T) {
	modeltest.Property{
		Build: build, Prepare: enableMSIX, Values: []uint32{6, 2 << 30, enable | needsAcknowledge, acknowledge},
		Offsets: []uint64{
			command, msixCap, config + 0x80, source, source, cfg, cfgSet, cfgSet, cfgClear, 0x108104, 0x108108,
			entry, entry + 8, entry + 12, pending, sram + 0xfffc,
		},
	}.Check(t)
}
