package board

import (
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

func FuzzManifestsLoadOrNameTheirFile(f *testing.F) {
	f.Add("name = 'a'\nbackends = ['qemu']\ndefault_backend = 'qemu'\n[[notes]]\nx = 1\n[[machine.qemu]]\narch = 'arm'\n")
	f.Add("name = 'a'\nverbs = ['test']\nboards = ['b']\n[notes]\nx = [[{ y = 1 }]]\n")
	f.Fuzz(func(t *testing.T, text string) {
		file := textfile.TOML{Name: "a.toml", Text: []byte(text)}
		_, boardErr := parseBoard(file, "a", "")
		_, backendErr := parseBackend(file, "a", "")
		for _, err := range []error{boardErr, backendErr} {
			if err != nil && !strings.HasPrefix(err.Error(), "a.toml:") {
				t.Errorf("the error names no file: %v", err)
			}
		}
	})
}
