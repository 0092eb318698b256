package gate

import (
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// AddCase records a rule or a fixture, which passed if problem is empty.
func (s *Session) AddCase(name, problem string) {
	c := result.GateCase{Name: name, Outcome: result.Pass, Reason: problem}
	if problem != "" {
		c.Outcome = result.Fail
	}
	s.Record.Cases = append(s.Record.Cases, c)
}

// CaseFailure names the first few cases that failed. It is nil if none did.
func (s *Session) CaseFailure() error {
	const mostNamed = 3
	var failed []string
	for _, c := range s.Record.Cases {
		if c.Outcome == result.Fail {
			failed = append(failed, c.Name+": "+c.Reason)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return result.Errorf(result.NotVerified, "%s", textfile.Some(failed, mostNamed, "\n"))
}
