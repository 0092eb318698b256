package coverage

import (
	"os"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// source is the lines of a source file, or nil if it cannot be read here.
type source []string

func (t Tree) source(name string) source {
	path := t.Locate(name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ToValidUTF8(string(text), "\uFFFD"), "\n"), "\n")
}

// line is empty for a number that the file lacks.
func (s source) line(number uint32) string {
	if number < 1 || int(number) > len(s) {
		return ""
	}
	return s[number-1]
}

// excerpt returns a line in a form that fits in a message.
func (s source) excerpt(number uint32) string {
	const longest = 120
	text := strings.TrimSpace(s.line(number))
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return textfile.OneLine(text)
}
