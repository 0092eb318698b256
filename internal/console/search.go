package console

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// MaxMatch is the most text that one match of a regular expression can span.
const MaxMatch = 1 << 20

// Offset is a position in a Console's text, counted from its very start.
type Offset int64

// Match is a place where a pattern was found.
type Match struct {
	Start, End Offset
	// Open is set while further text could still change or undo the match, as
	// it can for /\d+/ or /ok$/ at the end of what the guest has printed.
	Open   bool
	groups []Offset // start and end of each, or -1
}

// Search looks for one pattern in a growing text, and reads each byte once.
//
// It runs the program that regexp/syntax compiles, as package regexp does.
// That package cannot resume, nor say whether more input could change a match,
// and without that a number split across reads would be captured by half.
type Search struct {
	pattern *Pattern
	at      Offset   // all before it is read
	threads []thread // in order of preference
	best    []Offset // the groups of the best match so far

	next    []thread
	visited []uint32 // for each instruction, the last step that reached it
	step    uint32
	fresh   []Offset
}

type thread struct {
	pc     uint32
	groups []Offset // shared, and copied on write
}

// NewSearch starts a search at from.
func (p *Pattern) NewSearch(from Offset) *Search {
	s := &Search{pattern: p, at: from}
	if p.prog != nil {
		s.visited = make([]uint32, len(p.prog.Inst))
		s.fresh = slices.Repeat([]Offset{-1}, 2*len(p.names))
	}
	return s
}

// Needs returns the offset from which the search still needs the text.
// A new search from there finds the same match.
func (s *Search) Needs() Offset {
	switch {
	case len(s.threads) > 0:
		return s.threads[0].groups[0]
	case s.best != nil:
		return s.best[0]
	default:
		return s.at
	}
}

// Find reads what is new in c, and returns the first match if there is one yet.
func (s *Search) Find(c *Console) (Match, bool) {
	if s.pattern.prog == nil {
		found := s.skipToPrefix(c)
		return Match{Start: s.at, End: s.at + Offset(len(s.pattern.prefix))}, found
	}
	for len(s.threads) > 0 || s.best == nil && s.skip(c) {
		rest := c.From(s.at)
		if !utf8.FullRune(rest) {
			// Try the end of the text, without moving past it.
			groups, open := s.advance(c, -1)
			if groups == nil {
				groups = s.best
			}
			return newMatch(groups, open || len(rest) > 0 && groups == nil)
		}
		r, width := utf8.DecodeRune(rest)
		if groups, _ := s.advance(c, r); groups != nil {
			s.best = groups
		}
		s.threads, s.next = s.next, s.threads
		s.at += Offset(width)
		for len(s.threads) > 0 && s.at-s.threads[0].groups[0] > MaxMatch {
			s.threads = s.threads[1:]
		}
	}
	return newMatch(s.best, false)
}

func newMatch(groups []Offset, open bool) (Match, bool) {
	if groups == nil {
		return Match{}, false
	}
	return Match{Start: groups[0], End: groups[1], Open: open, groups: groups}, true
}

// skip moves to the next place where a match can start, and reports whether there is one.
func (s *Search) skip(c *Console) bool {
	if len(s.pattern.prefix) > 0 {
		return s.skipToPrefix(c)
	}
	rest := c.From(s.at)
	for i, b := range rest {
		if s.pattern.starts[b] {
			s.at += Offset(i)
			return true
		}
	}
	s.at += Offset(len(rest))
	return false
}

func (s *Search) skipToPrefix(c *Console) bool {
	rest := c.From(s.at)
	i := bytes.Index(rest, s.pattern.prefix)
	if i < 0 {
		s.at += Offset(max(0, len(rest)-len(s.pattern.prefix)+1))
		return false
	}
	s.at += Offset(i)
	return true
}

// advance offers r, or -1 for the end of the text, to every thread, and leaves
// the survivors in s.next. It returns the match that ends before r, if any,
// and whether a thread that is preferred to that match depends on r.
func (s *Search) advance(c *Console, r rune) (match []Offset, open bool) {
	const looksAhead = syntax.EmptyEndLine | syntax.EmptyEndText | syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary
	context := syntax.EmptyOpContext(c.before(s.at), r)
	s.next = s.next[:0]
	if s.step++; s.step == 0 {
		clear(s.visited)
		s.step++
	}

	var follow func(pc uint32, groups []Offset)
	follow = func(pc uint32, groups []Offset) {
		for match == nil && s.visited[pc] != s.step {
			s.visited[pc] = s.step
			inst := &s.pattern.prog.Inst[pc]
			pc = inst.Out
			switch inst.Op {
			case syntax.InstNop:
			case syntax.InstFail:
				return
			case syntax.InstAlt, syntax.InstAltMatch:
				follow(inst.Out, groups)
				pc = inst.Arg
			case syntax.InstCapture:
				groups = s.mark(groups, inst.Arg)
			case syntax.InstEmptyWidth:
				open = open || syntax.EmptyOp(inst.Arg)&looksAhead != 0
				if syntax.EmptyOp(inst.Arg)&^context != 0 {
					return
				}
			case syntax.InstMatch:
				match = s.mark(groups, 1)
			default:
				if open = true; r >= 0 && consumes(inst, r) {
					if groups[0] < 0 {
						groups = s.mark(groups, 0)
					}
					s.next = append(s.next, thread{inst.Out, groups})
				}
				return
			}
		}
	}
	for _, t := range s.threads {
		follow(t.pc, t.groups)
	}
	if s.best == nil {
		follow(uint32(s.pattern.prog.Start), s.fresh)
	}
	return match, open
}

func (s *Search) mark(groups []Offset, slot uint32) []Offset {
	groups = slices.Clone(groups)
	groups[slot] = s.at
	return groups
}

// Settles reports whether a match can be taken as it is. An open one can once its
// line has ended, or /(?s)a.*b/ would wait for as long as the guest keeps printing.
func (c *Console) Settles(m Match) bool {
	return !m.Open || bytes.IndexByte(c.From(m.End), '\n') >= 0
}

// Captures adds the text of a match's named groups to captures.
func (s *Search) Captures(c *Console, m Match, captures map[string]string) {
	for _, name := range s.pattern.Names() {
		captures[name] = ""
	}
	for i, name := range s.pattern.names {
		if name != "" && m.groups[2*i] >= 0 {
			captures[name] = c.Between(m.groups[2*i], m.groups[2*i+1])
		}
	}
}
