package gate

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/result"
)

func TestCargoBuild(t *testing.T) {
	for line, want := range map[string]*result.CargoBuild{
		"make cargo": nil,
		"cargo test": {Subcommand: "test", DefaultFeatures: true, Targets: []string{"from-env"}},
		"/bin/cargo +nightly -Z build-std build -r --workspace --exclude gui --exclude=sim --target=thumbv7em-none-eabihf --no-default-features -Fb,a --features c": {
			Subcommand: "build", Profile: "release", Workspace: true, Excluded: []string{"gui", "sim"},
			Targets: []string{"thumbv7em-none-eabihf"}, Features: []string{"a", "b", "c"},
		},
		"cargo miri test -p core --lib --test mixer --all-features --target x -- --exclude me": {
			Subcommand: "miri", Packages: []string{"core"}, TargetKinds: []string{"lib", "test=mixer"},
			AllFeatures: true, DefaultFeatures: true, Targets: []string{"x"},
		},
	} {
		got := cargoBuild(strings.Fields(line), func(string) string { return "from-env" })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}
