package rig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/model"
)

// A device is one entry of the board, and what was built for it.
type device struct {
	hardware.Device
	index int // in the board's list
	rig   *Rig
	env   *model.Env

	irqs  []model.Wire
	asked []string // the properties that its model looked up
	err   error    // the first problem with them

	built    any                                   // what other devices may be wired to
	decodes  func(*model.Env, uint64) model.Device // gives the device of a further window
	handOver func() error                          // what firmware does to it before the guest starts
}

// Check reports the first problem with a board's Go devices. It starts no program.
func Check(machine *hardware.Machine) error {
	_, err := build(Config{Machine: machine}, nil)
	return err
}

// build makes the devices, but starts no program and powers nothing on.
func build(config Config, host Host) (*Rig, error) {
	config.Patience = cmp.Or(config.Patience, defaultPatience)
	if host == nil {
		host = noHost{}
	}
	r := &Rig{config: config, host: host}
	r.system = model.NewSystem(&bus{Host: host, rig: r})
	for i, entry := range config.Machine.Devices {
		if !entry.InGo() {
			continue
		}
		d := &device{Device: entry, index: i, rig: r, env: r.system.NewEnv(entry.Name)}
		if err := r.add(d); err != nil {
			return nil, result.Errorf(result.Unresolved, "%w", err)
		}
	}
	return r, nil
}

func (r *Rig) add(d *device) error {
	own := r.addWindow(d.Name, d.Range)
	own.Lines = len(d.Interrupts.Numbers())
	own.levels = make([]bool, own.Lines)
	for line := range own.levels {
		d.env.Persist(&own.levels[line])
		d.irqs = append(d.irqs, func(high bool) {
			own.levels[line] = high
			r.host.SetLine(own, line, high)
		})
	}

	var err error
	if own.device, err = d.build(); err != nil {
		return err
	}
	if own.device == nil {
		own.device = model.NewMap(d.env)
	}
	for _, window := range d.Windows {
		if d.decodes == nil {
			return d.errorf("windows", "it decodes only its own range; remove window %s", window.Name)
		}
		r.addWindow(d.Name+"."+window.Name, window).device = d.decodes(d.env.Sub(window.Name), window.Address)
	}
	r.devices = append(r.devices, d)
	return nil
}

func (r *Rig) addWindow(name string, at hardware.Range) *Window {
	w := &Window{Index: len(r.windows), Name: name, Address: at.Address, Size: uint64(at.Size)}
	r.windows = append(r.windows, w)
	return w
}

func (d *device) build() (model.Device, error) {
	if len(d.Program) > 0 {
		return newProgram(d), nil
	}
	kinds := catalogue()
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == d.Model })
	if i < 0 {
		return nil, d.errorf("model", "unknown model %q%s", d.Model, textfile.Suggest(d.Model, Models()))
	}
	k := kinds[i]
	if len(d.irqs) > k.outputs {
		return nil, d.errorf("interrupts", "it lists %d interrupts, but model %s has %d", len(d.irqs), k.name, k.outputs)
	}
	d.irqs = append(d.irqs, make([]model.Wire, k.outputs-len(d.irqs))...)
	built := k.build(d)
	for _, name := range slices.Sorted(maps.Keys(d.Properties)) {
		if !slices.Contains(d.asked, name) {
			return nil, d.errorf("properties", "model %s has no property %q%s", k.name, name, textfile.Suggest(name, d.asked))
		}
	}
	return built, d.err
}

// errorf blames a key of the device's entry, by file and line.
func (d *device) errorf(key, format string, args ...any) error {
	source := d.rig.config.Machine.Source
	file := textfile.TOML{Name: source.File, Text: source.Text}
	return file.Errorf([]string{"machine", "device", strconv.Itoa(d.index), key}, "device %s: %w", d.Name, fmt.Errorf(format, args...))
}

func (d *device) problem(format string, args ...any) {
	d.err = cmp.Or(d.err, d.errorf("properties", format, args...))
}

// text returns a property, or "" if the board does not set it.
func (d *device) text(property string) string {
	d.asked = append(d.asked, property)
	return string(d.Properties[property])
}

// number returns a property that lies between zero and most.
func (d *device) number(property string, fallback, most uint64) uint64 {
	text := d.text(property)
	if text == "" {
		return fallback
	}
	n, err := hardware.Value(text).Uint()
	if err != nil || n > most {
		d.problem("property %s is %s; write a whole number up to %d", property, text, most)
		return fallback
	}
	return n
}

// peer returns what was built for the earlier device that a property names, if it is set.
func peer[T any](d *device, property, modelName string) (built T, ok bool) {
	name := d.text(property)
	if name == "" {
		return built, false
	}
	for _, other := range d.rig.devices {
		if built, ok = other.built.(T); ok && other.Name == name {
			return built, true
		}
	}
	d.problem("property %s is %q; name a %s that is listed before this device", property, name, modelName)
	return built, false
}
