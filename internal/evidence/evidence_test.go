package evidence

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

func TestIsSecret(t *testing.T) {
	for name, want := range map[string]bool{
		"GITHUB_TOKEN": true, "wifi_psk": true, "SIGNING_KEY": true, "DB_PASS": true, "MYSQL_PWD": true,
		"PWD": false, "PATH": false, "KEYBOARD": false, "SSH_AUTH_SOCK": false, "GIT_AUTHOR_NAME": false,
	} {
		if IsSecret(name) != want {
			t.Errorf("IsSecret(%q) is not %v", name, want)
		}
	}
}

func TestMasking(t *testing.T) {
	m := NewMasker([]string{"A_TOKEN=abcd", "B_TOKEN=abcdef", "USE_TOKEN=1", "HOME=/home/x", "PROXY=http://me:p%40ss1@host"})
	if got, want := m.String("abcdef abcd 1 /home/x p@ss1 p%40ss1 ab\ncd"), "*** *** 1 /home/x *** *** ab\ncd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := m.AcrossLines().String("x ab\r\ncd y"), "x ***\n y"; got != want {
		t.Errorf("across lines: got %q, want %q", got, want)
	}
	if got, want := m.AcrossLines().String(strings.Join(strings.Split("xabcdy", ""), "\x1b[14;9H\x1b[14;9H")), "***"; !strings.Contains(got, want) {
		t.Errorf("placed key by key: got %q", got)
	}
}

func TestMaskingIsTheSameForAnyWrites(t *testing.T) {
	m := NewMasker(nil, "abab", "aabbaa").AcrossLines()
	writes := rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("aaabbb\nx\x1b[")), 0, 7, -1))
	for seed := range 3000 {
		var got strings.Builder
		w, parts := m.Writer(&got), writes.Example(seed)
		for _, part := range parts {
			fmt.Fprint(w, part)
		}
		if w.Close(); got.String() != m.String(strings.Join(parts, "")) {
			t.Fatalf("%q became %q", parts, &got)
		}
	}
}

func TestPinKeepsHoles(t *testing.T) {
	content := "a" + strings.Repeat("\x00", 1<<20) + "b" + strings.Repeat("\x00", 1<<20)
	pinned, record, err := Pin(t.Context(), testenv.Write(t, t.TempDir(), "disk", content), t.TempDir())
	if err != nil || testenv.Read(t, pinned) != content || record.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(content))) {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestAFailedReplaceLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := testenv.Write(t, dir, "file", "old")
	err := Replace(path, func(w io.Writer) error {
		fmt.Fprint(w, "half")
		return errors.New("no room")
	})
	if files, _ := filepath.Glob(dir + "/*"); err == nil || testenv.Read(t, path) != "old" || len(files) != 1 {
		t.Errorf("got %v, and %v", err, files)
	}
}

func TestLogIsCut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := CreateLog(path, &Masker{})
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		fmt.Fprint(log, strings.Repeat("x", 1<<20))
	}
	if err, text := log.Close(), testenv.Read(t, path); err != nil || len(text) > maxLog+100 || !strings.HasSuffix(text, "16 MiB]\n") {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
}
