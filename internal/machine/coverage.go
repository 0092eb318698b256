package machine

import (
	"context"

	"github.com/voln-vp/voln-vp/internal/coverage/object"
)

// Coverage asks a machine to record which of a program's instructions it executes.
type Coverage struct {
	Program *object.Program
	// Exact gives up speed wherever the fast way could overlook something.
	Exact bool
}

// Recorder is a machine that was started with Spec.Coverage.
type Recorder interface {
	// Executed returns what the guest has executed since this machine started.
	// It holds nothing that did not execute. The guest need not be able to go on afterwards.
	Executed(ctx context.Context) (*object.Record, error)
}
