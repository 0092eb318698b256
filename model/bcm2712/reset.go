package bcm2712

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// ResetLines is the number of lines that a [ResetController] drives.
const ResetLines = 64

// A ResetController holds other blocks in reset. All its lines start released.
type ResetController struct {
	*model.Bank
	env   *model.Env
	lines [ResetLines][]*model.Line
}

// NewResetController returns a controller whose lines lead nowhere yet.
func NewResetController(env *model.Env) *ResetController {
	c := &ResetController{Bank: model.NewBank(env, model.Layout{}), env: env}
	for bank := range ResetLines / 32 {
		base := 0x18 * uint64(bank)
		status := c.Add(model.Register{Name: fmt.Sprint("STATUS", bank), Offset: base + 8, ReadOnly: true})
		drive := func(asserted bool) func(_, _ uint32) {
			return func(_, lines uint32) {
				status.SetBits(lines, asserted)
				for bit := range 32 {
					for _, line := range c.lines[32*bank+bit] {
						line.Set(status.Has(1 << bit))
					}
				}
			}
		}
		c.Add(model.Register{Name: fmt.Sprint("SET", bank), Offset: base, Write: drive(true)})
		c.Add(model.Register{Name: fmt.Sprint("CLEAR", bank), Offset: base + 4, Write: drive(false)})
	}
	return c
}

// Connect leads a line to a block, which hears high while it is held in reset.
func (c *ResetController) Connect(line int, to model.Wire) {
	c.lines[line] = append(c.lines[line], c.env.NewLine(to))
}

// NewRescal returns the resistor calibration that the PCIe PHYs share. It finishes at once.
func NewRescal(env *model.Env) *model.Bank {
	const start, done = 1, 1
	bank := model.NewBank(env, model.Layout{})
	status := bank.Add(model.Register{Name: "STATUS", Offset: 8, ReadOnly: true})
	bank.Store("CTRL", 4, 0)
	bank.Add(model.Register{Name: "START", Offset: 0, Writable: start, Write: func(_, value uint32) {
		if value&start != 0 {
			status.Set(done)
		}
	}})
	return bank
}
