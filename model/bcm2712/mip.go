package bcm2712

import (
	"errors"

	"github.com/voln-vp/voln-vp/model"
)

// MIPInputs is the number of messages that a MIP tells apart.
const MIPInputs = 64

// mipHalf is the state of 32 inputs.
type mipHalf struct {
	edge, hostMask, hostStatus *model.Reg
	lines                      [32]*model.Line
}

// NewMIP returns an MSI-X interrupt peripheral, which turns a write of n to its doorbell
// into an interrupt on irqs[n].
func NewMIP(env *model.Env, irqs [MIPInputs]model.Wire) *model.Bank {
	bank := model.NewBank(env, model.Layout{})
	var halves [2]mipHalf
	for i, suffix := range []string{"L", "H"} {
		h, offset := &halves[i], 0x10*uint64(i)
		for bit := range h.lines {
			h.lines[bit] = env.NewLine(irqs[32*i+bit])
		}
		update := func(_, _ uint32) { h.update(model.All) }
		h.edge = bank.Add(model.Register{Name: "CFG" + suffix + "_HOST", Offset: 0x20 + offset, Writable: model.All, Write: update})
		h.hostMask = bank.Add(model.Register{Name: "MASK" + suffix + "_HOST", Offset: 0x40 + offset, Writable: model.All, Write: update})
		bank.Store("MASK"+suffix+"_VPU", 0x60+offset, 0)
		h.hostStatus = bank.Add(model.Register{Name: "STATUS" + suffix + "_HOST", Offset: 0x80 + offset, ReadOnly: true})
	}
	addDoorbell := func(name string, offset uint64, raise bool) {
		bank.Add(model.Register{Name: name, Offset: offset, Check: checkMIPInput, Write: func(_, n uint32) {
			h, bit := &halves[n/32], uint32(1)<<(n%32)
			h.hostStatus.SetBits(bit, raise)
			h.update(bit)
		}})
	}
	addDoorbell("RAISE", 0x00, true)
	addDoorbell("CLEAR", 0x10, false)
	return bank
}

func checkMIPInput(n uint32) error {
	if n >= MIPInputs {
		return errors.New("the inputs are numbered 0 to 63")
	}
	return nil
}

// update delivers what is raised and unmasked among the given inputs. An edge input clears
// itself as it is delivered; a level input stays high until it is cleared.
func (h *mipHalf) update(inputs model.Field) {
	for n, line := range h.lines {
		bit := uint32(1) << n
		if inputs&bit == 0 {
			continue
		}
		active := h.hostStatus.Has(bit) && !h.hostMask.Has(bit)
		line.Set(active)
		if active && h.edge.Has(bit) {
			h.hostStatus.SetBits(bit, false)
			line.Set(false)
		}
	}
}
