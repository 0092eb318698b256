package manifest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// The profiles that every manifest has.
const (
	All     = "all"
	Default = "default" // every gate, unless the manifest defines it
)

// Names returns every name that Select takes.
func (m *Manifest) Names() []string {
	return slices.Concat(m.Order, slices.Sorted(maps.Keys(m.Profiles)), []string{All})
}

func (m *Manifest) selectable(name string) bool {
	return name == All || name == Default || m.Gates[name] != nil || m.Profiles[name] != nil
}

// Select returns the gates that names stand for, with all that they need, in running order.
func (m *Manifest) Select(names []string) (result.Selection, error) {
	if len(names) == 0 {
		names = []string{All}
		if m.Profiles[Default] != nil {
			names = []string{Default}
		}
	}
	for _, name := range names {
		if !m.selectable(name) {
			return result.Selection{}, result.Errorf(result.BadInput, "%s has no gate or profile %q%s", FileName, name, textfile.Suggest(name, m.Names()))
		}
	}
	return result.Selection{Names: names, Gates: m.expand(names...)}, nil
}

// ExpandedProfiles returns the gates of every profile, the built-in ones too.
func (m *Manifest) ExpandedProfiles() map[string][]string {
	profiles := map[string][]string{All: m.Order, Default: m.Order}
	for name := range m.Profiles {
		profiles[name] = m.expand(name)
	}
	return profiles
}

// Needed returns the gates that one needs, directly or not, in running order.
func (m *Manifest) Needed(name string) []string { return m.expand(m.Gates[name].Keys().Needs...) }

func (m *Manifest) expand(names ...string) []string {
	seen := map[string]bool{}
	for pending := slices.Clone(names); len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		switch {
		case m.Gates[name] != nil:
			pending = append(pending, m.Gates[name].Keys().Needs...)
		case m.Profiles[name] != nil:
			pending = append(pending, m.Profiles[name]...)
		default:
			return slices.Clone(m.Order)
		}
	}
	return slices.DeleteFunc(slices.Clone(m.Order), func(name string) bool { return !seen[name] })
}

// Shard returns the part of gates that one shard runs. Gates that are tied by
// needs stay together, since one may read what another built.
func (m *Manifest) Shard(gates []string, index, count int) ([]string, error) {
	group := map[string]int{}
	for i, name := range gates {
		group[name] = i
		for _, needed := range m.Gates[name].Keys().Needs {
			from, to := max(group[name], group[needed]), min(group[name], group[needed])
			for member := range group {
				if group[member] == from {
					group[member] = to
				}
			}
		}
	}
	groups := slices.Compact(slices.Sorted(maps.Values(group)))
	if len(groups) < count {
		return nil, result.Errorf(result.BadInput, "--shard: gates that need each other stay together, so this selection fills at most %d of %d shards", len(groups), count)
	}
	return slices.DeleteFunc(slices.Clone(gates), func(name string) bool { return slices.Index(groups, group[name])%count != index-1 }), nil
}

// Users returns the gates that list a tool or run it. A tool with no user, such
// as a compiler that make calls, is taken to serve every gate. Of two tools with one
// command, one that is listed serves only where it is listed, and there replaces the other.
func (m *Manifest) Users(tool string) []string {
	pin := m.Tools[tool]
	isTwin := func(other string) bool { return other != tool && slices.Equal(m.Tools[other].Command, pin.Command) }
	var listing, scripted, all []string
	for _, name := range m.Order {
		g := m.Gates[name]
		switch {
		case slices.Contains(g.Keys().Tools, tool):
			listing, all = append(listing, name), append(all, name)
		case slices.ContainsFunc(g.Keys().Tools, isTwin):
		case slices.ContainsFunc(g.Programs(), pin.runsAs):
			all = append(all, name)
		case slices.ContainsFunc(g.Programs(), pin.runsWithin):
			scripted = append(scripted, name)
		}
	}
	if len(listing) > 0 && slices.ContainsFunc(slices.Collect(maps.Keys(m.Tools)), isTwin) {
		return listing
	}
	if len(all) == 0 {
		return nil // A mention in a script adds a user, but does not show that there is no other.
	}
	return append(all, scripted...)
}

// ToolNames returns the tools as the file lists them.
func (m *Manifest) ToolNames() []string { return inFileOrder(m, "tools", m.Tools) }

// runsWithin reports whether the tool is called further on in a command, as
// in the script of `sh -c`, or behind `env` or `timeout`.
func (t Tool) runsWithin(args []string) bool {
	words := strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|()`'\"", r) })
	if len(words) == 0 || !slices.Contains([]string{"sh", "bash", "dash", "env", "timeout", "nice", "time"}, filepath.Base(words[0])) {
		return false
	}
	for i := range words {
		if t.runsAs(words[i:]) {
			return true
		}
	}
	return false
}

// runsAs reports whether args start with the words by which the tool is
// called: "cargo kani" for `cargo kani --version`, and "go" for `go version`.
func (t Tool) runsAs(args []string) bool {
	if len(args) == 0 {
		return false
	}
	// Cargo runs rustc for whoever runs Cargo.
	if run, own := filepath.Base(args[0]), filepath.Base(t.Command[0]); run != own && (run != "cargo" || own != "rustc") {
		return false
	}
	// A shell that prints a version, or a script that runs under one, is not the tool.
	if slices.Contains(t.Command, "-c") {
		return false
	}
	words := t.Command[1:]
	if end := slices.IndexFunc(words, func(word string) bool { return word == "version" || strings.HasPrefix(word, "-") }); end >= 0 {
		words = words[:end]
	}
	return len(args) > len(words) && slices.Equal(args[1:1+len(words)], words)
}
