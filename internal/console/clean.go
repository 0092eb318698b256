package console

import "bytes"

const (
	escape = 0x1b
	bell   = 0x07
	// longestSequence keeps junk that looks like the start of a sequence from hiding real text.
	longestSequence = 256
)

type sequencePart uint8

const (
	outside sequencePart = iota
	afterEscape
	inIntermediate
	inControl // CSI
	inString  // OSC
)

// stripper removes ECMA-48 sequences from a stream. One that moves the cursor
// back becomes a CR, which tells the echo filter that a line is being redrawn.
type stripper struct {
	Part   sequencePart
	Length int
}

func (s *stripper) append(dst, src []byte) []byte {
	for len(src) > 0 {
		if s.Part == outside {
			text, rest, found := bytes.Cut(src, []byte{escape})
			if dst, src = append(dst, text...), rest; found {
				s.Part, s.Length = afterEscape, 0
			}
			continue
		}
		c := src[0]
		s.Length++
		if c == escape {
			s.Part, s.Length, src = afterEscape, 0, src[1:]
			continue
		}
		if c == '\n' || s.Length > longestSequence || s.Part != inString && (c < ' ' || c > '~') {
			s.Part = outside // It was no sequence; c is text.
			continue
		}
		if src = src[1:]; s.advance(c) {
			dst = append(dst, '\r')
		}
	}
	return dst
}

// advance takes one byte of a sequence, and reports whether it ends one that moves the cursor back.
func (s *stripper) advance(c byte) (movesBack bool) {
	switch {
	case s.Part == inString:
		if c == bell {
			s.Part = outside
		}
	case s.Part == inControl:
		if c >= '@' {
			s.Part = outside
			return bytes.IndexByte([]byte("ADFGHfu"), c) >= 0
		}
	case s.Part == afterEscape && c == '[':
		s.Part = inControl
	case s.Part == afterEscape && c == ']':
		s.Part = inString
	case c < '0':
		s.Part = inIntermediate
	default:
		movesBack = s.Part == afterEscape && c == '8'
		s.Part = outside
	}
	return movesBack
}

func appendWithoutCR(dst, src []byte) []byte {
	for {
		i := bytes.IndexByte(src, '\r')
		if i < 0 {
			return append(dst, src...)
		}
		dst, src = append(dst, src[:i]...), src[i+1:]
	}
}

// Clean returns raw console output as patterns see it: without ANSI codes and CRs.
// It keeps every line feed, so a line has the same number in both.
func Clean(raw []byte) []byte {
	var s stripper
	text := s.append(nil, raw)
	return appendWithoutCR(text[:0], text)
}
