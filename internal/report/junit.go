package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
)

type junitCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitDocument struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite struct {
		Name      string `xml:"name,attr"`
		Timestamp string `xml:"timestamp,attr"`
		junitCounts
		Cases []junitCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test case for each scenario, and for each case of its suites.
// A scenario that was not run is skipped only where another's failure keeps the report red.
func WriteJUnit(w io.Writer, run *result.Run) error {
	var doc junitDocument
	add := func(c junitCase) {
		doc.Suite.Cases = append(doc.Suite.Cases, c)
		doc.Tests++
		switch {
		case c.Failure != nil:
			doc.Failures++
		case c.Error != nil:
			doc.Errors++
		case c.Skipped != nil:
			doc.Skipped++
		}
	}
	anyFailed := run.Count(result.Fail) > 0
	for i := range run.Scenarios {
		s := &run.Scenarios[i]
		c := junitCase{Name: s.Name, Class: strings.Trim(s.Board+"."+s.Backend, "."), File: s.File, Time: junitTime(s.HostTime)}
		problem := &junitProblem{Message: s.Reason, Type: string(s.Cause), Text: strings.Join(append([]string{s.Reason}, Details(s, true)...), "\n")}
		switch {
		case s.Outcome == result.Fail:
			c.Failure = problem
		case s.Outcome == result.NotRun && anyFailed && s.Cause == "":
			c.Skipped = &junitProblem{Message: "not run: " + s.Reason}
		case s.Outcome == result.NotRun:
			problem.Message = "not run: " + s.Reason
			c.Error = problem
		}
		add(c)
		for _, step := range s.Steps {
			for _, one := range step.Cases {
				add(suiteCase(s, one))
			}
		}
	}
	doc.Time = junitTime(run.HostTime)
	doc.Suite.Name, doc.Suite.Timestamp, doc.Suite.junitCounts = "voln-vp", run.Started.UTC().Format("2006-01-02T15:04:05"), doc.junitCounts

	// The encoder replaces what XML cannot hold, such as a guest's ESC.
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func suiteCase(s *result.Scenario, one result.Case) junitCase {
	c := junitCase{Name: one.Name, Class: s.Name, File: s.File, Time: junitTime(0)}
	switch one.Outcome {
	case result.Pass:
	case result.Skip:
		c.Skipped = &junitProblem{Message: one.Message}
	default:
		c.Failure = &junitProblem{Message: one.Message, Text: one.Message}
	}
	return c
}

func junitTime(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
