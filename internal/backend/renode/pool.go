package renode

import (
	"context"
	"os"
	"sync"

	csharp "github.com/voln-vp/voln-vp/backends/renode"
	"github.com/voln-vp/voln-vp/internal/result"
)

// PlainVariable names the setting that makes Renode start the plain way.
const PlainVariable = "VOLN_VP_RENODE_PLAIN"

// pool keeps workers warm between machines. A machine is always built anew, so
// a worker carries over only code that it has compiled.
type pool struct {
	// life ends at close, and with it any start that nobody waits for.
	life context.Context
	end  context.CancelFunc

	hostLock chan struct{}
	install  Install
	host     assembly

	mu     sync.Mutex
	idle   []*worker
	early  chan *worker // a worker that was started ahead of need, or nil if that failed
	warmed bool
	noHook bool
}

func newPool() *pool {
	p := &pool{hostLock: make(chan struct{}, 1), noHook: os.Getenv(PlainVariable) == "1"}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// prepare finds Renode and compiles the host, once.
func (p *pool) prepare(ctx context.Context) (Install, assembly, error) {
	select {
	case p.hostLock <- struct{}{}:
		defer func() { <-p.hostLock }()
	case <-ctx.Done():
		return Install{}, assembly{}, context.Cause(ctx)
	}
	var err error
	if p.host.code == nil {
		if p.install, err = Find(); err == nil {
			p.host, err = compileHost(ctx, p.install, csharp.Host())
		}
	}
	return p.install, p.host, err
}

// warm starts the first worker while the caller does other things.
func (p *pool) warm(work string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warmed {
		return
	}
	early := make(chan *worker, 1)
	p.warmed, p.early = true, early
	go func() {
		w, _ := p.start(p.life, work, nil) // Whoever needs it starts another, and gets the error.
		early <- w
	}()
}

// take returns a worker that holds no machine. One with arguments of the user's is always new.
// work names what it is for, so that a new one can compile the right methods ahead.
func (p *pool) take(ctx context.Context, work string, args []string) (*worker, error) {
	for len(args) == 0 {
		w, early := p.next()
		if early != nil {
			select {
			case w = <-early:
			case <-ctx.Done():
				p.mu.Lock()
				p.early = early
				p.mu.Unlock()
				return nil, context.Cause(ctx)
			}
		}
		if w == nil {
			break
		}
		if w.alive() && (!w.used || w.clear(ctx)) {
			return w, nil
		}
		w.close()
	}
	return p.start(ctx, work, args)
}

func (p *pool) next() (w *worker, early chan *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warmed = true
	if last := len(p.idle) - 1; last >= 0 {
		w, p.idle = p.idle[last], p.idle[:last]
		return w, nil
	}
	early, p.early = p.early, nil
	return nil, early
}

// start tries the start-up hook, which leans on Renode's internals, and then the plain way.
func (p *pool) start(ctx context.Context, work string, args []string) (*worker, error) {
	in, host, err := p.prepare(ctx)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	how := launch{install: in, host: host, args: args, hook: !p.noHook && len(args) == 0}
	p.mu.Unlock()
	how.profile = cacheEntry("profile", in.identity, host.source, work)
	w, err := startWorker(ctx, how)
	if !how.hook || ctx.Err() != nil || result.CauseOf(err) != result.EmulatorFailed {
		return w, err
	}
	how.hook = false
	if w, err = startWorker(ctx, how); err == nil {
		p.mu.Lock()
		p.noHook = true
		p.mu.Unlock()
	}
	return w, err
}

// give takes back a worker whose machine ended in good order.
func (p *pool) give(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

func (p *pool) close() {
	p.end()
	var closing sync.WaitGroup
	defer closing.Wait()
	for {
		w, early := p.next()
		if early != nil {
			w = <-early
		}
		if w == nil {
			return
		}
		closing.Go(w.retire)
	}
}
