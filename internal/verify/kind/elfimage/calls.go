package elfimage

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/voln-vp/voln-vp/internal/isa"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// checkFlashBusy follows every direct call and branch from the functions that
// run while flash is busy. Fetching one instruction from flash would stall or fault.
func (g *Gate) checkFlashBusy(s *gate.Session, p *program) {
	if len(g.FlashBusy) == 0 {
		return
	}
	code, err := isa.Load(p.file)
	graph := callGraph{gate: g, program: p, code: code, functions: p.functions(), reviewed: map[string]bool{}}
	for _, pattern := range g.FlashBusy {
		roots := slices.DeleteFunc(p.defined(pattern), func(s symbol) bool { return !s.code })
		var problem string
		switch {
		case err != nil:
			problem = err.Error()
		case len(p.symbols) == 0:
			problem = stripped
		case len(roots) == 0:
			problem = "the image defines no such function; if it was inlined, its callers run its code from wherever they lie"
		default:
			var notes []result.Note
			problem, notes = graph.walk(roots)
			for _, note := range notes {
				note.Case = "ram:" + pattern
				s.Record.Notes = append(s.Record.Notes, note)
			}
		}
		s.AddCase("ram:"+pattern, problem)
	}
	for _, name := range sortedKeys(g.Indirect) {
		if !graph.reviewed[name] {
			s.AddCase("indirect:"+name, "it makes no indirect call while flash is busy; remove it from indirect")
		}
	}
}

type callGraph struct {
	gate      *Gate
	program   *program
	code      isa.Code
	functions []symbol        // in address order, without overlaps
	reviewed  map[string]bool // the keys of the gate's Indirect that were needed
}

// functions gives all code to one function each. A label that has no size, as
// in assembly, runs on to the next function or to the end of its section.
func (p *program) functions() (functions []symbol) {
	code := slices.DeleteFunc(slices.Clone(p.symbols), func(s symbol) bool { return !s.code })
	slices.SortStableFunc(code, func(a, b symbol) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.size, a.size), compareBool(b.function, a.function))
	})
	for _, s := range code {
		if n := len(functions); n > 0 {
			last := &functions[n-1]
			if last.has(s.start) && (last.start == s.start || !last.label || !s.function) {
				continue // an alias, or a label inside
			}
			last.size = min(last.size, s.start-last.start)
		}
		if s.label = s.size == 0; s.label {
			at := slices.IndexFunc(p.sections, func(sec section) bool { return sec.run.has(s.start) })
			if at < 0 {
				continue // it marks the end of a section
			}
			s.size = p.sections[at].run.size - (s.start - p.sections[at].run.start)
		}
		functions = append(functions, s)
	}
	return functions
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (c *callGraph) functionAt(address uint64) (symbol, bool) {
	after := sort.Search(len(c.functions), func(i int) bool { return c.functions[i].start > address })
	if after == 0 || !c.functions[after-1].has(address) {
		return symbol{}, false
	}
	return c.functions[after-1], true
}

// visit is an address that control reaches, and how it got there.
type visit struct {
	address uint64
	caller  *visit
	name    string // of the function, once it is known
}

// chain writes the calls that lead to v.
func (v *visit) chain() string {
	var names []string
	for ; v != nil; v = v.caller {
		if v.name != "" {
			names = append(names, v.name)
		}
	}
	slices.Reverse(names)
	return strings.Join(names, " -> ")
}

func (c *callGraph) walk(roots []symbol) (problem string, notes []result.Note) {
	var (
		problems []string
		queue    []*visit
		seen     = map[uint64]bool{}
	)
	for _, root := range roots {
		queue = append(queue, &visit{address: root.start})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		f, known := c.functionAt(v.address)
		if !known {
			f = symbol{span: span{v.address, 1}, demangled: fmt.Sprintf("%#x", v.address)}
		}
		if seen[f.start] {
			continue
		}
		seen[f.start] = true

		beyond := c.veneerTargets(f)
		if beyond == nil {
			v.name = f.demangled
		}
		switch from, to := c.code.Range(f.start, f.start+f.size); {
		case !c.gate.Regions[c.gate.regionOf(f.span)].RAM:
			v.name = f.demangled
			problems = append(problems, fmt.Sprintf("%s lies in %s, not in RAM", v.chain(), c.gate.where(f.span)))
		case !known || from == to:
			problems = append(problems, v.chain()+" is not a function of the image, so what it calls is unknown")
		case beyond != nil:
			for _, target := range beyond {
				queue = append(queue, &visit{address: target, caller: v})
			}
		default:
			for _, in := range c.code[from:to] {
				if in.IsDirect() && !f.has(in.Target) {
					queue = append(queue, &visit{address: in.Target, caller: v})
				} else if in.Flow == isa.IndirectCall || in.Flow == isa.IndirectJump {
					note, reviewed := c.indirect(f, in)
					if notes = append(notes, note); !reviewed {
						problems = append(problems, fmt.Sprintf(
							"%s makes an indirect call or jump at %s, which cannot be followed; make it direct, or explain it under indirect", v.chain(), note.Location))
					}
				}
			}
			// Assembly may have no return, and run on into what follows it.
			if last := c.code[to-1]; f.label && runsOn(c.code[from:to]) && last.End() == f.start+f.size {
				queue = append(queue, &visit{address: last.End(), caller: v})
			}
		}
	}
	return listed(problems), notes
}

// runsOn reports whether control can pass the end of code. Padding may follow
// its last return or jump, so what matters is whether a branch leads past that.
func runsOn(code isa.Code) bool {
	for _, exit := range slices.Backward(code) {
		if !exit.Conditional && (exit.Flow == isa.Return || exit.Flow == isa.Jump || exit.Flow == isa.IndirectJump) {
			tail := span{exit.End(), code[len(code)-1].End() - exit.End()}
			return slices.ContainsFunc(code, func(in isa.Instruction) bool { return in.IsDirect() && tail.has(in.Target) })
		}
	}
	return true
}

func (c *callGraph) indirect(f symbol, in isa.Instruction) (note result.Note, reviewed bool) {
	note = result.Note{Topic: "indirect call", Location: fmt.Sprintf("%s+%#x", f.demangled, in.Address-f.start), Text: "not explained"}
	for _, name := range []string{f.name, f.demangled, f.original} {
		if reason, ok := c.gate.Indirect[name]; ok {
			c.reviewed[name], note.Text = true, reason
			return note, true
		}
	}
	return note, false
}
