package evidence

import (
	"bytes"
	"slices"
)

// Finds reports whether text holds a secret.
func (m *Masker) Finds(text []byte) bool {
	return slices.ContainsFunc(m.secrets, func(secret []byte) bool { return bytes.Contains(text, secret) })
}

// Detector is a writer that notices secrets, also those split across writes.
type Detector struct {
	masker *Masker
	end    []byte // of the text so far, as long as the longest secret
	found  bool
}

// Detector returns a Detector that has seen nothing.
func (m *Masker) Detector() *Detector { return &Detector{masker: m} }

func (d *Detector) Write(p []byte) (int, error) {
	if d.found || len(d.masker.secrets) == 0 {
		return len(p), nil
	}
	longest := len(d.masker.secrets[0])
	d.end = append(d.end, p[:min(len(p), longest)]...)
	d.found = d.masker.Finds(d.end) || d.masker.Finds(p)
	if len(p) > longest {
		d.end = append(d.end[:0], p[len(p)-longest:]...)
	} else {
		d.end = d.end[max(0, len(d.end)-longest):]
	}
	return len(p), nil
}

// Found reports whether a secret was written.
func (d *Detector) Found() bool { return d.found }
