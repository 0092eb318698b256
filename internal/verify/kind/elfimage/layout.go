package elfimage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

func (g *Gate) checkLayout(s *gate.Session, p *program) {
	if len(g.Regions) == 0 {
		return
	}
	var outside []string
	for _, sec := range p.sections {
		if g.regionOf(sec.run) == "" {
			outside = append(outside, fmt.Sprintf("section %s at %v lies in no region", sec.Name, sec.run))
		} else if sec.load.size > 0 && g.regionOf(sec.load) == "" {
			outside = append(outside, fmt.Sprintf("section %s is stored at %v, in no region", sec.Name, sec.load))
		}
	}
	s.AddCase("regions", listed(outside))

	for _, name := range sortedKeys(g.Regions) {
		region := g.Regions[name]
		budget := result.Budget{Name: name, Used: p.use(region.span()), Limit: uint64(*cmp.Or(region.Budget, &region.Size))}
		s.Record.Budgets = append(s.Record.Budgets, budget)
		problem := ""
		if budget.Used > budget.Limit {
			problem = fmt.Sprintf("the image uses %d bytes of %s, which is %d over the budget of %d", budget.Used, name, budget.Used-budget.Limit, budget.Limit)
		}
		s.AddCase("budget:"+name, problem)
	}

	for _, pattern := range sortedKeys(g.Sections) {
		var found []symbol
		for _, sec := range p.sections {
			if matches(pattern, sec.Name) {
				found = append(found, symbol{span: sec.run, demangled: sec.Name})
			}
		}
		s.AddCase("place:"+pattern, g.misplaced(found, g.Sections[pattern], "no section of that name has any content"))
	}
}

// regionOf returns the region that holds all of a span, or "".
func (g *Gate) regionOf(at span) string {
	at.size = max(at.size, 1)
	for name, region := range g.Regions {
		if region.span().holds(at) {
			return name
		}
	}
	return ""
}

// where names a span's place for a message.
func (g *Gate) where(at span) string {
	return fmt.Sprintf("%s at %v", cmp.Or(g.regionOf(at), "no region"), at)
}

func (g *Gate) misplaced(found []symbol, region, ifNone string) string {
	if len(found) == 0 {
		return ifNone
	}
	var problems []string
	for _, s := range found {
		// A label with no size, such as the top of the stack, may mark the region's very end.
		if !g.Regions[region].span().holds(s.span) {
			problems = append(problems, fmt.Sprintf("%s lies in %s, not in %s", s.demangled, g.where(s.span), region))
		}
	}
	return listed(problems)
}

// use counts the bytes of a region that sections run in or are stored in, each once.
func (p *program) use(region span) (used uint64) {
	var spans []span
	for _, sec := range p.sections {
		for _, at := range []span{sec.run, sec.load} {
			if part, ok := region.intersect(at); ok {
				spans = append(spans, span{part.start - region.start, part.size})
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var counted uint64 // the offset up to which bytes are counted
	for _, s := range spans {
		if end := s.start + s.size; end > counted {
			used, counted = used+end-max(s.start, counted), end
		}
	}
	return used
}

const (
	stripped     = "the image has no symbol table; give the linker's output before it is stripped"
	noSuchSymbol = "the image defines no such symbol"
)

func (g *Gate) checkSymbols(s *gate.Session, p *program) {
	rule := func(name string, patterns []string, problem func(pattern string) string) {
		for _, pattern := range patterns {
			if len(p.symbols) == 0 {
				s.AddCase(name+":"+pattern, stripped)
			} else {
				s.AddCase(name+":"+pattern, problem(pattern))
			}
		}
	}
	rule("place", sortedKeys(g.Symbols), func(pattern string) string {
		return g.misplaced(p.defined(pattern), g.Symbols[pattern], noSuchSymbol)
	})
	rule("require", g.Require, func(pattern string) string {
		if len(p.defined(pattern)) == 0 {
			return noSuchSymbol
		}
		return ""
	})
	rule("forbid", g.Forbid, func(pattern string) string {
		if found := p.matching(pattern); len(found) > 0 {
			return "the image has " + describe(found)
		}
		return ""
	})
	rule("unique", g.Unique, func(pattern string) string {
		// Aliases share an address, and the split-off part of a function is no second definition.
		found := slices.DeleteFunc(p.defined(pattern), func(s symbol) bool {
			return strings.Contains(s.name, ".part.") || strings.Contains(s.name, ".cold")
		})
		switch {
		case len(found) == 0:
			return noSuchSymbol
		case slices.ContainsFunc(found, func(s symbol) bool { return s.start != found[0].start }):
			return "the image defines it more than once: " + describe(found)
		}
		return ""
	})
}

func (p *program) defined(pattern string) []symbol {
	return slices.DeleteFunc(p.matching(pattern), func(s symbol) bool { return !s.defined })
}

func describe(symbols []symbol) string {
	texts := make([]string, len(symbols))
	for i, s := range symbols {
		if texts[i] = fmt.Sprintf("%s at %#x", s.demangled, s.start); !s.defined {
			texts[i] = "a reference to " + s.demangled
		}
	}
	return listed(texts)
}
