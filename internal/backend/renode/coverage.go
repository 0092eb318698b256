package renode

import (
	"context"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/result"
)

// ending says how a block's run ended.
type ending uint16

const (
	leftBlock   ending = iota // The instructions began at the block's address.
	insideBlock               // So did they here, and the next one has run or has trapped.
	cutShort                  // The instructions led up to that address, where the core was stopped.
)

// startCoverage must come before the machine has run.
func (m *Machine) startCoverage() error {
	if m.spec.Coverage == nil {
		return nil
	}
	m.executed = m.spec.Coverage.Program.NewRecord()
	_, err := m.call(link.Message{Op: link.Cover})
	if isRefusal(err) {
		return result.Errorf(result.Unsupported, "%w", err)
	}
	return err
}

// Executed implements machine.Recorder. It does not need Renode to be alive.
func (m *Machine) Executed(context.Context) (*object.Record, error) { return m.executed, nil }

// ran takes a report from coverage.cs: count instructions ran, and then the core stood at next.
func (m *Machine) ran(report link.Message) {
	record, program := m.executed, m.executed.Program()
	address, next, opcode, count, how := report.A, report.B, uint32(report.C), int(report.C>>32), ending(report.D)
	if how == cutShort {
		record.Ran(program.BlockBefore(address, opcode, count))
		return
	}
	block := record.Block(address, opcode, count)
	record.Ran(block)
	if block.Len() == count {
		record.Left(block, next)
	}
	if how == insideBlock {
		record.Ran(program.Block(address, opcode, count+1).Before(next + 1))
	}
}
