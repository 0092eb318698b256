package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Isolation is not left to each test to ask for: under a Git hook's variables,
// one that forgot would commit to the developer's repository.
func init() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); changesVerdicts(name) {
			_ = os.Unsetenv(name) // Neither call fails on a name that is valid.
		}
	}
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	_ = os.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(Root(), "internal", "testenv", "gitconfig"))
}

// changesVerdicts reports whether a variable is a setting of voln-vp, or of a
// tool that it reads, rather than one that says what to test or where a tool is.
func changesVerdicts(name string) bool {
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	return hasPrefix("VOLN_VP_", "AXIOMOS_", "GIT_", "CARGO_TARGET_DIR", "MIRIFLAGS", "KANIFLAGS") &&
		!hasPrefix("VOLN_VP_RENODE", "VOLN_VP_SAMPLES", "VOLN_VP_SOAK", "VOLN_VP_RACE", "GIT_EXEC_PATH",
			"VOLN_VP_GROUP_", "VOLN_VP_DEVICE") // These two are set by a voln-vp that started this process.
}
