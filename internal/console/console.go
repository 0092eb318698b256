// Package console turns a guest's raw output into one cleaned text, and finds
// patterns and faults in it as it grows. It is pure: bytes in, values out.
package console

import (
	"bytes"
	"strings"
)

// lineContext is how much of a line is kept before the text that is still needed.
const lineContext = 512

// Console is the cleaned text of a guest's output, without its echo of typed
// lines. The zero value is ready, and its exported fields are its whole state.
type Console struct {
	Window   []byte // the text from Base on
	Base     Offset
	BaseLine int // line feeds before Base
	Stripper stripper
	Echo     echoFilter

	stripped, unechoed []byte
}

// Add appends raw output, which may end anywhere, even within a letter or a sequence.
func (c *Console) Add(raw []byte) {
	c.stripped = c.Stripper.append(c.stripped[:0], raw)
	text := c.stripped
	if !c.Echo.idle() {
		c.unechoed = c.Echo.append(c.unechoed[:0], text)
		text = c.unechoed
	}
	c.Window = appendWithoutCR(c.Window, text)
}

// Typed notes what was typed, so that its echo stays out of the text.
func (c *Console) Typed(keys string) {
	prompt := withoutBlanks(c.From(c.LineStart(c.End())))
	for line := range strings.Lines(strings.ReplaceAll(keys, "\r", "\n")) {
		c.Echo.expect(typedLine{withoutBlanks(Clean([]byte(line))), strings.HasSuffix(line, "\n")}, prompt)
	}
}

// HasEcho reports whether any output was taken for an echo, or is held as the start of one.
func (c *Console) HasEcho() bool { return c.Echo.Typed.guestEchoes() || c.Echo.Matched > 0 }

// Flush adds what was held back and was no echo after all. Lines that are still
// to be echoed stay so, since typed input can outlast a reset.
func (c *Console) Flush() {
	c.Window = c.Echo.end(c.Window)
	c.Echo = echoFilter{Typed: c.Echo.Typed}
}

// End returns the offset after the last byte.
func (c *Console) End() Offset { return c.Base + Offset(len(c.Window)) }

// From returns the text from an offset that has not been discarded.
func (c *Console) From(at Offset) []byte { return c.Window[at-c.Base:] }

// Between returns a copy of part of the text.
func (c *Console) Between(start, end Offset) string { return string(c.From(start)[:end-start]) }

// before returns as much of the rune before at as anchors need, or -1 at the very start.
func (c *Console) before(at Offset) rune {
	if at == c.Base {
		return -1
	}
	return rune(c.Window[at-c.Base-1])
}

// LineStart returns the start of the line that holds at, or of as much of it as is kept.
func (c *Console) LineStart(at Offset) Offset {
	from := max(c.Base, at-lineContext)
	return from + Offset(bytes.LastIndexByte(c.Window[from-c.Base:at-c.Base], '\n')+1)
}

// LineNumber returns the number, from 1, of the line that holds at.
func (c *Console) LineNumber(at Offset) int {
	return c.BaseLine + bytes.Count(c.Window[:at-c.Base], []byte{'\n'}) + 1
}

// Lines returns up to n lines, from the one that holds at, cut to a length that suits a message.
func (c *Console) Lines(at Offset, n int) []string {
	text := c.From(c.LineStart(at))
	var lines []string
	for line := range bytes.Lines(text[:min(len(text), 2*lineContext)]) {
		if len(lines) == n {
			break
		}
		lines = append(lines, Printable(bytes.TrimSpace(line)))
	}
	return lines
}

// Discard lets go of the text before at.
func (c *Console) Discard(at Offset) {
	// Waiting until half can go keeps the cost of moving the rest linear.
	n := int(at-c.Base) - lineContext
	if n < max(len(c.Window)/2, 4<<10) {
		return
	}
	c.BaseLine += bytes.Count(c.Window[:n], []byte{'\n'})
	c.Base += Offset(n)
	c.Window = c.Window[:copy(c.Window, c.Window[n:])]
}

// Printable returns a line of cleaned text that is safe to show on a terminal.
func Printable(line []byte) string {
	return string(bytes.Map(func(r rune) rune {
		if r < ' ' && r != '\t' || 0x7f <= r && r < 0xa0 {
			return -1
		}
		return r
	}, line))
}
