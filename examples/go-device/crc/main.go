// Command crc is a device for voln-vp: an engine that reads a buffer by DMA, takes a
// microsecond for each byte, and interrupts when it has the buffer's CRC-32.
package main

import (
	"errors"
	"hash/crc32"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/program"
)

func main() {
	program.Serve(func(env *model.Env, config program.Config) (model.Device, error) {
		if len(config.Interrupts) != 1 {
			return nil, errors.New("list one interrupt for it in board.toml")
		}
		return newEngine(env, config.Interrupts[0]), nil
	})
}

// Register offsets.
const (
	regAddress = 0x00
	regLength  = 0x04
	regStart   = 0x08
	regStatus  = 0x0c
	regResult  = 0x10
)

// Fields of STATUS.
const (
	statusDone     model.Field = 1 << 0
	statusBusError model.Field = 1 << 1
)

type engine struct {
	*model.Bank
	env                             *model.Env
	irq                             *model.Line
	work                            *model.Timer
	address, length, status, result *model.Reg
}

func newEngine(env *model.Env, irq model.Wire) *engine {
	e := &engine{Bank: model.NewBank(env, model.Layout{}), env: env, irq: env.NewLine(irq)}
	e.work = env.NewTimer(e.finish)
	e.address = e.Add(model.Register{Name: "ADDRESS", Offset: regAddress, Writable: model.All, Check: e.checkIdle})
	e.length = e.Add(model.Register{
		Name: "LENGTH", Offset: regLength, Writable: model.Bits(15, 0), Unsupported: model.Bits(31, 16), Check: e.checkIdle,
	})
	e.Add(model.Register{Name: "START", Offset: regStart, WriteOnly: true, Check: e.checkIdle, Write: func(_, _ uint32) {
		e.work.After(time.Duration(e.length.Get()) * time.Microsecond)
	}})
	e.status = e.Add(model.Register{Name: "STATUS", Offset: regStatus, ClearOnOne: statusDone | statusBusError, Write: func(_, _ uint32) {
		e.irq.Set(e.status.Get() != 0)
	}})
	e.result = e.Add(model.Register{Name: "RESULT", Offset: regResult, ReadOnly: true})
	return e
}

func (e *engine) checkIdle(uint32) error {
	if e.work.Armed() {
		return errors.New("the engine is busy")
	}
	return nil
}

func (e *engine) finish() {
	data := make([]byte, e.length.Get())
	if err := e.env.Memory().ReadMemory(uint64(e.address.Get()), data); err != nil {
		e.status.Set(statusBusError)
	} else {
		e.result.Set(crc32.ChecksumIEEE(data))
		e.status.Set(statusDone)
	}
	e.irq.Set(true)
}
