package console

import (
	"bytes"
	"slices"
	"strings"
)

const (
	// mostHeld bounds what is held back as a possible echo or redraw.
	mostHeld = 64 << 10
	// beyondChance is how many bytes of a typed line other output does not repeat by accident.
	beyondChance = 8
)

// echoFilter takes the guest's echo of typed lines out of a stream, leaving
// the line feeds. Text that may turn out to be an echo is held back meanwhile.
type echoFilter struct {
	Typed typedLines

	Segment  []byte // passed on since the last line feed or cursor move, without blanks
	Previous byte   // the last byte passed on; 0 straight after typing
	SameLine bool   // no line feed since the last echo
	Moved    bool   // the cursor went back, and nothing was printed since

	Line          typedLine // the line being matched
	From, Matched int       // the part of it that has come
	Held          []byte
	InPlace       bool // it began straight after the typing, or where a line of input does
	BehindPrompt  bool
	Editing       bool // the cursor went back within this echo, so anything may be a redraw
	Aside         bool // a log message interrupted the echo, and passes up to its line feed
}

// expect notes that line was typed after the unfinished line prompt.
func (f *echoFilter) expect(line typedLine, prompt string) {
	if len(f.Typed.Pending) == 0 && f.Matched == 0 {
		f.Previous = 0
		if prompt != "" && len(prompt) <= longestPrompt && !f.SameLine {
			f.Typed.Prompt, f.Segment = prompt, []byte(prompt)
		}
	}
	if line.Text != "" {
		f.Typed.Pending = appendLine(f.Typed.Pending, line)
	}
}

func (f *echoFilter) idle() bool { return len(f.Typed.Pending) == 0 && !f.Typed.guestEchoes() }

func (f *echoFilter) append(dst, src []byte) []byte {
	for len(src) > 0 {
		if n := f.plainRun(src); n > 0 {
			dst, src = append(dst, src[:n]...), src[n:]
			f.Previous = dst[len(dst)-1]
			continue
		}
		dst, src = f.take(dst, src[0]), src[1:]
	}
	return dst
}

// plainRun returns how much of src cannot be an echo: where none is awaited,
// the rest of a line that did not start with the prompt.
func (f *echoFilter) plainRun(src []byte) int {
	awaited := len(f.Typed.Pending)+len(f.Typed.Ahead) > 0
	if awaited || f.Matched > 0 || f.Moved || f.SameLine || strings.HasPrefix(f.Typed.Prompt, string(f.Segment)) {
		return 0
	}
	end := bytes.IndexByte(src, '\n')
	if end < 0 {
		end = len(src)
	}
	if cr := bytes.IndexByte(src[:end], '\r'); cr >= 0 {
		return cr
	}
	return end
}

func (f *echoFilter) take(dst []byte, c byte) []byte {
	pending := f.Typed.Pending
	switch {
	case c == '\n':
		return f.endLine(dst)
	case f.Aside:
		return append(dst, c)
	case c == '\r' || c == '\b' && (len(pending) > 0 || f.SameLine):
		if f.Moved = true; f.isWhole() && !f.Editing {
			return f.finish(dst)
		}
		return dst
	case f.Moved:
		f.Moved, f.Segment = false, f.Segment[:0]
		redrawsPrompt := f.Previous == 0 && len(pending) > 0 && f.Typed.Prompt != "" && c == f.Typed.Prompt[0]
		if f.Matched == 0 && redrawsPrompt {
			f.Line, f.From, f.BehindPrompt = pending[0], 0, true
		}
		if f.Matched > 0 || redrawsPrompt {
			dst, f.Editing = f.drop(dst), true
		}
	}

	switch {
	case f.Editing:
		if f.Matched < len(f.Line.Text) && c == f.Line.Text[f.Matched] {
			f.Matched++
		}
		return f.hold(dst, c)
	case isBlank(c) && f.Matched > 0:
		return f.hold(dst, c)
	case !isBlank(c) && f.continues(c):
		// Elsewhere an echo ends the line, unlike a mention such as "option 1 chosen".
		if f.isWhole() && (f.InPlace || !f.Line.Entered) && slices.Contains(f.Typed.Pending, f.Line) {
			return f.finish(dst)
		}
		return f.hold(dst, c)
	case f.Matched > 0 && (c == '[' || c == '<'): // How kernels start a log message.
		f.Aside = true
		return append(f.drop(dst), c)
	case f.Matched > 0:
		return f.take(f.breakOff(dst), c)
	default:
		return f.pass(dst, c)
	}
}

func (f *echoFilter) isWhole() bool {
	return f.Matched > 0 && f.From == 0 && f.Matched == len(f.Line.Text)
}

