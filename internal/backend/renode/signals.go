package renode

import (
	"context"
	"time"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/rig"
)

// closePatience bounds the last call into the models, which may need Renode to answer.
const closePatience = 30 * time.Second

// withSignals adds the board's pins and the scenario's parts to a plan, if the board has any.
func withSignals(spec machine.Spec, plan machine.Plan) (machine.Plan, error) {
	header, ok, err := rig.Header(&spec.Board.Machine, spec.Wiring)
	if ok {
		plan.Header, plan.Abilities = header, plan.Abilities|machine.HasSignals
	}
	return plan, err
}

// Signals returns the board's pins and parts.
func (m *Machine) Signals() machine.Signals {
	if m.signals == nil {
		return nil
	}
	return m.signals
}

// signalHost is the machine as its signals see it.
type signalHost struct{ m *Machine }

func (h signalHost) Emit(event machine.Event) { h.m.emit(event) }

func (h signalHost) Fail(err error) { h.m.fail(err) }

func (h signalHost) AtRest(ctx context.Context, f func(now time.Duration) error) error {
	return h.m.drive(ctx, nil, func() error {
		h.m.fail(f(h.m.now))
		return h.m.failure
	})
}

// saveModels returns the rig's snapshot, and writes into dir what is too large for it.
func (m *Machine) saveModels(dir string) ([]byte, error) {
	snapshot, err := m.rig.Save()
	if err == nil && m.signals != nil {
		err = m.signals.Save(dir)
	}
	return snapshot, err
}

func (m *Machine) restoreModels(snapshot []byte, dir string) error {
	if err := m.rig.Restore(snapshot); err != nil || m.signals == nil {
		return err
	}
	return m.signals.Restore(dir)
}

func (m *Machine) closeSignals() error {
	if m.signals == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	return m.signals.Close(ctx)
}
