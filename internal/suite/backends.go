package suite

import (
	"errors"
	"sync"

	"github.com/voln-vp/voln-vp/internal/backend/qemu"
	"github.com/voln-vp/voln-vp/internal/backend/renode"
	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/machine"
)

// Backends holds the built-in backends, with whatever they keep warm between machines and runs.
type Backends struct {
	mu     sync.Mutex
	byName map[string]machine.Backend
}

func (b *Backends) named(name string) machine.Backend {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byName == nil {
		b.byName = map[string]machine.Backend{
			board.QEMU:   qemu.New(),
			board.Renode: renode.New(),
		}
	}
	return b.byName[name]
}

// Close ends all that the backends kept running.
func (b *Backends) Close() error {
	var errs []error
	for _, backend := range b.byName {
		errs = append(errs, backend.Close())
	}
	return errors.Join(errs...)
}
