package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// maxNesting bounds the depth of subtests.
const maxNesting = 64

// tap reads TAP 12 to 14 and the kernel's KTAP. Its cases are the leaves,
// called PARENT/CHILD, and any parent that failed on its own account.
type tap struct {
	ledger
	blocks  []tapBlock // the open blocks, outermost first
	started bool
	bailed  bool

	last       int  // index of the latest leaf, which diagnostics describe
	afterPoint bool // the previous line was a result, so YAML may follow
	yaml       int  // the indentation of the open YAML block, or 0
	yamlText   int  // the indentation of the key whose text is being kept, or 0
	notes      string
}

// tapBlock is the results at one level of indentation.
type tapBlock struct {
	indent  int
	first   int // index of the block's first case
	planned bool
	plan    int
	points  int
	inOrder int          // results 1 to inOrder have all been seen
	early   map[int]bool // later results that have been seen, as TAP 14 allows
}

var (
	tapVersion   = pattern(`^K?TAP version \d+$`)
	tapPlan      = pattern(`^1\.\.(\d+)\s*(?:#.*)?$`)
	tapPoint     = pattern(`^(not )?ok(?:\s+(\d+))?(?:\s+(.*))?$`)
	nodeTestFile = pattern(`^(?:/.*|\S*test\S*)\.[cm]?[jt]s$`)
	tapDirective = pattern(`(?:^|\s)#\s*((?i:skip\S*|todo\b|xfail\b)|TIMEOUT\b|ERROR\b)`)
)

func newTAP() *tap { return &tap{blocks: []tapBlock{{}}, last: -1} }

func (t *tap) Line(text string) bool {
	text = trimTimestamp(text)
	body := strings.TrimSpace(text)
	if body != "" && !t.bailed && !t.full() {
		indent := len(text) - len(strings.TrimLeft(text, " \t"))
		if !t.inYAML(indent, body) {
			t.statement(indent, body)
		}
	}
	return t.bailed || t.full() || t.complete()
}

func (t *tap) Begun() bool { return t.started }

func (t *tap) complete() bool {
	top := &t.blocks[0]
	return len(t.blocks) == 1 && top.planned && top.points >= top.plan
}

// inYAML consumes a diagnostic block, whose text may imitate any line.
func (t *tap) inYAML(indent int, body string) bool {
	afterPoint := t.afterPoint
	t.afterPoint = false
	switch {
	case t.yaml == 0 || indent < t.yaml:
		t.yaml, t.yamlText = 0, 0
		if afterPoint && body == "---" {
			t.yaml = indent
		}
		return t.yaml > 0
	case indent == t.yaml && body == "...":
		t.yaml = 0
	case t.last < 0:
	case indent > t.yaml:
		if t.yamlText > 0 {
			t.explain(t.last, body)
		}
	default:
		t.yamlKey(indent, body)
	}
	return true
}

func (t *tap) yamlKey(indent int, body string) {
	key, value, _ := strings.Cut(body, ": ")
	c := &t.cases[t.last]
	t.yamlText = 0
	switch {
	case c.Outcome == result.Pass && key == "type" && value == "'suite'":
		// Node reports a describe() that holds no test as "ok".
		c.Outcome, c.Message = result.Skip, "a suite with no tests"
	case c.Outcome == result.Pass && key == "duration_ms" && len(t.blocks) == 1 && nodeTestFile().MatchString(c.Name):
		// And so it does a file that ran no test, under the file's name.
		c.Outcome, c.Message = result.Skip, "a file with no tests"
	case c.Outcome == result.Fail && (key == "error" || key == "message"):
		t.yamlText = indent
		t.explain(t.last, strings.Trim(strings.TrimLeft(value, "|>-+"), `'"`))
	}
}

func (t *tap) statement(indent int, body string) {
	switch {
	case body[0] == '#':
		// KUnit explains a failure before its result.
		if strings.Contains(body, " FAILED at ") {
			t.notes = extend(t.notes, strings.TrimLeft(body, "# "))
		}
	case len(body) >= 9 && strings.EqualFold(body[:9], "Bail out!"):
		t.fail("the suite bailed out: %s", cmp.Or(strings.TrimSpace(body[9:]), "no reason given"))
		t.bailed = true
	case strings.HasPrefix(body, "ok"), strings.HasPrefix(body, "not ok"):
		// Until a header or a plan, a bare "ok" is the chatter of a boot.
		if m := tapPoint().FindStringSubmatch(body); m != nil && (t.started || m[2] != "") {
			t.point(indent, m[1] == "", m[2], m[3])
		}
	case strings.HasPrefix(body, "1.."):
		if m := tapPlan().FindStringSubmatch(body); m != nil {
			t.setPlan(indent, number(m[1]))
		}
	case strings.Contains(body, "TAP version ") && tapVersion().MatchString(body):
		if indent == 0 {
			t.nextDocument()
		}
		t.started = true
	}
}

// nextDocument begins another suite in the same stream.
func (t *tap) nextDocument() {
	if top := &t.blocks[0]; top.planned || top.points > 0 || len(t.blocks) > 1 {
		if why := t.unfinished(); why != "" {
			t.fail("%s", why)
		}
	}
	t.blocks = append(t.blocks[:0], tapBlock{first: len(t.cases)})
}

