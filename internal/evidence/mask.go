package evidence

import (
	"bytes"
	"io"
	"net/url"
	"slices"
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
			m.secrets = append(m.secrets, []byte(value))
		}
	}
	slices.SortFunc(m.secrets, func(a, b []byte) int { return len(b) - len(a) })
	return m
}

// String returns text with its secrets hidden.
func (m *Masker) String(text string) string { return string(m.mask([]byte(text))) }

// Strings returns a copy of texts with their secrets hidden.
func (m *Masker) Strings(texts []string) []string {
	masked := slices.Clone(texts)
	for i, text := range masked {
		masked[i] = m.String(text)
	}
	return masked
}

func (m *Masker) mask(text []byte) []byte {
	for _, secret := range m.secrets {
		if bytes.Contains(text, secret) {
			text = bytes.ReplaceAll(text, secret, []byte(Masked))
		}
	}
	return text
}

// Writer hides secrets on the way to w, also those split across writes.
// Close writes out what was held back; it does not close w.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &maskWriter{masker: m, w: w} }

type maskWriter struct {
	masker *Masker
	w      io.Writer
	held   []byte
}

func (mw *maskWriter) Write(p []byte) (int, error) {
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

func (mw *maskWriter) Close() error {
	_, err := mw.w.Write(mw.masker.mask(mw.held))
	mw.held = nil
	return err
}

// safeEnd returns how much of text can be masked now: a secret that later text
// may complete, and any whole one that overlaps it, must wait.
func (m *Masker) safeEnd(text []byte) int {
	cut := len(text)
	for moved := true; moved; {
		moved = false
		for _, secret := range m.secrets {
			for start := max(0, cut-len(secret)+1); start < cut; start++ {
				if n := min(len(secret), len(text)-start); text[start] == secret[0] && bytes.Equal(text[start:start+n], secret[:n]) {
					cut, moved = start, true
				}
			}
		}
	}
	return cut
}
