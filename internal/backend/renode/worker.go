package renode

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

const serveCommand = "emulation ServeVolnVP"

// launch says how to start a worker.
type launch struct {
	install Install
	host    assembly
	hook    bool     // enter before Renode's own start-up
	profile entry    // which methods to compile ahead; recorded if absent
	args    []string // the user's
}

// worker is a Renode process that runs the host, and one machine at a time.
type worker struct {
	launch
	home    *home
	process *proc.Process
	link    *link.Link
	pipes   []*os.File
	output  redirect

	recording bool   // it is making the JIT profile
	used      bool   // it holds a machine that has to be cleared
	baseline  uint64 // its memory after its first machine
}

// startWorker returns a worker that is ready for a machine.
func startWorker(ctx context.Context, how launch) (*worker, error) {
	h, err := newHome()
	if err != nil {
		return nil, err
	}
	w := &worker{launch: how, home: h}
	if err := w.spawn(); err != nil {
		w.close()
		return nil, err
	}
	err = w.guard(ctx, func() error {
		_, err := w.link.Accept()
		return err
	})
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *worker) spawn() error {
	env := w.home.environ(w.install)
	files := map[string][]byte{w.home.path(sourceFile): []byte(w.host.source), w.home.compiled(w.host.source): w.host.code}
	if w.hook {
		files[w.home.path(hookFile)] = w.host.code
		env = append(env, "DOTNET_STARTUP_HOOKS="+w.home.path(hookFile))
		profile, recorded := w.profile.load()
		if w.recording = !recorded; recorded {
			files[w.home.path(profileFile)] = profile
			env = append(env, "DOTNET_MultiCoreJitNoProfileGather=1")
		}
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}

	shared, err := os.Create(w.home.path("link"))
	if err != nil {
		return err
	}
	defer shared.Close()
	if err := shared.Truncate(link.Size); err != nil {
		return err
	}
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirIn.Close()
	w.pipes = append(w.pipes, ourOut)
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOut.Close()
	w.pipes = append(w.pipes, ourIn)
	if w.link, err = link.New(shared, ourIn, ourOut); err != nil {
		return err
	}
	dir := neutralDir
	if len(w.args) > 0 {
		dir = "" // They may name the user's files.
	}
	// A Renode that ignores the hook goes on to these arguments.
	w.process, err = proc.Start(proc.Spec{
		Args: plainCommand(w.install.Launcher, w.args, serveCommand), Env: env, Dir: dir,
		Stdout: &w.output, Stderr: &w.output, Files: []*os.File{shared, theirIn, theirOut},
	})
	return err
}

// guard runs f, which talks over the link. It ends the worker if ctx ends
// first, and explains a closed link. Renode's exit code never means success.
func (w *worker) guard(ctx context.Context, f func() error) error {
	// The grace lets a guest that is running say where it is.
	const grace = 200 * time.Millisecond
	returned, killed := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(killed)
		w.link.Interrupt()
		select {
		case <-returned:
		case <-time.After(grace):
		}
		w.kill()
	})
	err := f()
	if close(returned); !stop() {
		<-killed
		return context.Cause(ctx)
	}
	if !errors.Is(err, link.ErrClosed) {
		return err
	}
	select {
	case <-w.process.Done():
	case <-time.After(time.Second):
	}
	status, _ := w.process.Kill()
	return result.PassOn(result.EmulatorFailed, status.Code, "Renode %v while it was in use%s", status, w.output.lastWords())
}

func (w *worker) kill() { _, _ = w.process.Kill() }

func (w *worker) alive() bool {
	select {
	case <-w.process.Done():
		return false
	default:
		return true
	}
}

// clear drops the last machine, and reports whether the worker is fit for another.
func (w *worker) clear(ctx context.Context) bool {
	const allowedGrowth = 512 << 20
	var answer link.Message
	err := w.guard(ctx, func() (err error) {
		answer, err = w.link.Call(link.Message{Op: link.Clear}, refuse)
		return err
	})
	if err != nil {
		return false
	}
	if w.recording {
		if profile, err := os.ReadFile(w.home.path(profileFile)); err == nil {
			w.profile.store(profile)
		}
	}
	if w.baseline == 0 {
		w.baseline = answer.A
	}
	w.used, w.recording = false, false
	return answer.B == 0 && answer.A < w.baseline+allowedGrowth
}

func refuse(link.Message) (link.Message, error) {
	return link.Message{}, errors.New("no machine is attached")
}

// retire ends a worker that is in good order, keeping what it has recorded.
func (w *worker) retire() {
	if w.recording && w.used {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		w.clear(ctx)
	}
	w.close()
}

func (w *worker) close() {
	if w.process != nil {
		w.kill()
	}
	if w.link != nil {
		w.link.Close()
	}
	for _, pipe := range w.pipes {
		pipe.Close()
	}
	w.home.remove()
}

// redirect sends a worker's output to the log of its current machine.
type redirect struct {
	mu   sync.Mutex
	log  io.Writer
	tail proc.Tail
}

func (r *redirect) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.log != nil {
		_, _ = r.log.Write(p) // The log's owner reports its failures.
	}
	return r.tail.Write(p)
}

func (r *redirect) to(log io.Writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log, r.tail = log, proc.Tail{}
}

func (r *redirect) lastWords() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if said := r.tail.String(); said != "" {
		return ": " + said
	}
	return ""
}
