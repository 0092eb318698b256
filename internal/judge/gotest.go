package judge

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// goTest reads the events of `go test -json`. Cases are called PACKAGE.TEST.
type goTest struct {
	ledger
	sawEvent bool
	packages map[string]*goPackage // those that have started and not ended
	compiler string                // the first output of a build
}

type goPackage struct {
	running map[string]*goRunningTest
	failed  bool
	output  string
}

type goRunningTest struct {
	output   string
	subtests Counts
}

type goEvent struct {
	Action, Package, Test, Output, ImportPath string
}

func newGoTest() *goTest { return &goTest{packages: map[string]*goPackage{}} }

func (g *goTest) Line(text string) bool {
	var e goEvent
	switch text = strings.TrimSpace(text); {
	case g.full():
	case strings.HasPrefix(text, "FAIL\t"):
		// Before Go 1.24, a package that did not build was reported in plain text.
		g.fail("%s", strings.Join(strings.Fields(text), " "))
	case !strings.HasPrefix(text, "{"):
	case json.Unmarshal([]byte(text), &e) != nil:
		if strings.Contains(text, `"Action"`) && len(text) < maxLine/2 {
			g.fail("an event is damaged or cut short: %s", clipTo(text, 120))
		}
	case e.Action != "":
		g.sawEvent = true
		g.event(e)
	}
	return false // another package may always follow
}

func (g *goTest) event(e goEvent) {
	switch e.Action {
	case "build-output":
		if g.compiler == "" && !strings.HasPrefix(e.Output, "#") {
			g.compiler = clip(strings.TrimSpace(e.Output))
		}
		return
	case "build-fail":
		name, _, _ := strings.Cut(e.ImportPath, " ")
		g.fail("%s did not build: %s", name, g.compiler)
		return
	}
	p := g.packages[e.Package]
	if p == nil {
		p = &goPackage{running: map[string]*goRunningTest{}}
		g.packages[e.Package] = p
		g.charge(len(e.Package) + maxText)
	}
	if e.Test == "" {
		g.packageEvent(p, e)
	} else {
		g.testEvent(p, e)
	}
}

func (g *goTest) packageEvent(p *goPackage, e goEvent) {
	switch e.Action {
	case "output":
		if strings.HasPrefix(e.Output, "ok  \t") && strings.Contains(e.Output, "\t(cached)") {
			g.fail("the results of %s come from Go's cache, not from this run; add -count=1", e.Package)
		}
		p.output = extend(p.output, strings.TrimSpace(e.Output))
	case "pass", "fail", "skip":
		for _, test := range p.unfinished() {
			g.explain(g.addIn(e.Package, test, result.Fail, neverFinished), p.running[test].output)
			p.failed = true
		}
		if e.Action == "fail" && !p.failed {
			g.fail("package %s failed outside its tests: %s", e.Package, strings.Join(strings.Fields(p.output), " "))
		}
		delete(g.packages, e.Package)
	}
}

func (g *goTest) testEvent(p *goPackage, e goEvent) {
	test := p.running[e.Test]
	switch e.Action {
	case "run":
		if test == nil {
			p.running[e.Test] = &goRunningTest{}
			g.charge(len(e.Test) + maxText)
		}
	case "output":
		line := strings.TrimSpace(e.Output)
		if test != nil && !strings.HasPrefix(line, "=== ") && !strings.HasPrefix(line, "--- ") {
			test.output = extend(test.output, line)
		}
	case "pass", "fail", "skip":
		if test == nil {
			test = &goRunningTest{}
		} else {
			g.size -= len(e.Test) + maxText
			delete(p.running, e.Test)
		}
		c := result.Case{Outcome: result.Outcome(e.Action), Message: test.output}
		switch {
		case c.Outcome == result.Fail:
			p.failed = true
		case c.Outcome == result.Skip:
		case test.subtests.Skipped > 0 && test.subtests.Passed == 0:
			c.Outcome, c.Message = result.Skip, "all its subtests were skipped"
		default:
			c.Message = ""
		}
		g.addIn(e.Package, e.Test, c.Outcome, c.Message)
		if parent := p.parent(e.Test); parent != nil {
			parent.subtests = parent.subtests.plus(count([]result.Case{c}))
		}
	}
}

// parent returns the nearest running test above name, which may itself hold slashes.
func (p *goPackage) parent(name string) *goRunningTest {
	for i := strings.LastIndexByte(name, '/'); i > 0; i = strings.LastIndexByte(name[:i], '/') {
		if test := p.running[name[:i]]; test != nil {
			return test
		}
	}
	return nil
}

// unfinished lists the tests without a result. A benchmark never gets one.
func (p *goPackage) unfinished() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.running)), func(name string) bool {
		return strings.HasPrefix(name, "Benchmark")
	})
}

func (g *goTest) Verdict() Verdict {
	if !g.sawEvent {
		return g.verdict("no tests ran: there are no events; run go test with -json")
	}
	var (
		unfinished string
		running    []string
	)
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		unfinished = "the run was cut short: package " + clip(name) + " has no result"
		for _, test := range g.packages[name].unfinished() {
			running = append(running, clip(qualify(name, test)))
		}
	}
	return g.verdict(unfinished, running...)
}
