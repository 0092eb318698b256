package bcm2712

import (
	"errors"
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

const (
	mailboxDepth    = 8
	propertyChannel = 8
)

const (
	mailChannel       model.Field = 0xf
	mailEmpty         model.Field = 1 << 30
	mailFull          model.Field = 1 << 31
	mailDataInterrupt model.Field = 1 << 0
)

type mailbox struct {
	firmware *firmware
	irq      *model.Line
	config   *model.Reg
	replies  []uint32
}

// NewMailbox returns the mailbox to the VideoCore, with the firmware's property interface
// behind it. A request is answered at once.
func NewMailbox(env *model.Env, irq model.Wire, board Board) *model.Bank {
	m := &mailbox{firmware: newFirmware(env, board), irq: env.NewLine(irq)}
	env.Keep(&m.replies)

	bank := model.NewBank(env, model.Layout{})
	bank.Add(model.Register{Name: "READ", Offset: 0x00, ReadOnly: true, Read: m.pop})
	bank.Add(model.Register{Name: "PEEK", Offset: 0x10, ReadOnly: true, Read: m.peek, Stable: model.Always})
	bank.Add(model.Register{Name: "STATUS", Offset: 0x18, ReadOnly: true, Read: m.status, Stable: model.Always})
	m.config = bank.Add(model.Register{
		Name: "CONFIG", Offset: 0x1c, Writable: mailDataInterrupt, Unsupported: ^mailDataInterrupt,
		Write: func(_, _ uint32) { m.update() },
	})
	bank.Add(model.Register{Name: "WRITE", Offset: 0x20, WriteOnly: true, Check: m.check, Write: m.push})
	bank.Add(model.Register{Name: "WRITE_STATUS", Offset: 0x38, ReadOnly: true, Reset: mailEmpty})
	return bank
}

func (m *mailbox) update() { m.irq.Set(m.config.Has(mailDataInterrupt) && len(m.replies) > 0) }

func (m *mailbox) status() uint32 {
	n := len(m.replies)
	return uint32(n) | model.Flag(n == 0, mailEmpty) | model.Flag(n == mailboxDepth, mailFull)
}

func (m *mailbox) peek() uint32 {
	if len(m.replies) == 0 {
		return 0
	}
	return m.replies[0]
}

func (m *mailbox) pop() uint32 {
	reply := m.peek()
	if len(m.replies) > 0 {
		m.replies = m.replies[1:]
		m.update()
	}
	return reply
}

func (m *mailbox) check(message uint32) error {
	if channel := message & mailChannel; channel != propertyChannel {
		return fmt.Errorf("channel %d is not modelled, only the property channel 8", channel)
	}
	if len(m.replies) == mailboxDepth {
		return errors.New("eight replies are already waiting to be read")
	}
	_, err := m.firmware.fetch(message &^ mailChannel)
	return err
}

func (m *mailbox) push(_, message uint32) {
	m.firmware.serve(message &^ mailChannel)
	m.replies = append(m.replies, message)
	m.update()
}
