package judge

import (
	"fmt"
	"slices"
	"strings"
)

// ProofRun is what a prover reported, in terms that Kani and CBMC share.
type ProofRun struct {
	Harnesses []Harness
	// Problem is a fault of the run as a whole, such as a report that was cut short.
	Problem string
	size    int
}

// Harness is the report on one proof.
type Harness struct {
	// Name is empty where the output does not give it, as CBMC's does not.
	Name string
	// Raw is the prover's own verdict. It is empty if there was none.
	Raw    RawVerdict
	Checks []Check
	Covers []Check
	// Unlisted counts successful checks that the report does not describe.
	Unlisted    int
	ShouldPanic bool
	// Problem is why the report cannot be relied on: a timeout, say.
	Problem string
	// ReachUnknown is set where a check that is never reached reads as a success.
	ReachUnknown bool
}

// RawVerdict is a prover's own verdict on a harness.
type RawVerdict string

// The verdicts of a prover.
const (
	RawSuccess RawVerdict = "Success"
	RawFailure RawVerdict = "Failure"
)

// Check is a property that must hold, or a cover that must be satisfiable.
type Check struct {
	ID          string `json:"id,omitempty"`
	Class       string `json:"class"`
	Description string `json:"description"`
	Function    string `json:"function"`
	// Location is FILE:LINE, with :COLUMN where the prover gives it.
	Location string `json:"location"`
	// Status is in capitals. One that is not known here fails its harness.
	Status string `json:"status"`
	// mayBeVacuous marks a check that succeeds also when it is never reached.
	mayBeVacuous bool
}

const (
	statusSuccess       = "SUCCESS"
	statusFailure       = "FAILURE"
	statusUnreachable   = "UNREACHABLE"
	statusSatisfied     = "SATISFIED"
	statusUnsatisfiable = "UNSATISFIABLE"

	classAssertion = "assertion"
	classCover     = "cover"
)

func (c Check) String() string {
	text := fmt.Sprintf("%q", c.Description)
	if c.Description == "" {
		text = c.ID
	}
	if c.Function != "" {
		text += " in " + c.Function
	}
	if c.Location != "" {
		text += " at " + c.Location
	}
	return text
}

// inconclusive explains a failure that says nothing about the code, and so can
// never be accepted.
func (c Check) inconclusive() string {
	switch {
	case c.Class == "unwind" || c.Class == "recursion" || strings.Contains(c.Description, "unwinding assertion"):
		return "the unwinding bound is too small"
	case c.Class == "unsupported_construct" || strings.Contains(c.Description, "is not currently supported by Kani"):
		return "an unsupported construct is reachable"
	case c.Class == "no-body" || c.Class == "missing_definition":
		return "a function that is called has no body"
	}
	return ""
}

// generatedAssertion matches the checks that rustc inserts, and assertions
// whose very point is that they are not reached.
var generatedAssertion = pattern(`^(?:attempt to (?:\w+ with overflow|divide by zero|shift (?:left|right|by) |calculate the remainder|compute )|` +
	`index out of bounds|misaligned pointer|null pointer dereference|` +
	`internal error: entered unreachable code|assertion (?:failed: )?(?:\(_Bool\))?(?:0|false|FALSE)$)`)

// handWritten reports whether c is an assertion in the project's own source.
// Never reaching one means that the proof does not show what its author meant.
func (c Check) handWritten() bool {
	foreign := strings.HasPrefix(c.Location, "<") || slices.ContainsFunc(
		[]string{"/rustlib/", "/.cargo/registry/", "/.cargo/git/", "library/kani", "library/core/", "library/std/", "library/alloc/"},
		func(part string) bool { return strings.Contains(c.Location, part) })
	return c.Class == classAssertion && !foreign && !generatedAssertion().MatchString(c.Description)
}

// record adds a check or a cover to h, within the bound on memory.
func (r *ProofRun) record(h *Harness, c Check) {
	c.ID, c.Class, c.Description = clip(c.ID), clip(c.Class), clip(c.Description)
	c.Function, c.Location, c.Status = clip(c.Function), clip(c.Location), clip(strings.ToUpper(c.Status))
	switch {
	case !r.charge(len(c.ID) + len(c.Description) + len(c.Function) + len(c.Location)):
	case c.Class == classCover:
		h.Covers = append(h.Covers, c)
	default:
		h.Checks = append(h.Checks, c)
	}
}

func (r *ProofRun) charge(n int) bool {
	if r.size += n + 2*caseOverhead; r.size > maxLedger {
		r.fail("the report has too many checks: they pass the limit of %d MiB; prove fewer harnesses in one run", maxLedger>>20)
	}
	return r.size <= maxLedger
}

func (r *ProofRun) fail(format string, args ...any) {
	if r.Problem == "" {
		r.Problem = clip(fmt.Sprintf(format, args...))
	}
}

func (h *Harness) fail(format string, args ...any) {
	if h.Problem == "" {
		h.Problem = clip(fmt.Sprintf(format, args...))
	}
}

func countStatus(checks []Check, status string) (n int) {
	for i := range checks {
		if checks[i].Status == status {
			n++
		}
	}
	return n
}

// splitPropertyID takes FUNCTION.CLASS.N apart from the right, since a
// function's name may hold dots.
func splitPropertyID(id string) (function, class string) {
	parts := strings.Split(id, ".")
	if len(parts) < 2 {
		return "", id
	}
	if last := parts[len(parts)-1]; last == "recursion" {
		return strings.Join(parts[:len(parts)-1], "."), last
	}
	return strings.Join(parts[:len(parts)-2], "."), parts[len(parts)-2]
}

// joinLocation writes FILE:LINE:COLUMN as far as the parts are known.
func joinLocation(parts ...string) string {
	if i := slices.IndexFunc(parts, func(part string) bool { return part == "" || part == "unknown" }); i >= 0 {
		parts = parts[:i]
	}
	return strings.Join(parts, ":")
}

// ignoredQuantifier finds the solver's warning that it dropped a formula.
func ignoredQuantifier(text string) bool {
	return strings.Contains(text, "ignoring forall") || strings.Contains(text, "ignoring exists")
}

const quantifierProblem = "the solver ignored a quantifier, so its results are not reliable"

// Disagreement says how another report of the same run, such as its export,
// falls short of this one. It is empty if they agree.
func (r *ProofRun) Disagreement(other ProofRun) string {
	if other.Problem != "" {
		return other.Problem
	}
	if len(other.Harnesses) != len(r.Harnesses) {
		return fmt.Sprintf("it has %d harnesses, and the log has %d", len(other.Harnesses), len(r.Harnesses))
	}
	for i := range other.Harnesses {
		theirs, _ := other.Harnesses[i].judge(HarnessPolicy{})
		ours, _ := r.Harnesses[i].judge(HarnessPolicy{})
		switch {
		case other.Harnesses[i].Problem != "":
			return other.Harnesses[i].Problem
		case theirs.Harness != ours.Harness || theirs.Figures() != ours.Figures():
			return fmt.Sprintf("it has %s (%s), and the log has %s (%s)", theirs.Harness, theirs.Figures(), ours.Harness, ours.Figures())
		}
	}
	return ""
}
