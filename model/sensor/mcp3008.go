package sensor

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

const (
	mcpChannels  = 8
	mcpReference = mcpChannels // the index of vref among the quantities
	mcpBits      = 10
	mcpSingle    = 1 << 3 // in the request: single-ended rather than differential

	// Clocks of a conversion, counted from the start bit.
	mcpRequestEnd = 4 // the mode bit and three channel bits come before
	mcpSample     = 5
	mcpNull       = 6
	mcpLastBit    = mcpNull + mcpBits
)

// mcp3008 is Microchip's eight-channel, 10-bit converter. It has no registers, and drivers
// frame its bits in different ways, so it is modelled clock by clock.
type mcp3008 struct {
	*chip
	transfer mcpTransfer
}

type mcpTransfer struct {
	started bool
	clock   int
	request int
	result  int
}

func newMCP3008(env *model.Env, kind string) Part {
	var quantities []Quantity
	for i := range mcpChannels {
		quantities = append(quantities, Quantity{Name: fmt.Sprint("ch", i), Unit: "V", Max: 5.5})
	}
	quantities = append(quantities, Quantity{Name: "vref", Unit: "V", Min: 0.25, Max: 5.5, Initial: 3.3})
	m := &mcp3008{chip: newChip(env, kind, quantities...)}
	env.Persist(&m.transfer)
	return m
}

func (m *mcp3008) Takes(mode int) bool { return risingEdge(mode) }

func (m *mcp3008) Select() { m.transfer = mcpTransfer{} }

func (m *mcp3008) Shift(in bool) (out, driven bool) {
	t := &m.transfer
	if !t.started {
		t.started = in
		return false, false
	}
	t.clock++
	switch {
	case t.clock <= mcpRequestEnd:
		t.request = t.request<<1 | int(model.Flag(in, 1))
		return false, false
	case t.clock == mcpSample:
		t.result = m.convert(t.request)
		return false, false
	default:
		// After the null bit, the result goes out from the top down, then from the bottom up.
		bit := max(mcpLastBit-t.clock, t.clock-mcpLastBit)
		return t.result>>bit&1 != 0, true
	}
}

func (m *mcp3008) convert(request int) int {
	channel := request % mcpChannels
	volts := m.Value(channel)
	if request&mcpSingle == 0 {
		volts -= m.Value(channel ^ 1)
	}
	return min(max(int(volts/m.Value(mcpReference)*(1<<mcpBits)), 0), 1<<mcpBits-1)
}
