package object

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/coverage"
)

// lineState is the best that is known of a line's instructions.
type lineState uint8

const (
	missed     lineState = iota
	predicated           // reached, but only by instructions that may have done nothing
	doubtful
	covered
)

// AddTo adds every line, function and branch of the program to a set, each
// with a count of 1 if it was covered and 0 if not.
func (r *Record) AddTo(set *coverage.Set, tree coverage.Tree) {
	p, nameOf := r.program, tree.Namer()
	named := func(at place) place { return place{nameOf(at.file), at.line} }

	lines := map[place]lineState{}
	for _, o := range slices.Concat(p.lines, p.calls) {
		at := named(o.place)
		lines[at] = max(lines[at], r.state(o.extent))
	}
	flagged := map[lineState]map[place]bool{predicated: {}, doubtful: {}}
	for at, state := range lines {
		set.File(at.file).AddLine(at.line, coverage.Once(state == covered))
		if places := flagged[state]; places != nil {
			places[at] = true
		}
	}
	for _, o := range p.lines {
		if at := named(o.place); r.addBranches(set.File(at.file), o) {
			flagged[doubtful][at] = true
		}
	}

	type declaration struct {
		place
		symbol string
	}
	functions := map[declaration]bool{}
	for _, f := range p.functions {
		d := declaration{named(f.place), f.symbol}
		functions[d] = functions[d] || slices.ContainsFunc(f.extents, func(e extent) bool { return r.state(e) == covered })
	}
	for d, ran := range functions {
		set.File(d.file).Add(coverage.Function(d.symbol, d.line), coverage.Once(ran))
	}

	r.noteMove(set)
	note(set, flagged[doubtful], "These figures may be too low: QEMU did not show all that happened at %s, and that counts as missed. --coverage-exact sees everything, slowly.")
	note(set, flagged[predicated], "Only instructions in IT blocks ran for %s. They may have done nothing, so the lines count as missed; -Og has few of them.")
}

func (r *Record) state(e extent) lineState {
	best := missed
	for i := e.from; i < e.to; i++ {
		in, m := r.program.code[i], r.marks[i]
		switch {
		case m&ran != 0 && (!in.Predicated || m&taken != 0):
			return covered
		case m&ran != 0:
			best = max(best, predicated)
		case m&(ran<<doubtShift) != 0:
			best = doubtful
		}
	}
	return best
}

// addBranches reports whether one of the outcomes that it counts as missed may have happened.
func (r *Record) addBranches(file *coverage.File, o origin) (doubt bool) {
	for i := o.from; i < o.to; i++ {
		in, m := r.program.code[i], r.marks[i]
		if !in.IsBranch() {
			continue
		}
		file.Add(coverage.ObjectBranch(r.program.id(), in.Address, o.line, coverage.Taken), coverage.Once(m&taken != 0))
		file.Add(coverage.ObjectBranch(r.program.id(), in.Address, o.line, coverage.NotTaken), coverage.Once(m&notTaken != 0))
		unseen := m >> doubtShift &^ m
		doubt = doubt || unseen&taken != 0 && (!in.IsDirect() || r.reached(in.Target)) || unseen&notTaken != 0 && r.reached(in.End())
	}
	return doubt
}

func (r *Record) reached(address uint64) bool {
	i, found := r.program.code.Find(address)
	return !found || r.marks[i]&ran != 0
}

func note(set *coverage.Set, places map[place]bool, format string) {
	const mostNamed = 10
	sorted := slices.SortedFunc(maps.Keys(places), func(a, b place) int { return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line)) })
	var names []string
	for _, at := range sorted[:min(len(sorted), mostNamed)] {
		names = append(names, fmt.Sprintf("%s:%d", at.file, at.line))
	}
	if len(sorted) > mostNamed {
		names = append(names, fmt.Sprintf("and %d more lines", len(sorted)-mostNamed))
	}
	if len(names) > 0 {
		set.Note(fmt.Sprintf(format, strings.Join(names, ", ")))
	}
}
