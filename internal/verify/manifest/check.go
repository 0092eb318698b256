package manifest

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// mostEntries limits the gates, tools and areas of a manifest, each.
const mostEntries = 2000

// checkNames makes sure that names can serve as file names on any host, and as arguments.
func (m *Manifest) checkNames(table string, names []string) error {
	const alphanumeric, longest = "abcdefghijklmnopqrstuvwxyz0123456789", 100
	if len(names) > mostEntries {
		return m.Errorf(key(table), "more than the limit of %d %s", mostEntries, table)
	}
	seen := map[string]string{}
	for _, name := range names {
		lower := strings.ToLower(name)
		if name == "" || len(name) > longest || !strings.Contains(alphanumeric, lower[:1]) || strings.Trim(lower, alphanumeric+"_-.") != "" {
			return m.Errorf(key(table, name), "the name %q must start with a letter or digit, and hold only those and _ - .", name)
		}
		if other, taken := seen[lower]; taken {
			return m.Errorf(key(table, name), "the names %q and %q differ only in letter case", other, name)
		}
		seen[lower] = name
	}
	return nil
}

// below gives a gate.KeyError the line of its key in a table.
func (m *Manifest) below(table []string, err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*gate.KeyError](err); ok {
		return m.Errorf(slices.Concat(table, fault.Key), "%s.%w", strings.Join(table, "."), fault)
	}
	return m.Errorf(table, "%s: %w", strings.Join(table, "."), err)
}

func checkSetting(setting gate.Setting) error {
	for _, name := range slices.Sorted(maps.Keys(setting.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return gate.Invalid("env", "has %q, which cannot be the name of a variable", name)
		}
	}
	if setting.Wrapper != nil && len(*setting.Wrapper) > 0 {
		return gate.ValidateCommand("wrapper", *setting.Wrapper)
	}
	return nil
}

func checkPatterns(key string, patterns []string) error {
	for _, pattern := range patterns {
		if pattern == "" || strings.HasPrefix(pattern, "!") || !doublestar.ValidatePattern(pattern) {
			return gate.Invalid(key, `has %q, which is not a pattern such as "build/*.elf"`, pattern)
		}
	}
	return nil
}

func (m *Manifest) checkRun() error {
	if m.Version != version {
		return m.Errorf(nil, "the file must start with `version = %d`", version)
	}
	err := checkSetting(m.Run.Setting)
	for _, command := range m.Run.Setup {
		err = cmp.Or(err, gate.ValidateCommand("setup", command))
	}
	switch {
	case m.Run.Parallel < 0:
		err = gate.Invalid("parallel", "must be at least 1")
	case m.Run.Jobs < 0:
		err = gate.Invalid("jobs", "must be at least 1")
	}
	return cmp.Or(
		m.below(key("run"), err),
		m.below(key("source"), checkPatterns("ignore", m.Source.Ignore)),
		m.below(key("inventory"), checkPatterns("directories", m.Inventory.Directories)),
	)
}

func (m *Manifest) checkTools() error {
	names := m.ToolNames()
	err := m.checkNames("tools", names)
	for _, name := range names {
		tool := m.Tools[name]
		err = cmp.Or(err, m.below(key("tools", name), cmp.Or(gate.ValidateCommand("command", tool.Command), checkSetting(tool.Setting))))
	}
	return err
}

func (m *Manifest) checkGates() error {
	if len(m.Gates) == 0 {
		return m.Errorf(key("gates"), "there is no gate, so nothing would be checked; add a table such as [gates.test]")
	}
	project := gate.Project{Gates: m.Order, Areas: m.AreaNames()}
	tools := slices.Sorted(maps.Keys(m.Tools))
	for _, name := range m.Order {
		if name == All || name == Default {
			return m.Errorf(key("gates", name), "%q is the name of a profile; give the gate another", name)
		}
		keys := m.Gates[name].Keys()
		err := cmp.Or(
			checkSetting(keys.Setting),
			checkPatterns("artifacts", keys.Artifacts),
			checkKnown("needs", "gate", keys.Needs, m.Order),
			checkKnown("tools", "tool", keys.Tools, tools),
			m.Gates[name].Validate(project),
		)
		if err != nil {
			return m.below(key("gates", name), err)
		}
	}
	return nil
}

