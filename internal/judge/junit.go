package judge

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// junit reads JUnit XML. Cases are called CLASSNAME.NAME.
type junit struct {
	ledger
	suites  []junitSuite // the open <testsuites> and <testsuite> elements
	current *result.Case // the open <testcase>
	inCause bool         // inside a <failure> or <error> with no message attribute
	depth   int
	rooted  bool
}

// junitSuite is what an element says about the cases inside it.
type junitSuite struct {
	name          string
	first         int
	tests, failed int
	skipped       int
}

func readJUnit(r io.Reader) (Verdict, error) {
	var j junit
	source := &witness{r: r}
	document := newXMLReader(source)
	for !j.full() && j.depth <= maxNesting {
		token, err := document.token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return j.verdict("the XML is damaged or cut short: " + err.Error()), source.readErr
		}
		switch token := token.(type) {
		case xml.StartElement:
			j.open(token)
		case xml.EndElement:
			j.close(token.Name.Local)
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); j.inCause && text != "" {
				j.current.Message = extend(j.current.Message, text)
			}
		}
	}
	switch {
	case j.depth > maxNesting:
		return j.verdict(fmt.Sprintf("the XML nests deeper than the limit of %d", maxNesting)), nil
	case !j.rooted:
		return j.verdict("no tests ran: there is no <testsuite> or <testsuites> element"), nil
	}
	return j.verdict(""), nil
}

func (j *junit) open(e xml.StartElement) {
	j.depth++
	attr := func(name string) string {
		for _, a := range e.Attr {
			if a.Name.Local == name {
				return strings.TrimSpace(a.Value)
			}
		}
		return ""
	}
	switch name := e.Name.Local; {
	case name == "testsuites" || name == "testsuite":
		j.rooted = true
		j.suites = append(j.suites, junitSuite{
			name: clip(attr("name")), first: len(j.cases),
			tests: number(attr("tests")), failed: number(attr("failures")) + number(attr("errors")), skipped: number(attr("skipped")),
		})
	case name == "testcase":
		j.closeCase()
		j.current = &result.Case{
			Suite: attr("classname"), Name: attr("name"),
			Outcome: junitOutcome(attr("status"), attr("result")),
		}
	case (name == "failure" || name == "error") && j.current == nil:
		j.fail("a suite has an <%s> of its own: %s", name, attr("message"))
	case name == "failure" || name == "error":
		j.current.Outcome, j.current.Message = result.Fail, cmp.Or(clip(attr("message")), j.current.Message)
		j.inCause = j.current.Message == ""
	case name == "skipped" && j.current != nil && j.current.Outcome != result.Fail:
		j.current.Outcome, j.current.Message = result.Skip, attr("message")
	}
}

// junitOutcome reads the attributes with which GoogleTest and CTest mark a case.
func junitOutcome(marks ...string) result.Outcome {
	for _, mark := range marks {
		switch strings.ToLower(mark) {
		case "fail", "failed", "failure", "error":
			return result.Fail
		case "notrun", "disabled", "skipped", "suppressed":
			return result.Skip
		}
	}
	return result.Pass
}

func (j *junit) close(name string) {
	j.depth--
	j.inCause = false
	switch name {
	case "testcase":
		j.closeCase()
	case "testsuites", "testsuite":
		suite := j.suites[len(j.suites)-1]
		j.suites = j.suites[:len(j.suites)-1]
		switch seen := count(j.cases[suite.first:]); {
		case suite.failed > 0 && seen.Failed == 0:
			j.fail("<%s name=%q> counts %d failures or errors that no case shows", name, suite.name, suite.failed)
		case suite.name == "pytest": // It counts subtests, and lists only their parents.
		case suite.tests > seen.total()+max(0, suite.skipped-seen.Skipped): // Some writers count skipped tests and leave them out.
			j.fail("<%s name=%q> counts %d tests and holds %d", name, suite.name, suite.tests, seen.total())
		}
	}
}

func (j *junit) closeCase() {
	if c := j.current; c != nil {
		j.addIn(c.Suite, c.Name, c.Outcome, c.Message)
	}
	j.current, j.inCause = nil, false
}
