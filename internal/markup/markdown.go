package markup

import "strings"

// Markdown is a document in GitHub's dialect. The zero value is empty.
type Markdown struct{ text strings.Builder }

// Code is a value that Markdown shows as code, where no site turns it into a link, a mention or an emoji.
type Code string

// longestValue keeps a line or a cell readable, and a document within what CI sites take.
const longestValue = 400

// Put writes markup, with the next value as one line of text in place of each {}.
// A slot must not start a line, where text could pass for a list or a heading.
func (m *Markdown) Put(format constant, values ...any) {
	inTable := strings.Contains(string(format), "|")
	fill(&m.text, format, values, func(value any) string {
		line := strings.Join(strings.Fields(Shorten(plain(value), longestValue)), " ")
		if _, isCode := value.(Code); !isCode || line == "" {
			return escapeMarkdown(line)
		}
		if inTable {
			line = strings.ReplaceAll(line, "|", `\|`)
		}
		if ticks := backticks(line, 1); len(ticks) > 1 {
			return ticks + " " + line + " " + ticks
		}
		return "`" + line + "`"
	})
}

// Block writes lines as preformatted text.
func (m *Markdown) Block(lines []string) {
	const mostLines = 64
	var text strings.Builder
	lines, left := First(strings.Split(strings.Join(lines, "\n"), "\n"), mostLines)
	for _, line := range lines {
		text.WriteString(Shorten(plain(line), longestValue) + "\n")
	}
	if left > 0 {
		text.WriteString("… and " + Count(left, "more line") + "\n")
	}
	fence := backticks(text.String(), 3)
	m.text.WriteString(fence + "text\n" + text.String() + fence + "\n\n")
}

func (m *Markdown) String() string { return m.text.String() }

// backticks returns a run of at least n that text does not hold.
func backticks(text string, n int) string {
	for strings.Contains(text, strings.Repeat("`", n)) {
		n++
	}
	return strings.Repeat("`", n)
}

func escapeMarkdown(line string) string {
	var escaped strings.Builder
	for i, r := range line {
		// A colon or a dot means something only within a word, as in a URL.
		joins := (r == ':' || r == '.') && i+1 < len(line) && line[i+1] != ' ' && (line[i+1] < '0' || line[i+1] > '9')
		if joins || strings.ContainsRune("\\`*_[]<>&|~#$@", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
