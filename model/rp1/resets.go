package rp1

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// The first reset line of each kind of block, counted through the three control registers.
const (
	resetADC  = 0
	resetI2C  = 7
	resetPWM  = 32 + 4
	resetSPI  = 32 + 10
	resetUART = 32 + 26

	resetWords = 3
)

// resets is the reset controller. The firmware leaves every block released.
type resets struct {
	*model.Bank
	ctrl   [resetWords]*model.Reg
	blocks [32 * resetWords]*model.Env
}

func newResets(env *model.Env, done func()) *resets {
	r := &resets{Bank: model.NewBank(env, aliased)}
	for word := range r.ctrl {
		blocks := r.blocks[32*word:][:32]
		r.ctrl[word] = r.Add(model.Register{
			Name: fmt.Sprint("CTRL", word), Offset: 4 * uint64(word), Writable: model.All,
			Check: func(value uint32) error {
				for bit, block := range blocks {
					if value>>bit&1 != 0 && block == nil {
						return fmt.Errorf("the reset of bit %d is not modelled", bit)
					}
				}
				return nil
			},
			Write: func(old, value uint32) {
				for bit, block := range blocks {
					if value&^old>>bit&1 != 0 {
						block.Reset()
					}
				}
				done()
			},
		})
		r.Add(view(fmt.Sprint("DONE", word), 0x18+4*uint64(word), func() uint32 { return ^r.ctrl[word].Get() }))
	}
	return r
}

// A bank is a device that can list its registers.
type bank interface {
	model.Device
	Offsets() []uint64
}

// guard puts a block behind a reset line.
func (r *resets) guard(line int, env *model.Env, block bank) model.Device {
	r.blocks[line] = env
	return &resettable{block, env, r.ctrl[line/32], 1 << (line % 32)}
}

// A resettable block rejects every access while it is held in reset.
type resettable struct {
	bank
	env  *model.Env
	ctrl *model.Reg
	line model.Field
}

const heldInReset = "the block is held in reset"

func (b *resettable) Read(offset uint64, width model.Width) (uint64, error) {
	if b.ctrl.Has(b.line) {
		return 0, b.env.RejectRead(offset, width, heldInReset)
	}
	return b.bank.Read(offset, width)
}

func (b *resettable) Write(offset uint64, width model.Width, value uint64) error {
	if b.ctrl.Has(b.line) {
		return b.env.RejectWrite(offset, width, value, heldInReset)
	}
	return b.bank.Write(offset, width, value)
}

func (b *resettable) Stable(offset uint64, width model.Width) bool {
	return !b.ctrl.Has(b.line) && b.bank.Stable(offset, width)
}
