package console

import (
	"slices"
	"strings"
)

const (
	longestPrompt = 256
	// mostPending bounds the lines that await an echo from a guest that gives none.
	mostPending = 64
)

// typedLine is a line without its blanks, since editors add them as they wrap.
type typedLine struct {
	Text    string
	Entered bool // a line end was typed after it
}

// typedLines are the lines that may still come back, and the prompt that they come behind.
type typedLines struct {
	Pending []typedLine // their echo has not come; oldest first
	// Ahead were echoed with no prompt, as a terminal driver does for a busy
	// shell. Its line editor shows each again when it gets to it.
	Ahead  []typedLine
	Last   typedLine // the latest to be echoed, which an editor may draw again
	Prompt string
}

func (t *typedLines) guestEchoes() bool { return t.Last.Text != "" }

// echoed notes an echo. Lines typed before it will get none.
func (t *typedLines) echoed(line typedLine, behindPrompt bool) {
	t.Pending, t.Last = t.Pending[slices.Index(t.Pending, line)+1:], line
	switch i := slices.Index(t.Ahead, line); {
	case !behindPrompt:
		t.Ahead = appendLine(t.Ahead, line)
	case i >= 0:
		t.Ahead = t.Ahead[i+1:]
	default:
		t.Ahead = nil
	}
}

func (t *typedLines) asksForPassword() bool {
	prompt := strings.ToLower(t.Prompt)
	return strings.Contains(prompt, "password") || strings.Contains(prompt, "passphrase")
}

func appendLine(lines []typedLine, line typedLine) []typedLine {
	return append(lines[max(0, len(lines)-mostPending):], line)
}

func isBlank(c byte) bool { return c <= ' ' || c == 0x7f }

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func withoutBlanks(text []byte) string {
	return string(slices.DeleteFunc(slices.Clone(text), isBlank))
}
