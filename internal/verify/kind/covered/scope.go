package covered

import (
	"path"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// scope is the files that one rule is about.
type scope struct {
	Rule
	area     string // empty for the whole gate
	packages []result.Package
	// has says which of a report's files count, and expects which source files a report must have.
	has, expects func(file string) bool
}

// scopes returns the whole gate's scope, and then each area's. measured are the files of the reports.
func (g *Gate) scopes(s *gate.Session, measured []string) []scope {
	languages := map[string]bool{}
	for _, file := range measured {
		languages[path.Ext(file)] = true
	}
	dir := s.Relative(s.Dir)
	scopes := []scope{{
		Rule: g.Rule,
		has:  func(string) bool { return true },
		expects: func(file string) bool {
			return isBelow(dir, file) && languages[path.Ext(file)] && isProductCode(strings.TrimPrefix(file, dir+"/"))
		},
	}}
	for _, area := range s.Areas {
		scopes = append(scopes, areaScope(s, area, g.Areas[area.Name]))
	}
	for i, sc := range scopes {
		if len(sc.Sources) > 0 {
			scopes[i].has = func(file string) bool {
				return slices.ContainsFunc(sc.Sources, func(p Pattern) bool { return p.matches(file) })
			}
			scopes[i].expects = func(file string) bool { return scopes[i].has(file) && isCompiled(file) }
		}
	}
	return scopes
}

func areaScope(s *gate.Session, area result.Area, rule Rule) scope {
	sc := scope{Rule: rule, area: area.Name, packages: area.Packages}
	within := func(file string) (pkg result.Package, name string) {
		pkg = sc.packageOf(file)
		return pkg, strings.TrimPrefix(file, pkg.Dir+"/")
	}
	sc.has = func(file string) bool {
		_, name := within(file)
		return s.AreaOf(file) == area.Name && !isTestCode(name)
	}
	sc.expects = func(file string) bool {
		switch pkg, name := within(file); {
		case !sc.has(file) || !isProductCode(name):
			return false
		case pkg.Kind == "cargo":
			return isBelow("src", name) || path.Dir(name) == "."
		case pkg.Kind == "go":
			return path.Dir(name) == "." && path.Ext(name) == ".go"
		default:
			return true
		}
	}
	return sc
}

// packageOf returns the innermost of the scope's packages around a file.
func (sc *scope) packageOf(file string) (inner result.Package) {
	for _, pkg := range sc.packages {
		if isBelow(pkg.Dir, file) && (inner.Dir == "" || isBelow(inner.Dir, pkg.Dir)) {
			inner = pkg
		}
	}
	return inner
}

// isProductCode takes a path from its package's directory, as isTestCode does.
func isProductCode(name string) bool { return isCompiled(name) && !isTestCode(name) }

// isCompiled is false for a header, which often has no code of its own.
func isCompiled(name string) bool {
	return slices.Contains([]string{".rs", ".go", ".c", ".cc", ".cpp", ".cxx", ".s", ".zig", ".adb"}, strings.ToLower(path.Ext(name)))
}

func isTestCode(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{"test", "tests", "testdata", "benches", "examples", "build.rs"}, top) || strings.HasSuffix(name, "_test.go")
}
