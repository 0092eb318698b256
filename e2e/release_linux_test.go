package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// releaseFromClone releases the last commit from a clone that has no remote, and returns that clone.
func releaseFromClone(t *testing.T, name, umask string, variables ...string) string {
	t.Helper()
	clone := filepath.Join(t.TempDir(), name)
	const script = `umask "$1"; git clone --quiet --no-tags "$2" "$3"; cd "$3"; git remote remove origin; shift 3; env "$@" make release`
	testenv.Run(t, ".", "sh", append([]string{"-ec", script, "sh", umask, "file://" + testenv.Root(), clone}, variables...)...)
	return clone
}

func TestSoakRelease(t *testing.T) {
	testenv.Soak(t)
	testenv.Tool(t, "dpkg-deb")
	clone, other := releaseFromClone(t, "one", "022"), releaseFromClone(t, "the other", "077", "TZ=Asia/Tokyo", "GOCACHE="+t.TempDir())
	dist := filepath.Join(clone, "dist")
	sums := testenv.Read(t, filepath.Join(dist, "SHA256SUMS"))
	if again := testenv.Read(t, filepath.Join(other, "dist", "SHA256SUMS")); sums != again || strings.Count(sums, "\n") != 6 {
		t.Errorf("two builds of six files gave:\n%s\n%s", sums, again)
	}
	testenv.Run(t, dist, "sha256sum", "--check", "SHA256SUMS")

	installed := t.TempDir()
	testenv.Run(t, dist, "sh", "-ec", `dpkg-deb -x ./*_"$2".deb "$1/deb"; tar -xf ./*_linux_"$2".tar.gz -C "$1" --strip-components 1; cd ..; GOBIN=$1/go go install ./cmd/voln-vp`,
		"sh", installed, runtime.GOARCH)
	for name, want := range map[string]string{
		"voln-vp.1": ".SS voln\\-vp test", "LICENSES.txt": "github.com/spf13/cobra", "completions/_voln-vp": "#compdef",
		"deb/usr/share/doc/voln-vp/copyright": "The Go Authors", "deb/usr/share/bash-completion/completions/voln-vp": "complete",
	} {
		if !strings.Contains(testenv.Read(t, filepath.Join(installed, name)), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}

	commit := strings.TrimSpace(testenv.Run(t, clone, "git", "rev-parse", "HEAD"))
	hello, controller := helloProject(t), signalsProject(t, "examples/controller", "examples/controller")
	testenv.Write(t, hello, "verification.toml", "version = 1\ngates.boots = { kind = \"scenarios\", incremental = true }\n")
	if err := os.RemoveAll(clone); err != nil { // Nothing may lean on the source.
		t.Fatal(err)
	}
	for _, name := range []string{"deb/usr/bin/voln-vp", "voln-vp", "go/voln-vp"} {
		program := filepath.Join(installed, name)
		if version := testenv.Run(t, ".", program, "--version"); !strings.Contains(version, "(commit "+commit+")") {
			t.Errorf("%s is %s", name, version)
		}
		testenv.Run(t, hello, program, "test")
		testenv.Run(t, hello, program, "verify")
		testenv.Run(t, controller, program, "test", "slope.scenario")
	}
}
