package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/devlink"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/model"
)

// A program stands in the rig for a user's device in another process.
type program struct {
	*device
	executable       result.InputFile
	process          *proc.Process
	output           proc.Tail
	requests, events *os.File
	link             devlink.Link[devlink.Request, devlink.Event]

	timer *model.Timer // mirrors the program's next one
	state []byte       // the program's snapshot, while the rig is saved or restored
	busy  bool
}

func newProgram(d *device) *program {
	p := &program{device: d}
	p.timer = d.env.NewTimer(func() { p.exchange(devlink.Request{Op: devlink.Advance}) })
	d.env.Persist(&p.state)
	d.env.OnReset(func() { p.exchange(devlink.Request{Op: devlink.Reset}) })
	d.env.OnRestore(func() { p.exchange(devlink.Request{Op: devlink.Restore, Data: p.state}) })
	d.rig.programs = append(d.rig.programs, p)
	return p
}

// start runs the program and has it build its device. Only ctx bounds that, since a program
// such as "go run" has to compile first.
func (p *program) start(ctx context.Context) error {
	if err := p.launch(); err != nil {
		return p.errorf("program", "%w", err)
	}
	entry := &devlink.Device{Name: p.Name, Size: uint64(p.Size), Interrupts: len(p.irqs), Properties: map[string]string{}}
	for name, value := range p.Properties {
		entry.Properties[name] = string(value)
	}
	release := context.AfterFunc(ctx, p.interrupt)
	built, err := p.converse(devlink.Request{Op: devlink.Build, Device: entry})
	if !release() {
		return fmt.Errorf("the program of device %s had not started: %w", p.Name, context.Cause(ctx))
	}
	if err != nil {
		return p.explain(err)
	}
	// The command may be a launcher, such as "go run"; what counts is the file that answered.
	if p.executable, err = evidence.Hash(ctx, built.Executable); err != nil {
		return fmt.Errorf("record the program of device %s: %w", p.Name, err)
	}
	p.executable.Role = "device"
	return nil
}

// Programs lists the executables that run the users' devices.
func (r *Rig) Programs() (files []result.InputFile) {
	for _, p := range r.programs {
		files = append(files, p.executable)
	}
	return files
}

func (p *program) launch() error {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirRequests.Close()
	p.requests = requests
	events, theirEvents, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirEvents.Close()
	p.events = events
	p.link = devlink.New[devlink.Request, devlink.Event](requests, events)

	output := io.Writer(&p.output)
	if log := p.rig.config.Log; log != nil {
		output = io.MultiWriter(output, log)
	}
	p.process, err = proc.Start(proc.Spec{
		Args: p.Program, Dir: p.rig.config.Machine.Source.Dir,
		Env:    append(os.Environ(), devlink.Variable+"="+devlink.Version),
		Stdout: output, Stderr: output, Files: []*os.File{theirRequests, theirEvents},
	})
	return err
}

// interrupt fails the exchange in progress, and all later ones. Any goroutine may call it.
func (p *program) interrupt() {
	// They fail only on pipes that are closed, which ends an exchange too.
	_ = p.requests.SetDeadline(time.Now())
	_ = p.events.SetDeadline(time.Now())
}

// stop gives the program a moment to see its requests end and leave by itself.
func (p *program) stop() error {
	_ = p.requests.Close() // It may be nil, or closed already.
	defer p.events.Close()
	if p.process == nil {
		return nil
	}
	_, err := p.end(200 * time.Millisecond)
	return err
}

func (p *program) end(grace time.Duration) (proc.Status, error) {
	select {
	case <-p.process.Done():
	case <-time.After(grace):
	}
	return p.process.Kill()
}

// explain ends a program that broke off an exchange, and says why it did.
func (p *program) explain(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_, _ = p.end(0) // The hang is the news.
		return hung(p.Name, p.rig.config.Patience)
	}
	status, _ := p.end(time.Second) // Its status and last words are the news.
	reason := fmt.Sprintf("stopped answering: %s %v", proc.Quote(p.Program), status)
	if output := strings.TrimSpace(p.output.String()); output != "" {
		reason += ":\n" + output
	}
	return &Fault{Device: p.Name, Reason: reason}
}

// exchange makes one request. If the program fails, so does the rig, and the answer is empty.
func (p *program) exchange(request devlink.Request) devlink.Event {
	if p.rig.fault != nil {
		return devlink.Event{}
	}
	if p.busy {
		return devlink.Event{Rejected: &model.AccessError{
			Device: p.Name, Offset: request.Offset, Reason: "a device's DMA cannot reach its own registers",
		}}
	}
	p.busy = true
	outer := p.rig.awaited.Swap(p)
	defer func() {
		p.busy = false
		p.rig.awaited.Store(outer)
	}()

	done, err := p.converse(request)
	if err != nil {
		p.rig.fail(p.explain(err))
		return devlink.Event{}
	}
	if p.timer.Stop(); done.Armed {
		p.timer.At(done.Deadline)
	}
	return done
}

// converse sends a request, and carries out what the program asks for until it is done.
func (p *program) converse(request devlink.Request) (devlink.Event, error) {
	request.Now = p.env.Now()
	err := p.link.Send(request)
	for err == nil {
		var event devlink.Event
		if event, err = p.link.Receive(); err != nil || event.Kind == devlink.Done {
			return event, err
		}
		err = p.carryOut(event)
	}
	return devlink.Event{}, err
}

func (p *program) carryOut(event devlink.Event) error {
	switch event.Kind {
	case devlink.Failed:
		return &Fault{Device: p.Name, Reason: event.Reason, Stack: event.Stack}
	case devlink.SetLine:
		p.irqs[event.Line](event.High)
	case devlink.ReadMemory:
		data := make([]byte, min(event.Size, devlink.LargestDMA))
		return p.transferred(data, p.env.Memory().ReadMemory(event.Address, data))
	case devlink.WriteMemory:
		return p.transferred(nil, p.env.Memory().WriteMemory(event.Address, event.Data))
	case devlink.RequestReset:
		p.env.RequestReset()
	case devlink.RequestPowerOff:
		p.env.RequestPowerOff()
	case devlink.Trip:
		p.rig.host.Trip(event.Rejected)
	case devlink.Done:
	}
	return nil
}

func (p *program) transferred(data []byte, err error) error {
	answer := devlink.Request{Op: devlink.Transferred, Data: data}
	if err != nil {
		answer.Data, answer.Error = nil, err.Error()
	}
	return p.link.Send(answer)
}

func (p *program) fetchState() { p.state = p.exchange(devlink.Request{Op: devlink.Save}).Data }

func rejection(done devlink.Event) error {
	if done.Rejected == nil {
		return nil
	}
	return done.Rejected
}

func (p *program) read(offset uint64, width model.Width) (value uint64, stable bool, err error) {
	done := p.exchange(devlink.Request{Op: devlink.Read, Offset: offset, Width: width})
	return done.Value, done.Stable, rejection(done)
}

func (p *program) Read(offset uint64, width model.Width) (uint64, error) {
	value, _, err := p.read(offset, width)
	return value, err
}

func (p *program) Write(offset uint64, width model.Width, value uint64) error {
	return rejection(p.exchange(devlink.Request{Op: devlink.Write, Offset: offset, Width: width, Value: value}))
}

// Stable is known only from the answer to a read.
func (p *program) Stable(uint64, model.Width) bool { return false }
