package gate

import (
	"fmt"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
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
	switch more := len(failed) - mostNamed; {
	case len(failed) == 0:
		return nil
	case more > 0:
		failed = append(failed[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	return result.Errorf(result.NotVerified, "%s", strings.Join(failed, "\n"))
}
