// Command eager is a device that interrupts from power-on until its result is read.
package main

import (
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/program"
)

func main() {
	program.Serve(func(env *model.Env, config program.Config) (model.Device, error) {
		irq := env.NewLine(config.Interrupts[0])
		env.OnReset(func() { irq.Set(true) })
		bank := model.NewBank(env, model.Layout{})
		bank.Add(model.Register{Name: "RESULT", Offset: 0x10, ReadOnly: true, Read: func() uint32 {
			irq.Set(false)
			return 42
		}})
		return bank, nil
	})
}
