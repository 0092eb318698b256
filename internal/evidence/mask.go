package evidence

import (
	"bytes"
	"encoding/json"
	"html"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Masked is what stands in evidence where a secret stood.
const Masked = "***"

// shortestSecret keeps switches such as USE_TOKEN=1 from masking ordinary text.
const shortestSecret = 4

// IsSecret reports whether a variable is named like a secret.
func IsSecret(name string) bool {
	name = strings.ToUpper(name)
	for _, part := range []string{"SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' })
	if name == "PWD" || slices.Contains(words, "SOCK") || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"KEY", "PASS", "PWD", "PSK", "PAT", "AUTH", "JWT", "COOKIE"}, word)
	})
}

// Masker hides secrets in text. The zero value hides none.
type Masker struct {
	secrets [][]byte // longest first
	// longestGap is how many bytes of line ends, blanks and ANSI codes may stand between two of a secret's.
	longestGap int
}

// NewMasker hides the values of environ's variables that are named like
// secrets, the passwords of URLs in any variable, and the further values given.
func NewMasker(environ []string, further ...string) *Masker {
	values := slices.Clone(further)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if IsSecret(name) && value != "true" && value != "false" {
			// Line by line, since consoles and loggers change line ends.
			values = append(values, strings.Split(value, "\n")...)
		} else if u, err := url.Parse(value); err == nil {
			password, _ := u.User.Password()
			_, escaped, _ := strings.Cut(u.User.String(), ":")
			values = append(values, password, escaped)
		}
	}
	m := &Masker{}
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortestSecret {
			for _, spelling := range spellings(value) {
				m.secrets = append(m.secrets, []byte(spelling))
			}
		}
	}
	slices.SortFunc(m.secrets, func(a, b []byte) int { return len(b) - len(a) })
	return m
}

// spellings returns a value as it is, and as test runners and our own messages
// write it: escaped for JSON, for XML and for Go's quotes.
func spellings(value string) []string {
	inJSON, _ := json.Marshal(value) // A string always encodes.
	quoted := strconv.Quote(value)
	inText := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(value)
	inAttribute := strings.ReplaceAll(inText, `"`, "&quot;")
	all := []string{
		value, string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1],
		inText, inAttribute, strings.ReplaceAll(inAttribute, "'", "&apos;"), html.EscapeString(value),
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// String returns text with its secrets hidden.
func (m *Masker) String(text string) string { return string(m.mask([]byte(text))) }

// Empty reports whether there is no secret to hide.
func (m *Masker) Empty() bool { return len(m.secrets) == 0 }

// CutEnd hides the start of a secret at the end of a text that was cut short.
func (m *Masker) CutEnd(text string) string {
	if end := m.safeEnd([]byte(text)); len(text)-end >= shortestSecret {
		return text[:end] + Masked
	}
	return text
}

// Strings returns a copy of texts with their secrets hidden.
func (m *Masker) Strings(texts []string) []string {
	masked := slices.Clone(texts)
	for i, text := range masked {
		masked[i] = m.String(text)
	}
	return masked
}

// AcrossLines returns a masker that also finds a secret that a line editor has
// wrapped, or has placed key by key as UEFI's does.
func (m *Masker) AcrossLines() *Masker { return &Masker{secrets: m.secrets, longestGap: 64} }

func (m *Masker) mask(text []byte) []byte {
	for _, secret := range m.secrets {
		anchor := secret
		if m.longestGap > 0 {
			anchor = secret[:1]
		}
		var masked []byte
		for from := 0; ; {
			i := bytes.Index(text[from:], anchor)
			if i < 0 {
				break
			}
			from += i
			n, whole := m.match(text[from:], secret)
			if !whole {
				from++
				continue
			}
			masked = append(append(masked, text[:from]...), Masked...)
			masked = append(masked, bytes.Repeat([]byte{'\n'}, bytes.Count(text[from:from+n], []byte{'\n'}))...)
			text, from = text[from+n:], 0
		}
		if masked != nil {
			text = append(masked, text...)
		}
	}
	return text
}

// match returns how much of text's start agrees with secret, and whether that is all of the secret.
func (m *Masker) match(text, secret []byte) (n int, whole bool) {
	const escape = 0x1b
	for gap, inCode := 0, false; n < len(text) && len(secret) > 0; n++ {
		switch c := text[n]; {
		case c == secret[0] && !inCode:
			secret, gap = secret[1:], 0
		case n > 0 && gap < m.longestGap && (inCode || c == escape || c == '\r' || c == '\n' || c == ' ' || c == '\b'):
			gap, inCode = gap+1, c == escape || inCode && (c == '[' || c < '@')
		default:
			return n, false
		}
	}
	return n, len(secret) == 0
}

// MaskWriter hides secrets on the way to a writer, also those split across writes.
type MaskWriter struct {
	masker *Masker
	w      io.Writer
	held   []byte
}

// Writer returns a MaskWriter for w.
func (m *Masker) Writer(w io.Writer) *MaskWriter { return &MaskWriter{masker: m, w: w} }

func (mw *MaskWriter) Write(p []byte) (int, error) {
	text := p
	if len(mw.held) > 0 {
		mw.held = append(mw.held, p...)
		text = mw.held
	}
	cut := mw.masker.safeEnd(text)
	if _, err := mw.w.Write(mw.masker.mask(text[:cut])); err != nil {
		return 0, err
	}
	mw.held = append(mw.held[:0], text[cut:]...)
	return len(p), nil
}

// Held returns what is held back as the possible start of a secret.
func (mw *MaskWriter) Held() []byte { return mw.held }

// Close writes out what is held back. It does not close the writer below.
func (mw *MaskWriter) Close() error {
	held := mw.held
	if mw.held = nil; len(held) == 0 {
		return nil
	}
	_, err := mw.w.Write(mw.masker.mask(held))
	return err
}

// safeEnd returns how much of text can be masked now: a secret that later text
// may complete, and any whole one that overlaps it, must wait.
func (m *Masker) safeEnd(text []byte) int {
	cut := len(text)
	for moved := true; moved; {
		moved = false
		for _, secret := range m.secrets {
			for start := max(0, cut-len(secret)*(1+m.longestGap)); start < cut; start++ {
				if n, whole := m.match(text[start:], secret); whole && start+n > cut || !whole && start+n == len(text) {
					cut, moved = start, true
				}
			}
		}
	}
	return cut
}
