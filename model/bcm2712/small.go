package bcm2712

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// These are the blocks that stock guests set up as they boot. Nothing is wired to them.

const steppingC1 = 0x21

// NewChipID returns the register that names the SoC and its stepping.
func NewChipID(env *model.Env) *model.Bank {
	bank := model.NewBank(env, model.Layout{})
	bank.Add(model.Register{Name: "ID", Reset: 0x2712<<16 | steppingC1, ReadOnly: true})
	return bank
}

// NewLevelInterrupts returns a second-level interrupt controller for level inputs.
func NewLevelInterrupts(env *model.Env) *model.Bank {
	bank := model.NewBank(env, model.Layout{})
	bank.Add(model.Register{Name: "STATUS", Offset: 0x00, ReadOnly: true})
	addMask(bank, 0x04)
	return bank
}

// NewEdgeInterrupts returns a second-level interrupt controller for edge inputs.
func NewEdgeInterrupts(env *model.Env) *model.Bank {
	bank := model.NewBank(env, model.Layout{})
	bank.Add(model.Register{Name: "STATUS", Offset: 0x00, ReadOnly: true})
	bank.Add(model.Register{Name: "CLEAR", Offset: 0x08})
	addMask(bank, 0x0c)
	return bank
}

func addMask(bank *model.Bank, offset uint64) {
	mask := bank.Add(model.Register{Name: "MASK_STATUS", Offset: offset, Reset: model.All, ReadOnly: true})
	bank.Add(model.Register{Name: "MASK_SET", Offset: offset + 4, Write: func(_, bits uint32) { mask.SetBits(bits, true) }})
	bank.Add(model.Register{Name: "MASK_CLEAR", Offset: offset + 8, Write: func(_, bits uint32) { mask.SetBits(bits, false) }})
}

// NewDDC returns an HDMI port's I2C controller. It can be set up, but starts no transfer.
func NewDDC(env *model.Env) *model.Bank {
	const start = 1 << 0
	bank := model.NewBank(env, model.Layout{})
	bank.Store("CHIP_ADDRESS", 0x00, 0)
	bank.Store("CNT", 0x24, 0)
	bank.Store("CTL", 0x28, 0)
	bank.Add(model.Register{Name: "IIC_ENABLE", Offset: 0x2c, Writable: 0x70, Unsupported: start})
	bank.Store("CTLHI", 0x50, 0)
	bank.Store("SCL_PARAM", 0x54, 0)
	return bank
}

// NewDisplayClocks returns the display's resets and clock gates.
func NewDisplayClocks(env *model.Env) *model.Bank {
	bank := model.NewBank(env, model.Layout{})
	bank.Store("SW_INIT", 0x04, 0)
	bank.Store("MISC_CONFIG", 0x08, 0)
	return bank
}

// NewPinControl returns size bytes of function and pull settings for the SoC's own pins.
func NewPinControl(env *model.Env, size uint64) *model.Bank {
	bank := model.NewBank(env, model.Layout{})
	for i := range size / 4 {
		bank.Store(fmt.Sprint("PINS", i), 4*i, 0)
	}
	return bank
}

// NewGPIO returns two banks of the SoC's own GPIO, which serves the activity LED, the power
// button and card detection. An output reads back, and an input reads high, which is idle.
func NewGPIO(env *model.Env) *model.Bank {
	bank := model.NewBank(env, model.Layout{})
	for i := range uint64(2) {
		base, suffix := 0x20*i, fmt.Sprint(i)
		bank.Store("ODEN"+suffix, base, 0)
		isInput := bank.Store("IODIR"+suffix, base+0x08, model.All)
		var data *model.Reg
		data = bank.Add(model.Register{
			Name: "DATA" + suffix, Offset: base + 0x04, Writable: model.All, Stable: model.Always,
			Read: func() uint32 { return data.Get() | isInput.Get() },
		})
		for n, name := range []string{"EC", "EI", "MASK", "LEVEL"} {
			bank.Store(name+suffix, base+0x0c+4*uint64(n), 0)
		}
		bank.Add(model.Register{Name: "STAT" + suffix, Offset: base + 0x1c})
	}
	return bank
}

// NewRNG returns the RNG200. It gives the same numbers in every run, so that runs repeat.
func NewRNG(env *model.Env) *model.Bank {
	var state uint64
	env.Persist(&state)
	bank := model.NewBank(env, model.Layout{})
	bank.Store("CTRL", 0x00, 1)
	bank.Store("RNG_SOFT_RESET", 0x04, 0)
	bank.Store("RBG_SOFT_RESET", 0x08, 0)
	bank.Add(model.Register{Name: "TOTAL_BIT_COUNT", Offset: 0x0c, Reset: 0xfffff, ReadOnly: true})
	bank.Store("TOTAL_BIT_COUNT_THRESHOLD", 0x10, 0)
	bank.Add(model.Register{Name: "INT_STATUS", Offset: 0x18})
	bank.Add(model.Register{Name: "FIFO_DATA", Offset: 0x20, ReadOnly: true, Read: func() uint32 {
		state = state*6364136223846793005 + 1442695040888963407 // Knuth's MMIX generator
		return uint32(state >> 32)
	}})
	bank.Add(model.Register{Name: "FIFO_COUNT", Offset: 0x24, Reset: 16, Writable: 0xff00})
	return bank
}
