package renode

import (
	"context"
	"encoding/binary"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/result"
)

// blockRun is a report from coverage.cs: Count instructions ran, and then the core stood at Next.
type blockRun struct {
	Address, Next uint64
	Opcode        uint32 // at Address
	Count         uint16
	Ending        ending
}

// ending says how a block's run ended.
type ending uint16

const (
	leftBlock   ending = iota // The instructions began at Address.
	insideBlock               // So did they here, and the one at Next has run or has trapped.
	cutShort                  // The instructions led up to Address, where the core was stopped.
)

// startCoverage must come before the machine has run.
func (m *Machine) startCoverage() error {
	if m.spec.Coverage == nil {
		return nil
	}
	_, err := m.call(link.Message{Op: link.Cover})
	if isRefusal(err) {
		return result.Errorf(result.Unsupported, "%w", err)
	}
	return err
}

// Executed implements machine.Recorder.
func (m *Machine) Executed(ctx context.Context) (*object.Record, error) {
	record := m.spec.Coverage.Program.NewRecord()
	err := m.drive(ctx, nil, func() error {
		for {
			answer, err := m.call(link.Message{Op: link.TakeRuns})
			if err != nil || len(answer.Data) == 0 {
				return err
			}
			runs := make([]blockRun, len(answer.Data)/binary.Size(blockRun{}))
			if _, err := binary.Decode(answer.Data, binary.NativeEndian, runs); err != nil {
				return err
			}
			for _, run := range runs {
				run.addTo(record)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return record, nil
}

func (r blockRun) addTo(record *object.Record) {
	program, count := record.Program(), int(r.Count)
	if r.Ending == cutShort {
		record.Ran(program.BlockBefore(r.Address, r.Opcode, count))
		return
	}
	block := program.Block(r.Address, r.Opcode, count)
	record.Ran(block)
	if block.Len() == count {
		record.Left(block, r.Next)
	}
	if r.Ending == insideBlock {
		record.Ran(program.Block(r.Address, r.Opcode, count+1).Before(r.Next + 1))
	}
}