func (t *tap) setPlan(indent, plan int) {
	if indent == 0 && t.blocks[0].planned {
		t.nextDocument()
	}
	t.started = true
	b := t.block(indent)
	if b.planned {
		t.fail("a subtest has two plans")
	}
	b.planned, b.plan = true, plan
}

// block returns the block at indent, which it opens if need be.
func (t *tap) block(indent int) *tapBlock {
	at := len(t.blocks) - 1
	for t.blocks[at].indent > indent {
		at--
	}
	switch {
	case t.blocks[at].indent == indent:
		return &t.blocks[at]
	case len(t.blocks) > maxNesting:
		t.fail("subtests nest deeper than the limit of %d", maxNesting)
		t.bailed = true
		return &t.blocks[at]
	}
	// Deeper blocks may be open already: the first line of a subtest can be that
	// of its own first subtest.
	opened := tapBlock{indent: indent, first: len(t.cases)}
	if at+1 < len(t.blocks) {
		opened.first = t.blocks[at+1].first
	}
	t.blocks = slices.Insert(t.blocks, at+1, opened)
	return &t.blocks[at+1]
}

func (t *tap) point(indent int, ok bool, id, text string) {
	t.started, t.afterPoint = true, true
	b := t.block(indent)
	b.points++
	n := b.points
	if id != "" {
		n = number(id)
	}
	if !b.see(n) {
		t.fail("result %d appears twice", n)
	}
	t.charge(caseOverhead) // for b.early

	name, outcome, message := parsePoint(ok, text)
	name = cmp.Or(name, fmt.Sprintf("test %d", n))
	if outcome == result.Fail {
		message = cmp.Or(message, t.notes)
	}
	t.notes, t.last = "", -1

	first, nested := t.closeBelow(indent, name)
	children := t.cases[first:]
	switch {
	case nested && len(children) == 0 && outcome == result.Pass:
		t.add(name, result.Skip, "its subtest is empty")
	case len(children) == 0, outcome == result.Fail && count(children).Failed == 0:
		t.last = t.add(name, outcome, message)
	case outcome == result.Skip:
		// No pass counts under a parent's directive, and only TODO or XFAIL excuses a failure.
		excused := !strings.HasPrefix(strings.ToUpper(message), "SKIP")
		for i := range children {
			if excused || children[i].Outcome == result.Pass {
				children[i].Outcome, children[i].Message = result.Skip, clip(message)
			}
		}
	}
}

// closeBelow ends the subtests of the result called parent, and returns the
// index of their first case.
func (t *tap) closeBelow(indent int, parent string) (first int, nested bool) {
	first = len(t.cases)
	for b := &t.blocks[len(t.blocks)-1]; b.indent > indent; b = &t.blocks[len(t.blocks)-1] {
		if why := b.mismatch(); why != "" {
			t.fail("in %s, %s", parent, why)
		}
		first, nested = b.first, true
		t.blocks = t.blocks[:len(t.blocks)-1]
	}
	for i := first; i < len(t.cases) && t.charge(min(len(parent), maxText)); i++ {
		t.cases[i].Name = clip(parent + "/" + t.cases[i].Name)
	}
	return first, nested
}

// parsePoint splits what follows a result's number into name and directive.
func parsePoint(ok bool, text string) (name string, outcome result.Outcome, message string) {
	outcome = result.Fail
	if ok {
		outcome = result.Pass
	}
	if strings.Contains(text, "#") {
		if at := tapDirective().FindStringSubmatchIndex(text); at != nil {
			outcome = result.Skip
			if word := text[at[2]:at[3]]; word == "TIMEOUT" || word == "ERROR" {
				outcome = result.Fail
			}
			text, message = text[:at[0]], text[at[2]:]
		}
	}
	name = strings.TrimSpace(strings.TrimPrefix(text+" ", "- "))
	return strings.ReplaceAll(name, `\#`, "#"), outcome, message
}

// see notes result n and reports whether it is new.
func (b *tapBlock) see(n int) bool {
	switch {
	case n == b.inOrder+1:
		for b.inOrder++; b.early[b.inOrder+1]; b.inOrder++ {
			delete(b.early, b.inOrder+1)
		}
	case n > 0 && n <= b.inOrder, b.early[n]:
		return false
	case b.early == nil:
		b.early = map[int]bool{n: true}
	default:
		b.early[n] = true
	}
	return true
}

// mismatch says how the block's results differ from its plan.
func (b *tapBlock) mismatch() string {
	switch {
	case b.planned && b.points < b.plan:
		return fmt.Sprintf("the run was cut short: %d of %d planned tests reported", b.points, b.plan)
	case b.planned && b.points > b.plan:
		return fmt.Sprintf("%d tests reported where %d were planned", b.points, b.plan)
	case b.inOrder < b.points:
		return fmt.Sprintf("result %d is missing", b.inOrder+1)
	}
	return ""
}

func (t *tap) unfinished() string {
	top := &t.blocks[0]
	switch {
	case !t.started:
		return "no tests ran: there is no TAP output"
	case !top.planned:
		return "the run was cut short: there is no plan (1..N)"
	case len(t.blocks) > 1:
		return cmp.Or(top.mismatch(), "the run was cut short inside a subtest")
	}
	return top.mismatch()
}

func (t *tap) Verdict() Verdict { return t.verdict(t.unfinished()) }
