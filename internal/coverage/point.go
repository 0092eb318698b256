package coverage

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Point is something other than a line that can be covered, such as one outcome
// of a condition. Equal points from different reports are the same thing.
type Point struct {
	Metric Metric `json:"metric"`
	Naming Naming `json:"naming"`
	Span
	// Site tells apart the decisions that share a span: an LCOV block, a place
	// in a macro, or an instruction's address.
	Site string `json:"site,omitempty"`
	// Image identifies the program that an object-code branch is in.
	Image string `json:"image,omitempty"`
	// Name is the outcome, or the function's name.
	Name string `json:"name,omitempty"`
	// Statements is the size of a block of a Go profile.
	Statements uint32 `json:"statements,omitempty"`
}

// Span is a place in a source file. Only Line is known to every format.
type Span struct {
	Line      uint32 `json:"line"`
	Column    uint32 `json:"column,omitempty"`
	EndLine   uint32 `json:"end_line,omitempty"`
	EndColumn uint32 `json:"end_column,omitempty"`
}

func (s Span) String() string {
	if s.EndLine == 0 {
		return fmt.Sprint(s.Line)
	}
	return fmt.Sprintf("%d:%d-%d:%d", s.Line, s.Column, s.EndLine, s.EndColumn)
}

// Naming is how a format identifies points. Points that are named differently
// cannot be matched, so of those on one line only the most exact are counted.
type Naming string

// The namings.
const (
	ByCount Naming = "count" // only how many of a line's outcomes were taken
	ByLabel Naming = "label" // a number or a name, within a line
	BySpan  Naming = "span"  // lines and columns
)

func (n Naming) exactness() int {
	switch n {
	case BySpan:
		return 3
	case ByLabel:
		return 2
	case ByCount:
		return 1
	default:
		return 0
	}
}

// The outcomes of an object-code branch.
const (
	Taken    = "taken"
	NotTaken = "not taken"
)

// ObjectBranch returns one outcome of the conditional branch instruction at address.
func ObjectBranch(image string, address uint64, line uint32, outcome string) Point {
	// Addresses have one width, so that they sort as text.
	return Point{Metric: ObjectBranches, Naming: ByLabel, Span: Span{Line: line}, Image: image, Site: fmt.Sprintf("%016x", address), Name: outcome}
}

// Function returns the point of the function that starts on line. All
// instantiations of a generic function are one point.
func Function(symbol string, line uint32) Point {
	return Point{Metric: Functions, Naming: ByLabel, Span: Span{Line: line}, Name: functionName(symbol)}
}

func functionName(symbol string) string {
	const longestName = 12 // as a power of two: a short symbol can stand for a vast name
	name := demangle.Filter(symbol, demangle.NoTemplateParams, demangle.MaxLength(longestName))
	return strings.TrimSuffix(name, "::<>")
}

func (p Point) weight() int {
	if p.Metric == Statements {
		return int(p.Statements)
	}
	return 1
}

// missed says what it means that the point was never reached.
func (p Point) missed() string {
	switch {
	case p.Metric == Functions:
		return fmt.Sprintf("function %s never ran", p.Name)
	case p.Metric == Statements:
		return "statements never ran"
	case p.Metric == MCDC:
		return fmt.Sprintf("MC/DC condition %s was not shown to decide alone", p.Name)
	case p.Metric == ObjectBranches && p.Name == Taken:
		return fmt.Sprintf("object-code branch at 0x%s was never taken", p.address())
	case p.Metric == ObjectBranches:
		return fmt.Sprintf("object-code branch at 0x%s never fell through", p.address())
	case p.Naming == ByCount:
		return fmt.Sprintf("only %s of the branch outcomes were taken; the report does not say which", p.Name)
	case p.Naming == ByLabel:
		return fmt.Sprintf("branch %s of block %s was never taken", p.Name, p.Site)
	case p.Site != "":
		return fmt.Sprintf("condition at %s in the macro was never %s", p.Site, p.Name)
	default:
		return "condition was never " + p.Name
	}
}

func (p Point) address() string { return cmp.Or(strings.TrimLeft(p.Site, "0"), "0") }

// sameDecision reports whether two points are outcomes of one decision.
func (p Point) sameDecision(q Point) bool {
	q.Name = p.Name
	return p == q
}

func comparePoints(a, b Point) int {
	if a.Line != b.Line {
		return cmp.Compare(a.Line, b.Line)
	}
	return cmp.Or(
		cmp.Compare(a.Metric, b.Metric),
		cmp.Compare(a.Column, b.Column),
		cmp.Compare(a.EndLine, b.EndLine),
		cmp.Compare(a.EndColumn, b.EndColumn),
		cmp.Compare(a.Image, b.Image),
		compareLabels(a.Site, b.Site),
		compareLabels(a.Name, b.Name), // also puts "true" before "false", and "taken" first
		cmp.Compare(a.Statements, b.Statements),
	)
}

// compareLabels puts numbers in the order of their values.
func compareLabels(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
