package tests

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

const miriPrefix = "-Zmiri-"

// soundFlag reports whether a flag leaves every check on and every behaviour
// explorable. The list is of those known to, so that a new one fails safe.
func soundFlag(flag string) bool {
	option, isMiri := strings.CutPrefix(flag, miriPrefix)
	name, value, _ := strings.Cut(option, "=")
	switch name {
	case "strict-provenance", "symbolic-alignment-check", "recursive-validation", "tree-borrows",
		"seed", "num-cpus", "backtrace", "env-forward", "env-set", "report-progress", "provenance-gc",
		"track-alloc-id", "track-alloc-accesses", "track-pointer-tag", "track-weak-memory-loads":
		return isMiri
	case "preemption-rate", "compare-exchange-weak-failure-rate", "address-reuse-rate", "address-reuse-cross-thread-rate":
		rate, err := strconv.ParseFloat(value, 64)
		return isMiri && err == nil && rate > 0
	case "isolation-error":
		return isMiri && value == "abort"
	}
	return false
}

// checkFlags refuses a weakening flag from any source, records the others, and
// returns the value for MIRIFLAGS.
func (g *Miri) checkFlags(ctx context.Context, s *gate.Session) (string, error) {
	env, err := s.Environ(ctx)
	if err != nil {
		return "", err
	}
	sources := map[string][]string{"flags": g.Flags, "MIRIFLAGS": strings.Fields(env["MIRIFLAGS"])}
	for name, value := range env {
		if strings.Contains(name, "RUST") && strings.HasSuffix(name, "FLAGS") {
			sources[name] = miriFlagsIn(value)
		}
	}
	for _, path := range cargoConfigs(s.Dir, env) {
		text, err := textfile.Read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		for line := range strings.Lines(string(text)) {
			setting, _, _ := strings.Cut(line, "#")
			sources[s.Relative(path)] = append(sources[s.Relative(path)], miriFlagsIn(setting)...)
		}
	}

	for _, source := range slices.Sorted(maps.Keys(sources)) {
		for _, flag := range sources[source] {
			if !soundFlag(flag) {
				return "", result.Errorf(result.NotVerified, "%s, from %s, weakens Miri or is not known to leave its checks on; remove it", flag, source)
			}
			s.Record.Notes = append(s.Record.Notes, result.Note{Topic: "Miri flag", Text: flag + ", from " + source})
		}
	}
	flags := strings.Join(slices.Concat(sources["MIRIFLAGS"], g.Flags), " ")
	if len(s.Wrapper) > 0 && len(g.Flags) > 0 && env["MIRIFLAGS"] != s.Getenv("MIRIFLAGS") {
		return "", result.Errorf(result.NotVerified, "the wrapper sets MIRIFLAGS, which would hide this gate's flags; set them in one place")
	}
	return flags, nil
}

// miriFlagsIn picks Miri's flags out of a variable or a line of TOML, where
// "-Z" may stand apart from its value.
func miriFlagsIn(text string) (flags []string) {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\x1f\"',[]{}", r) })
	for i, word := range words {
		if i > 0 && words[i-1] == "-Z" {
			word = "-Z" + word
		}
		if strings.HasPrefix(word, miriPrefix) {
			flags = append(flags, word)
		}
	}
	return flags
}

// cargoConfigs lists the places where Cargo looks for its configuration.
func cargoConfigs(dir string, env map[string]string) (paths []string) {
	homes := []string{cmp.Or(env["CARGO_HOME"], filepath.Join(env["HOME"], ".cargo"))}
	for _, parent := range gate.Ancestors(dir) {
		homes = append(homes, filepath.Join(parent, ".cargo"))
	}
	slices.Sort(homes)
	for _, home := range slices.Compact(homes) {
		paths = append(paths, filepath.Join(home, "config"), filepath.Join(home, "config.toml"))
	}
	return paths
}
