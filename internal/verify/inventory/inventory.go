// Package inventory finds a project's packages and puts each in its area.
package inventory

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
)

// Inventory is a project's areas with their packages.
type Inventory struct {
	Areas      []result.Area
	Unassigned []result.Package
	// Faults are the ways in which the areas do not hold every package exactly once.
	Faults []error
}

// Declared returns a manifest's areas without packages.
func Declared(m *manifest.Manifest) []result.Area {
	var areas []result.Area
	for _, name := range m.AreaNames() {
		declared := m.Areas[name]
		area := result.Area{Name: name, Description: declared.Description, Assumptions: declared.Assumptions, Gaps: declared.Gaps}
		for _, claim := range declared.Claims {
			area.Claims = append(area.Claims, result.Claim{ID: claim.ID, Text: claim.Text, Evidence: claim.Evidence})
		}
		areas = append(areas, area)
	}
	return areas
}

// Take finds the packages among a project's source files and assigns them.
func Take(ctx context.Context, m *manifest.Manifest, sources []string) Inventory {
	inv := Inventory{Areas: Declared(m)}
	packages, err := Discover(ctx, m, sources)
	if err != nil {
		inv.Faults = []error{err}
		return inv
	}
	fault := func(key []string, format string, args ...any) {
		inv.Faults = append(inv.Faults, result.Errorf(result.NotVerified, "%w", m.Errorf(key, format, args...)))
	}

	owner := map[result.Package]string{}
	for i := range inv.Areas {
		area := &inv.Areas[i]
		key := []string{"areas", area.Name, "packages"}
		for _, entry := range m.Areas[area.Name].Packages {
			members := slices.DeleteFunc(slices.Clone(packages), func(p result.Package) bool { return !names(entry, p) })
			if len(members) == 0 {
				members = directories(m.Root, entry)
			}
			if len(members) == 0 {
				fault(key, "area %s lists %q, which is no package and no directory%s", area.Name, entry, textfile.Suggest(entry, namesOf(packages)))
			}
			for _, member := range members {
				if other, taken := owner[member]; !taken {
					owner[member], area.Packages = area.Name, append(area.Packages, member)
				} else if other != area.Name {
					fault(key, "package %s is in two areas, %s and %s; it must be in exactly one", member.Name, other, area.Name)
				}
			}
		}
	}
	inv.Unassigned = slices.DeleteFunc(packages, func(p result.Package) bool { return owner[p] != "" })
	if len(inv.Unassigned) > 0 && len(inv.Areas) > 0 {
		fault([]string{"areas"}, "packages in no area: %s; add each to the packages of exactly one", strings.Join(namesOf(inv.Unassigned), ", "))
	}
	return inv
}

// names reports whether an entry of an area stands for a package: by its name or its
// directory, either of which may hold a pattern or end in /... as in Go.
func names(entry string, p result.Package) bool {
	pattern := path.Clean(entry)
	if prefix, ok := strings.CutSuffix(pattern, "..."); ok {
		pattern = prefix + "**"
	}
	return entry == p.Name || doublestar.MatchUnvalidated(pattern, p.Dir) || doublestar.MatchUnvalidated(pattern, p.Name)
}

func namesOf(packages []result.Package) []string {
	all := make([]string, len(packages))
	for i, p := range packages {
		all[i] = p.Name
	}
	return all
}
