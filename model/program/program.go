// Package program makes a device model into a program that a board can name:
//
//	[[machine.device]]
//	name = "alarm"
//	address = 0x4000_8000
//	size = 0x100
//	interrupts = [40]
//	program = ["go", "run", "./alarm"]
//
// voln-vp starts the program for each machine, and talks to it over inherited descriptors.
// What the program prints goes to the emulator's log.
package program

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/voln-vp/voln-vp/internal/devlink"
	"github.com/voln-vp/voln-vp/model"
)

// Config is the device's entry in board.toml.
type Config struct {
	Size       uint64
	Interrupts []model.Wire      // one for each that the entry lists
	Properties map[string]string // numbers and booleans as they are written
}

// A Builder makes the device. Its error ends the run, and is shown to the user.
type Builder func(env *model.Env, config Config) (model.Device, error)

// Serve is the whole of a device program's main function. It returns when the machine ends.
func Serve(build Builder) {
	var err error
	switch version := os.Getenv(devlink.Variable); version {
	case devlink.Version:
		err = serve(build, os.NewFile(devlink.EventsFD, "events"), os.NewFile(devlink.RequestsFD, "requests"))
	case "":
		err = errors.New("this program is a device for voln-vp: name it in a board.toml, with `program = [...]`")
	default:
		err = fmt.Errorf("this program speaks version %s of the device protocol, and voln-vp version %s: "+
			"rebuild it with the module of the same release", devlink.Version, version)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A server runs one device.
type server struct {
	build   Builder
	machine remote
	system  *model.System
	env     *model.Env
	device  model.Device
}

func serve(build Builder, events io.Writer, requests io.Reader) error {
	s := &server{build: build, machine: remote{link: devlink.New[devlink.Event, devlink.Request](events, requests)}}
	s.system = model.NewSystem(&s.machine)
	for s.machine.err == nil {
		if request := s.machine.receive(); s.machine.err == nil {
			s.machine.send(s.answer(request))
		}
	}
	if errors.Is(s.machine.err, io.EOF) {
		return nil
	}
	return s.machine.err
}

func (s *server) answer(request devlink.Request) (done devlink.Event) {
	defer func() {
		if cause := recover(); cause != nil {
			done = devlink.Event{Kind: devlink.Failed, Reason: fmt.Sprint("panicked: ", cause), Stack: string(debug.Stack())}
		}
	}()
	if request.Op != devlink.Restore {
		s.system.Advance(request.Now)
	}
	if err := s.carryOut(request, &done); err != nil {
		rejected, ok := errors.AsType[*model.AccessError](err)
		if !ok {
			return devlink.Event{Kind: devlink.Failed, Reason: "failed: " + err.Error()}
		}
		done.Rejected = rejected
	}
	done.Deadline, done.Armed = s.system.Deadline()
	return done
}

func (s *server) carryOut(request devlink.Request, done *devlink.Event) (err error) {
	switch request.Op {
	case devlink.Build:
		s.env = s.system.NewEnv(request.Device.Name)
		if done.Executable, err = os.Executable(); err == nil {
			s.device, err = s.build(s.env, s.config(request.Device))
		}
	case devlink.Reset:
		s.env.Reset()
	case devlink.Read:
		done.Stable = s.device.Stable(request.Offset, request.Width)
		done.Value, err = s.device.Read(request.Offset, request.Width)
	case devlink.Write:
		err = s.device.Write(request.Offset, request.Width, request.Value)
	case devlink.Save:
		done.Data = s.system.Save()
	case devlink.Restore:
		err = s.system.Restore(request.Data)
	case devlink.Advance, devlink.Transferred:
	}
	return err
}

func (s *server) config(d *devlink.Device) Config {
	config := Config{Size: d.Size, Properties: d.Properties}
	for line := range d.Interrupts {
		config.Interrupts = append(config.Interrupts, func(high bool) {
			s.machine.send(devlink.Event{Kind: devlink.SetLine, Line: line, High: high})
		})
	}
	return config
}
