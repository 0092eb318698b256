package rig

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/trace"
	"github.com/voln-vp/voln-vp/model/rp1"
	"github.com/voln-vp/voln-vp/model/sensor"
)

const (
	pwmBlocks, pwmChannels = 2, 4
	pwmMeasures            = 3 // duty, period and frequency
)

// header is RP1's pins with what a scenario has connected to them. Its
// signals start with the pins, in order, and go on with the PWM channels.
type header struct {
	machine.Header
	rig       *Rig
	chip      *rp1.Peripherals
	terminals []terminal // by signal
}

// terminal reads and drives one signal.
type terminal struct {
	get func() trace.Value
	set func(trace.Value) error // nil for a measure
	why func() string           // explains a value that is not a number; nil where there is none
}

// Header returns what a board, so wired, offers a scenario, and whether it has
// any signals at all. It starts no program.
func Header(board *hardware.Machine, wiring machine.Wiring) (machine.Header, bool, error) {
	r, err := build(Config{Machine: board}, nil)
	if err != nil {
		return machine.Header{}, false, err
	}
	h, err := r.newHeader(wiring)
	if h == nil {
		return machine.Header{}, false, err
	}
	return h.Header, true, nil
}

// newHeader returns nil if the board has no RP1.
func (r *Rig) newHeader(wiring machine.Wiring) (*header, error) {
	chip, ok := r.RP1()
	if !ok {
		return nil, nil
	}
	h := &header{rig: r, chip: chip}
	for pin := range rp1.Pins {
		h.addPin(pin)
	}
	for n := range pwmBlocks * pwmChannels {
		h.addChannel(n/pwmChannels, n%pwmChannels)
	}
	for n := range rp1.UARTs {
		h.Ports = append(h.Ports, fmt.Sprint("uart", n))
	}
	h.addQuantities("adc", "adc", chip.ADC())
	for _, part := range wiring.Parts {
		if err := h.attach(part); err != nil {
			return nil, result.Errorf(result.BadInput, "%v: attach %s: %w", part.Origin, part.Name, err)
		}
	}
	for _, wire := range wiring.Wires {
		if err := h.wire(wire); err != nil {
			return nil, result.Errorf(result.BadInput, "%v: wire: %w", wire.Origin, err)
		}
	}
	return h, nil
}

func (h *header) add(s trace.Signal, t terminal) {
	h.Signals, h.terminals = append(h.Signals, s), append(h.terminals, t)
}

func isPin(signal int) bool { return signal < rp1.Pins }

func (h *header) addPin(pin int) {
	h.add(trace.Signal{Name: fmt.Sprint("gpio", pin), Kind: trace.Pin}, terminal{
		get: func() trace.Value {
			switch h.chip.Pad(pin).At(h.rig.Now()) {
			case rp1.Low:
				return trace.Number(0)
			case rp1.High:
				return trace.Number(1)
			case rp1.Floating:
				return trace.Value{State: trace.Floating}
			default:
				return trace.Value{State: trace.Unknown}
			}
		},
		why: func() string { return h.chip.ExplainPad(pin) },
		set: func(v trace.Value) error {
			switch v {
			case trace.Number(0):
				return h.chip.Drive(pin, rp1.Low)
			case trace.Number(1):
				return h.chip.Drive(pin, rp1.High)
			default:
				return h.chip.Drive(pin, rp1.Floating)
			}
		},
	})
}

// firstMeasure returns the first of a PWM channel's signals.
func firstMeasure(block, channel int) int {
	return rp1.Pins + (block*pwmChannels+channel)*pwmMeasures
}

func (h *header) addChannel(block, channel int) {
	add := func(name string, unit trace.Unit, limit float64, measure func(rp1.Wave) float64) {
		s := trace.Signal{Name: fmt.Sprintf("pwm%d.ch%d.%s", block, channel, name), Kind: trace.Measure, Unit: unit, Max: limit}
		why := func() string { return h.chip.ExplainPWM(block, channel) }
		h.add(s, terminal{why: why, get: func() trace.Value {
			// A channel that is switched off holds a level, which has a duty but no period.
			if wave, ok := h.chip.PWM(block, channel); ok && (wave.Period > 0 || unit == trace.Ratio) {
				return trace.Number(measure(wave))
			}
			return trace.Value{}
		}})
	}
	add("duty", trace.Ratio, 1, rp1.Wave.Duty)
	add("period", trace.Second, math.Inf(1), func(w rp1.Wave) float64 { return w.Period / 1e9 })
	add("frequency", trace.Hertz, math.Inf(1), rp1.Wave.Frequency)
}

func (h *header) addQuantities(name, kind string, source sensor.Source) {
	for _, q := range source.Quantities() {
		s := trace.Signal{Name: name + "." + q.Name, Kind: trace.Quantity, Unit: trace.Unit(q.Unit), Min: q.Min, Max: q.Max, Part: kind}
		h.add(s, terminal{
			get: func() trace.Value {
				n, _ := source.Get(q.Name) // The source has just listed it.
				return trace.Number(n)
			},
			set: func(v trace.Value) error { return source.Set(q.Name, v.Number) },
		})
	}
}

func (h *header) attach(p machine.Part) error {
	isTaken := func(s trace.Signal) bool { return s.Name == p.Name || strings.HasPrefix(s.Name, p.Name+".") }
	if slices.ContainsFunc(h.Signals, isTaken) || strings.HasPrefix(p.Name, "uart") {
		return fmt.Errorf("the name %q is taken; choose another", p.Name)
	}
	part, err := sensor.New(p.Kind, h.rig.NewEnv("part "+p.Name))
	if err != nil {
		return fmt.Errorf("unknown part %q%s", p.Kind, textfile.Suggest(p.Kind, sensor.Kinds()))
	}
	if err := h.chip.Attach(part, p.Bus, p.Address); err != nil {
		return err
	}
	h.addQuantities(p.Name, part.Kind(), part)
	faults := []string{sensor.NoFault: sensor.NoFault.String(), sensor.Nack: sensor.Nack.String(), sensor.Absent: sensor.Absent.String()}
	h.add(trace.Signal{Name: p.Name + ".fault", Kind: trace.Choice, Choices: faults, Part: part.Kind()}, terminal{
		get: func() trace.Value { return trace.Number(float64(part.Fault())) },
		set: func(v trace.Value) error {
			part.SetFault(sensor.Fault(v.Number))
			return nil
		},
	})
	return nil
}

func (h *header) wire(w machine.Wire) error {
	var pins [2]int
	for i, name := range []string{w.From, w.To} {
		var err error
		if pins[i], err = h.Signals[:rp1.Pins].Find(name); err != nil {
			return fmt.Errorf("%q is not a pin; the pins are gpio0 to gpio%d", name, rp1.Pins-1)
		}
	}
	return h.chip.Wire(pins[0], pins[1])
}
