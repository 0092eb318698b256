package endpoint

import (
	"encoding/binary"
	"strconv"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/pci"
)

const (
	msixCapability = 0xb0
	msixPending    = 0x2000 // in BAR0; the table is at 0

	msixFunctionMask model.Field = 1 << 30
	msixEnable       model.Field = 1 << 31
	vectorMask       model.Field = 1 << 0
)

// msix is the standard MSI-X machinery: the capability, and BAR0's table and pending bits.
type msix struct {
	*model.Bank
	env     *model.Env
	post    func(address uint64, data []byte) error
	control *model.Reg
	table   [Vectors]struct{ addressLow, addressHigh, data, control *model.Reg }
	pending [2]*model.Reg
}

// newMSIX calls switched after the guest may have turned MSI-X on or off.
func newMSIX(env *model.Env, config *pci.Config, post func(uint64, []byte) error, switched func()) *msix {
	m := &msix{Bank: model.NewBank(env, model.Layout{}), env: env, post: post}
	m.control = config.Add(model.Register{
		Name: "MSIX_CAP", Offset: msixCapability, Reset: (Vectors-1)<<16 | 0x11, Writable: msixEnable | msixFunctionMask,
		Write: func(_, _ uint32) {
			for vector := range Vectors {
				m.deliver(vector)
			}
			switched()
		},
	})
	config.Add(model.Register{Name: "MSIX_TABLE", Offset: msixCapability + 4})
	config.Add(model.Register{Name: "MSIX_PBA", Offset: msixCapability + 8, Reset: msixPending})

	for vector := range m.table {
		entry, base, name := &m.table[vector], 16*uint64(vector), "VECTOR"+strconv.Itoa(vector)
		entry.addressLow = m.Add(model.Register{Name: name + "_ADDR_LO", Offset: base, Writable: model.Bits(31, 2)})
		entry.addressHigh = m.Store(name+"_ADDR_HI", base+4, 0)
		entry.data = m.Store(name+"_DATA", base+8, 0)
		entry.control = m.Add(model.Register{
			Name: name + "_CTRL", Offset: base + 12, Reset: vectorMask, Writable: vectorMask,
			Write: func(_, _ uint32) { m.deliver(vector) },
		})
	}
	for i := range m.pending {
		m.pending[i] = m.Add(model.Register{Name: "PENDING" + strconv.Itoa(i), Offset: msixPending + 4*uint64(i), ReadOnly: true})
	}
	return m
}

// Write takes a 64-bit write as two words, as the PCI specification asks of an MSI-X table.
func (m *msix) Write(offset uint64, width model.Width, value uint64) error {
	if width != model.Double || offset%8 != 0 {
		return m.Bank.Write(offset, width, value)
	}
	// The two words of an aligned pair are accepted or rejected alike.
	if err := m.Bank.Write(offset, model.Word, value&model.Word.Mask()); err != nil {
		return err
	}
	return m.Bank.Write(offset+4, model.Word, value>>32)
}

// Read likewise takes a 64-bit read as two words.
func (m *msix) Read(offset uint64, width model.Width) (uint64, error) {
	if width != model.Double || offset%8 != 0 {
		return m.Bank.Read(offset, width)
	}
	low, err := m.Bank.Read(offset, model.Word)
	if err != nil {
		return 0, err
	}
	high, err := m.Bank.Read(offset+4, model.Word)
	return high<<32 | low, err
}

func (m *msix) enabled() bool { return m.control.Has(msixEnable) }

// signal sends a vector's message, or holds it until the vector is unmasked.
func (m *msix) signal(vector int) {
	m.pending[vector/32].SetBits(1<<(vector%32), true)
	m.deliver(vector)
}

func (m *msix) deliver(vector int) {
	entry, pending, bit := m.table[vector], m.pending[vector/32], uint32(1)<<(vector%32)
	if !pending.Has(bit) || !m.enabled() || m.control.Has(msixFunctionMask) || entry.control.Has(vectorMask) {
		return
	}
	pending.SetBits(bit, false)
	address := uint64(entry.addressHigh.Get())<<32 | uint64(entry.addressLow.Get())
	if err := m.post(address, binary.LittleEndian.AppendUint32(nil, entry.data.Get())); err != nil {
		m.env.Trip("VECTOR"+strconv.Itoa(vector), "its message was lost: %v", err)
	}
}
