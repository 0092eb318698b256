package scenario

import (
	"bytes"
	"slices"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/result"
)

// longestSuiteLine is where a line with no end is cut.
const longestSuiteLine = 64 << 10

// expectSuite is `expect suite FORMAT`.
type expectSuite struct {
	format string
	within deadline
}

func parseExpectSuite(st *statement) (Step, error) {
	format, err := st.choice("ztest", "unity", "tap", "ktap")
	if err != nil {
		return Step{}, err
	}
	if format == "ktap" {
		format = "tap"
	}
	within, err := st.deadline("within")
	return Step{action: expectSuite{format, within}, positive: true}, err
}

func (e expectSuite) run(r *runner, record *result.Step) error {
	suite, err := judge.NewSuite(e.format)
	if err != nil {
		return err
	}
	reader := suiteReader{runner: r, suite: suite}
	done, err := r.await(e.within.start(r, record), reader.read)
	if err == nil && reader.fatal {
		err = r.trouble()
	}

	verdict := suite.Verdict()
	record.Cases, record.ConsoleLine = verdict.Cases, r.Console.LineNumber(max(r.Cursor-1, r.Console.Base))
	for i, c := range record.Cases {
		record.Cases[i].Name, record.Cases[i].Message = r.log.masker.String(c.Name), r.log.masker.String(c.Message)
	}
	cause := result.CauseOf(err)
	switch {
	case done && err == nil && verdict.Passed:
		return nil
	case done && err == nil:
		return result.Errorf(result.SuiteFailed, "%s", verdict.Reason)
	case err != nil && (cause.Party() != result.Guest || cause == result.GuestFault):
		return err
	case reader.lastFault != "":
		return result.Errorf(result.GuestFault, "the suite did not finish after %s", reader.lastFault)
	case err == nil:
		err = e.within.missed(r)
	}
	return result.Errorf(result.CauseOf(err), "%w; %s", err, verdict.Reason)
}

// suiteReader feeds a suite the console's lines. Suites provoke faults on
// purpose, so it passes over all but those that no guest survives.
type suiteReader struct {
	*runner
	suite     judge.GuestSuite
	fatal     bool
	lastFault string
}

// ends reports whether a fault ends the scenario. A suite that has not begun provokes none.
func (s *suiteReader) ends(f console.Fault) bool { return f.Fatal || !s.suite.Begun() }

func (s *suiteReader) read() (done bool) {
	for !done {
		line, _, whole := bytes.Cut(s.Console.From(s.Cursor), []byte{'\n'})
		if !whole && len(line) < longestSuiteLine && (s.End == nil || len(line) == 0) {
			break
		}
		end := min(s.Cursor+console.Offset(len(line))+1, s.Console.End())
		if s.fatal = slices.ContainsFunc(s.Faults, func(f console.Fault) bool { return f.At < end && s.ends(f) }); s.fatal {
			return true
		}
		s.Cursor, done = end, s.suite.Line(string(line))
		for _, fault := range s.dropPassedFaults() {
			s.lastFault = fault.Describe(&s.Console)
		}
	}
	if !done && len(s.Faults) > 0 { // In the unfinished line.
		if s.fatal = slices.ContainsFunc(s.Faults, s.ends); s.fatal {
			return true
		}
		s.lastFault, s.Faults = s.Faults[0].Describe(&s.Console), nil
	}
	return done
}
