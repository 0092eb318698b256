package console

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"unicode/utf8"
)

// Pattern is a text or a regular expression to look for.
type Pattern struct {
	// prefix starts every match. Without a program, it is the whole match.
	prefix []byte
	prog   *syntax.Prog
	names  []string  // of the groups, by index
	starts [256]bool // the bytes with which a match can start
}

// Text returns a pattern for literal text, cleaned as the console is.
func Text(text string) (*Pattern, error) {
	cleaned := Clean([]byte(text))
	if len(cleaned) == 0 {
		return nil, errors.New("the text is empty, so anything would match it")
	}
	return &Pattern{prefix: cleaned}, nil
}

// Regexp returns a pattern in Go's syntax, in which ^ and $ match at the ends of lines.
func Regexp(expr string) (*Pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl&^syntax.OneLine)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("bad pattern: %s: `%s`", bad.Code, bad.Expr)
	} else if err != nil {
		return nil, err
	}
	p := &Pattern{names: tree.CapNames()}
	if p.prog, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, err
	}
	if p.canMatch(func(*syntax.Inst) bool { return false }) {
		return nil, errors.New("the pattern matches the empty string, so anything would match it")
	}
	if !p.canMatch(func(inst *syntax.Inst) bool {
		return inst.Op != syntax.InstRune1 || inst.Rune[0] != '\r' && inst.Rune[0] != escape
	}) {
		return nil, errors.New("the pattern can never match: CRs and ANSI codes are removed from the console first")
	}
	p.findStarts()
	return p, nil
}

// Names lists the pattern's named groups.
func (p *Pattern) Names() []string {
	var names []string
	for _, name := range p.names {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// canMatch reports whether some path reaches a match that consumes only what passable allows.
func (p *Pattern) canMatch(passable func(*syntax.Inst) bool) bool {
	seen := make([]bool, len(p.prog.Inst))
	for todo := []uint32{uint32(p.prog.Start)}; len(todo) > 0; {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &p.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			todo = append(todo, inst.Out)
		default:
			if passable(inst) {
				todo = append(todo, inst.Out)
			}
		}
	}
	return false
}

// findStarts works out what lets a search skip text at the speed of memory.
func (p *Pattern) findStarts() {
	p.canMatch(func(first *syntax.Inst) bool {
		for c := range p.starts {
			isASCII := first.Op == syntax.InstRune1 && first.Rune[0] < utf8.RuneSelf
			p.starts[c] = p.starts[c] || c >= utf8.RuneSelf && !isASCII || c < utf8.RuneSelf && consumes(first, rune(c))
		}
		return false
	})
	for inst := &p.prog.Inst[p.prog.Start]; ; inst = &p.prog.Inst[inst.Out] {
		switch {
		case inst.Op == syntax.InstRune1 && inst.Rune[0] != utf8.RuneError:
			p.prefix = utf8.AppendRune(p.prefix, inst.Rune[0])
		case inst.Op != syntax.InstCapture && inst.Op != syntax.InstEmptyWidth && inst.Op != syntax.InstNop:
			return
		}
	}
}

func consumes(inst *syntax.Inst, r rune) bool {
	switch inst.Op {
	case syntax.InstRune1:
		return r == inst.Rune[0]
	case syntax.InstRuneAny:
		return true
	case syntax.InstRuneAnyNotNL:
		return r != '\n'
	default:
		return inst.MatchRune(r)
	}
}