// continues takes c if it is the next byte of an echo, and picks the line that it echoes.
func (f *echoFilter) continues(c byte) bool {
	if 0 < f.Matched && f.Matched < len(f.Line.Text) && f.Line.Text[f.Matched] == c {
		f.Matched++
		return true
	}
	atKnownPrompt := f.Typed.Prompt != "" && string(f.Segment) == f.Typed.Prompt
	if f.Matched == 0 {
		if isWordByte(f.Previous) && len(f.Segment) > 0 && !atKnownPrompt {
			return false
		}
		f.From, f.BehindPrompt = 0, f.endsInPrompt()
		f.InPlace = f.Previous == 0 || len(f.Segment) == 0 || f.BehindPrompt
	}
	drawn := f.Line.Text[f.From:f.Matched] + string([]byte{c})
	pick := func(anywhere bool, lines ...typedLine) bool {
		for _, line := range lines {
			if strings.HasPrefix(line.Text, drawn) || anywhere && strings.Contains(line.Text, drawn) {
				f.Line, f.From = line, strings.Index(line.Text, drawn)
				f.Matched = f.From + len(drawn)
				return true
			}
		}
		return false
	}
	return pick(false, f.Typed.Pending...) ||
		(f.BehindPrompt || atKnownPrompt) && pick(false, f.Typed.Ahead...) ||
		(atKnownPrompt || f.SameLine && len(f.Segment) == 0) && pick(false, f.Typed.Last) ||
		// A busy guest can lose the start of a line, as U-Boot does when it looks for Ctrl-C.
		f.BehindPrompt && f.Typed.guestEchoes() && pick(true, f.Typed.Pending...)
}

// endsInPrompt reports whether the line so far ends as the prompts of shells and monitors do.
func (f *echoFilter) endsInPrompt() bool {
	return len(f.Segment) > 0 && strings.IndexByte("#$%>", f.Segment[len(f.Segment)-1]) >= 0
}

func (f *echoFilter) endLine(dst []byte) []byte {
	f.Moved = false
	switch {
	case f.Aside:
		f.Aside = false
		return append(dst, '\n')
	case f.Editing:
		line, drawn := f.Line.Text, f.redrawn()
		switch {
		case f.Matched == len(line) && (strings.Contains(line, drawn) || strings.HasSuffix(drawn, line[max(0, len(line)-beyondChance):])):
			dst = f.finish(dst)
		case strings.Contains(line, drawn): // The editor wrapped.
			return append(f.drop(dst), '\n')
		default:
			dst = f.release(dst)
		}
	case f.isWhole():
		dst = f.finish(dst)
	case f.Matched > 0:
		return f.hold(dst, '\n')
	case f.Previous == 0 && !f.SameLine && len(f.Typed.Pending) > 0 && f.Typed.asksForPassword():
		f.Typed.Pending, f.Typed.Prompt = f.Typed.Pending[1:], "" // Only its line end is echoed.
	}
	f.SameLine = false
	return f.pass(dst, '\n')
}

func (f *echoFilter) redrawn() string {
	return strings.TrimPrefix(withoutBlanks(f.Held), f.Typed.Prompt)
}

// isConvincing reports whether so much of the line has come that it is part of an echo.
func (f *echoFilter) isConvincing() bool {
	n := f.Matched - f.From
	return n >= beyondChance || n >= beyondChance/2 && 2*n > len(f.Line.Text)
}

// breakOff settles what is held, when the output no longer follows the line.
func (f *echoFilter) breakOff(dst []byte) []byte {
	end := bytes.LastIndexByte(f.Held, '\n')
	switch {
	case !f.isConvincing() || end < 0 && !f.Typed.guestEchoes():
		return f.release(dst)
	case end >= 0 && len(f.Held)-end <= beyondChance: // The guest took only part of the line.
		next := slices.Clone(f.Held[end:])
		f.Held = f.Held[:end]
		return f.append(f.finish(dst), next)
	}
	// Other output cut in. The rest may follow it, or the whole line again behind a prompt.
	if rest := f.Line.Text[f.Matched:]; len(rest) >= beyondChance/2 {
		f.Typed.Pending = slices.Concat([]typedLine{{rest, f.Line.Entered}}, f.Typed.Pending[max(0, len(f.Typed.Pending)-mostPending):])
	}
	f.Matched = 0
	return f.drop(dst)
}

// end settles what is held when no more will come.
func (f *echoFilter) end(dst []byte) []byte {
	if f.Editing && strings.Contains(f.Line.Text, f.redrawn()) || !f.Editing && f.isConvincing() {
		return f.drop(dst)
	}
	return f.release(dst)
}

func (f *echoFilter) hold(dst []byte, c byte) []byte {
	if f.Held = append(f.Held, c); len(f.Held) > mostHeld+2*len(f.Line.Text) {
		return f.release(dst)
	}
	return dst
}

func (f *echoFilter) pass(dst []byte, c byte) []byte {
	if f.Previous = c; c == '\n' {
		f.Segment = f.Segment[:0]
	} else if !isBlank(c) && len(f.Segment) <= longestPrompt {
		f.Segment = append(f.Segment, c)
	}
	return append(dst, c)
}

// drop discards what is held as an echo, but for its line feeds.
func (f *echoFilter) drop(dst []byte) []byte {
	for range bytes.Count(f.Held, []byte{'\n'}) {
		dst = append(dst, '\n')
	}
	f.Held = f.Held[:0]
	return dst
}

// release passes on what was held, since it was no echo.
func (f *echoFilter) release(dst []byte) []byte {
	for _, c := range f.Held {
		if c == '\n' {
			f.SameLine = false
		}
		dst = f.pass(dst, c)
	}
	f.Held, f.Matched, f.Editing = f.Held[:0], 0, false
	return dst
}

// finish ends an echo.
func (f *echoFilter) finish(dst []byte) []byte {
	if f.endsInPrompt() {
		f.Typed.Prompt = string(f.Segment)
	}
	f.Typed.echoed(f.Line, f.BehindPrompt)
	// Marks the segment as neither empty nor the prompt, so that only a redraw repeats the line.
	f.Segment = append(f.Segment[:0], 0)
	f.Matched, f.Editing, f.SameLine, f.Previous = 0, false, true, 0
	return f.drop(dst)
}
