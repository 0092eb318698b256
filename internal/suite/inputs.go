package suite

import (
	"cmp"
	"context"
	"os"
	"sync"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

// pins are the run's private copies of its inputs. Each is made for its first
// user and removed after its last, so all of them boot the same bytes.
type pins struct {
	dir    string
	byPath map[string]*pin
}

type pin struct {
	users int // only the scheduler counts them

	once      sync.Once
	dir, path string
	record    result.InputFile
	err       error
}

// input is a file that a job reads while it runs.
type input struct {
	role machine.Role
	path string
}

const traceRole machine.Role = "trace"

func (j *job) inputs() []input {
	var inputs []input
	for _, role := range machine.Roles() {
		if path, given := j.target.Spec.Inputs[role]; given {
			inputs = append(inputs, input{role, path})
		}
	}
	for _, path := range j.scenario.Traces() {
		inputs = append(inputs, input{traceRole, path})
	}
	return inputs
}

func newPins(dir string, jobs []*job) *pins {
	p := &pins{dir: dir, byPath: map[string]*pin{}}
	for _, j := range jobs {
		for _, in := range j.inputs() {
			p.byPath[in.path] = cmp.Or(p.byPath[in.path], &pin{})
			p.byPath[in.path].users++
		}
	}
	return p
}

// take points the session at the copies of the job's inputs, and records all the job's files.
func (p *pins) take(ctx context.Context, j *job, session *scenario.Session) error {
	record := func(role string, file result.InputFile) {
		file.Role = role
		j.record.Inputs = append(j.record.Inputs, file)
	}
	session.Pinned = map[string]string{}
	for _, in := range j.inputs() {
		pin := p.byPath[in.path]
		pin.once.Do(func() {
			if pin.dir, pin.err = os.MkdirTemp(p.dir, "input-"); pin.err == nil {
				pin.path, pin.record, pin.err = evidence.Pin(ctx, in.path, pin.dir)
			}
		})
		if pin.err != nil {
			return pin.err
		}
		record(string(in.role), pin.record)
		if session.Pinned[in.path] = pin.path; in.role != traceRole {
			session.Spec = session.Spec.With(map[machine.Role]string{in.role: pin.path})
		}
	}
	session.Symbols = symbolsOf(session.Spec)

	for _, file := range j.target.Plan.Files {
		hashed, err := evidence.Hash(ctx, file.Path)
		if err != nil {
			return err
		}
		record(file.Role, hashed)
	}
	j.record.Inputs = append(j.record.Inputs, j.scenario.Sources()...)
	return nil
}

func (p *pins) release(j *job) {
	for _, in := range j.inputs() {
		pin := p.byPath[in.path]
		if pin.users--; pin.users == 0 {
			_ = os.RemoveAll(pin.dir) // The whole work directory goes at the end.
		}
	}
}

// symbolsOf reads the symbols of the guest's image when they are first wanted.
func symbolsOf(spec machine.Spec) func() (*image.Symbols, error) {
	return sync.OnceValues(func() (*image.Symbols, error) {
		path := cmp.Or(spec.Inputs[machine.Kernel], spec.Inputs[machine.Firmware])
		if path == "" {
			return nil, nil
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return image.ReadSymbols(file)
	})
}
