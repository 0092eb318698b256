package renode

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/rig"
	"github.com/voln-vp/voln-vp/model"
)

// owner decides what becomes of the things that models do beyond the bus.
type owner interface {
	// serve answers Renode's calls, which may come while we wait for an answer of our own.
	serve(call link.Message) (link.Message, error)
	unmodelled(access machine.Access)
	requestReset()
	powerOff()
	fail(err error)
}

// models is the Go side of the bridge: it serves a rig to Renode, and is the rig's host.
type models struct {
	rig   *rig.Rig
	link  *link.Link
	owner owner
	// opened marks the windows that the platform has; a user's own may leave some out.
	opened map[int]bool
	// access is the one in progress, if any.
	access machine.Access
}

// serve answers the calls that concern models.
func (m *models) serve(call link.Message) (link.Message, error) {
	now := time.Duration(call.E)
	var answer link.Message
	switch call.Op {
	case link.Open:
		w, ok := m.rig.Window(string(call.Data))
		if !ok {
			return answer, fmt.Errorf("board.toml has no Go device or window called %q", call.Data)
		}
		if m.opened == nil {
			m.opened = map[int]bool{}
		}
		m.opened[w.Index], answer.A = true, uint64(w.Index)
		for line := range w.Lines {
			answer.Data = append(answer.Data, byte(bit(w.Level(line))))
		}
	case link.Read, link.Write:
		answer = m.transfer(call, now)
	case link.Alarm:
		m.check(m.rig.Advance(now))
	case link.WasReset:
		m.check(m.rig.Advance(now))
		m.check(m.rig.Reset())
	default:
		return answer, fmt.Errorf("unexpected call %d from Renode", call.Op)
	}
	return answer, nil
}

func (m *models) transfer(call link.Message, now time.Duration) (answer link.Message) {
	w, width := m.rig.Windows()[call.A], model.Width(call.C)
	outer := m.access
	m.access = machine.Access{Address: w.Address + call.B, Located: true, Write: call.Op == link.Write}
	if m.access.Write {
		m.check(m.rig.Write(w, call.B, width, call.D, now))
	} else {
		value, stable, err := m.rig.Read(w, call.B, width, now)
		if answer.A = value; stable && err == nil {
			answer.C = link.Stable
		}
		m.check(err)
	}
	m.access = outer
	return answer
}

// stamp adds what every answer to Renode carries.
func (m *models) stamp(answer link.Message) link.Message {
	if next, armed := m.rig.NextTimer(); armed {
		answer.B = uint64(max(next, 1))
	}
	answer.D = m.rig.Epoch()
	return answer
}

func (m *models) check(err error) {
	if err == nil {
		return
	}
	if rejected, ok := errors.AsType[*model.AccessError](err); ok {
		m.Trip(rejected)
		return
	}
	m.owner.fail(err)
}

func (m *models) call(call link.Message) (link.Message, error) {
	return m.link.Call(call, m.owner.serve)
}

// ReadMemory reads the guest's RAM for a model.
func (m *models) ReadMemory(address uint64, data []byte) error {
	for chunk := range slices.Chunk(data, link.Capacity) {
		answer, err := m.call(link.Message{Op: link.ReadMemory, A: address, B: uint64(len(chunk))})
		if err != nil {
			return err
		}
		address += uint64(copy(chunk, answer.Data))
	}
	return nil
}

// WriteMemory writes the guest's RAM.
func (m *models) WriteMemory(address uint64, data []byte) error {
	for chunk := range slices.Chunk(data, link.Capacity) {
		if _, err := m.call(link.Message{Op: link.WriteMemory, A: address, Data: chunk}); err != nil {
			return err
		}
		address += uint64(len(chunk))
	}
	return nil
}

// SetLine drives an interrupt line.
func (m *models) SetLine(w *rig.Window, line int, high bool) {
	if !m.opened[w.Index] {
		return
	}
	if _, err := m.call(link.Message{Op: link.SetLine, A: uint64(w.Index), B: uint64(line), C: bit(high)}); err != nil {
		m.owner.fail(err)
	}
}

// RequestReset has Renode reset the machine once the access in progress is over.
func (m *models) RequestReset() {
	if _, err := m.call(link.Message{Op: link.RequestReset}); err != nil {
		m.owner.fail(err)
	}
	m.owner.requestReset()
}

// RequestPowerOff ends the guest.
func (m *models) RequestPowerOff() { m.owner.powerOff() }

// Trip reports what a model refused.
func (m *models) Trip(rejected *model.AccessError) {
	access := m.access
	access.Place, access.Reason = rejected.Place(), rejected.Reason
	m.owner.unmodelled(access)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
