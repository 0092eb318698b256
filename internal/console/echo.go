package console

import (
	"bytes"
	"slices"
	"strings"
)

const (
	longestPrompt = 256
	// mostHeld bounds what is held back as a possible echo or redraw.
	mostHeld = 64 << 10
	// mostPending bounds the lines that await an echo from a guest that gives none.
	mostPending = 64
)

// echoFilter takes the guest's echo of typed lines out of a stream, leaving
// the line feeds. Text that may turn out to be an echo is held back meanwhile.
//
// Blanks are ignored in the comparison, since editors add them as they wrap.
type echoFilter struct {
	Pending []string // typed lines whose echo has not come, oldest first
	Echoed  string   // the line last echoed, which an editor may draw again
	Prompt  string   // what stood on the line when something was last typed after text

	Segment  []byte // passed on since the last line feed or cursor move
	Previous byte   // the last byte passed on; 0 straight after typing
	SameLine bool   // no line feed since Echoed
	Moved    bool   // the cursor went back, and nothing was printed since

	Line    string // the line being matched, and how much of it has come
	Matched int
	Held    []byte
	Editing bool // the cursor went back within this echo, so anything may be a redraw
	Aside   bool // a log message interrupted the echo, and passes up to its line feed
}

func isBlank(c byte) bool { return c <= ' ' || c == 0x7f }

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func withoutBlanks(text []byte) string {
	return string(slices.DeleteFunc(slices.Clone(text), isBlank))
}

// expect notes that line was typed after the unfinished line prompt.
func (f *echoFilter) expect(line, prompt []byte) {
	if len(f.Pending) == 0 && f.Matched == 0 {
		f.Previous = 0
		if p := withoutBlanks(prompt); p != "" && len(p) <= longestPrompt {
			f.Prompt = p
		}
	}
	if typed := withoutBlanks(Clean(line)); typed != "" {
		f.Pending = append(f.Pending[max(0, len(f.Pending)-mostPending):], typed)
	}
}

func (f *echoFilter) idle() bool { return len(f.Pending) == 0 && f.Echoed == "" }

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
	if len(f.Pending) > 0 || f.Matched > 0 || f.Moved || f.SameLine || strings.HasPrefix(f.Prompt, string(f.Segment)) {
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
	switch {
	case c == '\n':
		return f.endLine(dst)
	case f.Aside:
		return append(dst, c)
	case c == '\r' || c == '\b' && (len(f.Pending) > 0 || f.SameLine):
		f.Moved = true
		return dst
	case f.Moved:
		f.Moved, f.Segment = false, f.Segment[:0]
		redrawsPrompt := f.Previous == 0 && len(f.Pending) > 0 && f.Prompt != "" && c == f.Prompt[0]
		if f.Matched == 0 && redrawsPrompt {
			f.Line = f.Pending[0]
		}
		if f.Matched > 0 || redrawsPrompt {
			dst, f.Editing = f.drop(dst), true
		}
	}

	if f.Editing {
		if f.Matched < len(f.Line) && c == f.Line[f.Matched] {
			f.Matched++
		}
		return f.hold(dst, c)
	}
	if isBlank(c) && f.Matched > 0 {
		return f.hold(dst, c)
	}
	if !isBlank(c) && f.continues(c) {
		if f.Matched++; f.Matched == len(f.Line) {
			return f.finish(dst)
		}
		return f.hold(dst, c)
	}
	if f.Matched > 0 && (c == '[' || c == '<') { // How kernels start a log message.
		f.Aside = true
		return append(f.drop(dst), c)
	}
	if f.Matched > 0 {
		return f.take(f.release(dst), c)
	}
	return f.pass(dst, c)
}

// continues reports whether c is the next byte of an echo, and picks the line that it echoes.
func (f *echoFilter) continues(c byte) bool {
	if f.Matched > 0 && f.Line[f.Matched] == c {
		return true
	}
	if f.Matched > 0 || !isWordByte(f.Previous) || len(f.Segment) == 0 || string(f.Segment) == f.Prompt {
		for _, line := range f.Pending {
			if len(line) > f.Matched && line[f.Matched] == c && line[:f.Matched] == f.Line[:f.Matched] {
				f.Line = line
				return true
			}
		}
	}
	afterPrompt := f.Prompt != "" && string(f.Segment) == f.Prompt
	if f.Matched == 0 && f.Echoed != "" && f.Echoed[0] == c && (afterPrompt || f.SameLine && len(f.Segment) == 0) {
		f.Line = f.Echoed
		return true
	}
	return false
}

func (f *echoFilter) endLine(dst []byte) []byte {
	f.Moved = false
	switch {
	case f.Aside:
		f.Aside = false
		return append(dst, '\n')
	case f.Editing:
		drawn := strings.TrimPrefix(withoutBlanks(f.Held), f.Prompt)
		switch {
		case f.Matched == len(f.Line) && (strings.Contains(f.Line, drawn) || strings.HasSuffix(drawn, f.Line[max(0, len(f.Line)-8):])):
			dst = f.finish(dst)
		case strings.Contains(f.Line, drawn): // The editor wrapped.
			return append(f.drop(dst), '\n')
		default:
			dst = f.release(dst)
		}
	case f.Matched > 0:
		return f.hold(dst, '\n')
	}
	f.SameLine = false
	return f.pass(dst, '\n')
}

func (f *echoFilter) hold(dst []byte, c byte) []byte {
	if f.Held = append(f.Held, c); len(f.Held) > mostHeld+2*len(f.Line) {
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

// finish ends an echo. Lines typed before it, such as a password, will get none.
func (f *echoFilter) finish(dst []byte) []byte {
	f.Pending = f.Pending[slices.Index(f.Pending, f.Line)+1:]
	f.Echoed, f.SameLine, f.Previous = f.Line, true, 0
	// Marks the segment as neither empty nor the prompt, so that only a redraw repeats the line.
	f.Segment = append(f.Segment, 0)
	f.Matched, f.Editing = 0, false
	return f.drop(dst)
}
