package tool

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		output, pinned string
		want           bool
	}{
		{"rustc 1.95.0 (59807616e 2026-04-14)", "1.95.0", true},
		{"rustc 1.95.0 (59807616e 2026-04-14)", "rustc 1.95.0", true},
		{"rustc 1.95.0 (59807616e 2026-04-14)", "1.95.0 (59807616e 2026-04-14)", true},
		{"rustc 1.95.0 (59807616e 2026-04-14)", "2026-04-14", true},
		{"rustc 1.95.0 (59807616e 2026-04-14)", "1.95", false},
		{"rustc 1.95.0", "95.0", false},
		{"rustc 1.95.0", "1", false},
		{"rustc 1.95.0", "0", false},
		{"rustc 1.95.01", "1.95.0", false},
		{"rustc 11.95.0", "1.95.0", false},
		{"rustc 1.95.0.1", "1.95.0", false},
		{"rustc 1.95.0-nightly", "1.95.0", false},
		{"rustc 1.95.0+local", "1.95.0", false},
		{"rustc 1.95.0-nightly", "1.95.0-nightly", true},
		{"rustc 1x95y0", "1.95.0", false},
		{"rustc 1.96.0\nLLVM version: 1.95.0", "1.95.0", false},
		{"tool 2.0.0 (reads files of 1.95.0)", "1.95.0", false},
		{"go version go1.26.8 linux/amd64", "1.26.8", true},
		{"go version go1.26.8 linux/amd64", "go1.26.8", true},
		{"v22.1.0\r\n", "22.1.0", true},
		{"gcc (Debian 12.2.0-14) 12.2.0", "12.2.0", true},
		{"arm-none-eabi-gcc (15:12.2.rel1-1) 12.2.1 20221205", "12.2.1", true},
		{"This is tool, version 4.3.", "4.3", true},
		{"tool (4.3)", "4.3", true},
		{"build 42", "42", true},
		{"", "1.0", false},
		{"anything", "", true},
	} {
		if _, got := Match(c.output, c.pinned); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.output, c.pinned, got)
		}
	}
}

func TestVersionIsAPinThatMatches(t *testing.T) {
	for output, want := range map[string]string{
		"go version go1.26.8 linux/amd64":         "1.26.8",
		"cc (Debian 12.2.0-14+deb12u1) 12.2.0\nC": "12.2.0",
		"cargo 1.97.0-nightly (abc)":              "1.97.0-nightly",
		"GNU Make 4.3\nBuilt for x86_64":          "4.3",
	} {
		got := Version(output)
		if _, matches := Match(output, got); got != want || !matches {
			t.Errorf("Version(%q) = %q, matching: %v", output, got, matches)
		}
	}
}