func checkKnown(key, what string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return gate.Invalid(key, "names the unknown %s %q%s", what, name, textfile.Suggest(name, known))
		}
	}
	return nil
}

// order moves each gate behind those that it needs.
func (m *Manifest) order() error {
	listed := m.Order
	m.Order = nil
	placed := map[string]bool{}
	var place func(name string, path []string) error
	place = func(name string, path []string) error {
		if placed[name] {
			return nil
		}
		if at := slices.Index(path, name); at >= 0 {
			return m.Errorf(key("gates", name, "needs"), "gates need each other in a cycle: %s -> %s", strings.Join(path[at:], " -> "), name)
		}
		for _, needed := range m.Gates[name].Keys().Needs {
			if err := place(needed, append(path, name)); err != nil {
				return err
			}
		}
		placed[name], m.Order = true, append(m.Order, name)
		return nil
	}
	for _, name := range listed {
		if err := place(name, nil); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manifest) checkProfiles() error {
	names := inFileOrder(m, "profiles", m.Profiles)
	if err := m.checkNames("profiles", names); err != nil {
		return err
	}
	for _, name := range names {
		at := key("profiles", name)
		switch {
		case name == All:
			return m.Errorf(at, "the profile %q is built in and is every gate", All)
		case m.Gates[name] != nil:
			return m.Errorf(at, "%q is both a profile and a gate; rename one", name)
		case len(m.Profiles[name]) == 0:
			return m.Errorf(at, "the profile %s is empty, so it would check nothing", name)
		}
		for _, member := range m.Profiles[name] {
			if !m.selectable(member) {
				return m.Errorf(at, "the profile %s names the unknown gate %q%s", name, member, textfile.Suggest(member, m.Names()))
			}
		}
	}
	for _, name := range names {
		if len(m.expand(name)) == 0 {
			return m.Errorf(key("profiles", name), "the profile %s leads to no gate, so it would check nothing", name)
		}
	}
	return nil
}

func (m *Manifest) checkAreas() error {
	names := m.AreaNames()
	if len(names) > mostEntries {
		return m.Errorf(key("areas"), "more than the limit of %d areas", mostEntries)
	}
	ids := map[string]bool{}
	for _, name := range names {
		area := m.Areas[name]
		if err := m.below(key("areas", name), checkPatterns("packages", area.Packages)); err != nil {
			return err
		}
		for i, claim := range area.Claims {
			if err := m.below(key("areas", name, "claims", strconv.Itoa(i)), m.checkClaim(claim, ids)); err != nil {
				return err
			}
			ids[claim.ID] = true
		}
	}
	return nil
}

func (m *Manifest) checkClaim(claim Claim, ids map[string]bool) error {
	switch {
	case strings.TrimSpace(claim.ID) == "":
		return gate.Invalid("id", "must name the claim")
	case ids[claim.ID]:
		return gate.Invalid("id", "%q is already that of another claim", claim.ID)
	case strings.TrimSpace(claim.Text) == "":
		return gate.Invalid("text", "must say what is claimed")
	case len(claim.Evidence) == 0:
		return gate.Invalid("evidence", "of claim %s must list a GATE or GATE:CASE; list what has none under gaps", claim.ID)
	}
	for _, evidence := range claim.Evidence {
		name, testCase, hasCase := strings.Cut(evidence, ":")
		if m.Gates[name] == nil {
			return gate.Invalid("evidence", "of claim %s names the unknown gate %q%s", claim.ID, name, textfile.Suggest(name, m.Order))
		}
		if hasCase && testCase == "" {
			return gate.Invalid("evidence", "of claim %s has no case after %q", claim.ID, evidence)
		}
	}
	return nil
}
