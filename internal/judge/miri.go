package judge

import "strings"

// miri reads libtest's output together with the interpreter's diagnostics. A
// leak is reported after the test result, so a diagnostic anywhere fails.
type miri struct {
	*libtest
	finding string
	// locate counts down the lines in which the finding's location may still come.
	locate int
}

// A diagnostic may share a line with the unfinished "test NAME ... ".
var miriStop = pattern(`error: ((?:Undefined Behavior|unsupported operation|memory leaked|` +
	`(?:deadlock: )?the evaluated program|abnormal termination|resource exhaustion|` +
	`post-monomorphization error|the main thread terminated without waiting).*)|(FAILING SEED: \d+)`)

func (m *miri) Line(text string) bool {
	switch location, isLocation := strings.CutPrefix(strings.TrimSpace(text), "--> "); {
	case m.finding == "" && (strings.Contains(text, "error: ") || strings.Contains(text, "FAILING SEED")):
		if found := miriStop().FindStringSubmatch(text); found != nil {
			m.finding, m.locate = clip(strings.TrimSuffix(strings.TrimSpace(found[1]+found[2]), ", allocated here:")), 4
		} else if strings.HasPrefix(text, "error: aborting due to") {
			m.fail("Miri stopped with an error")
		}
	case m.locate > 0 && isLocation:
		m.finding, m.locate = m.finding+" at "+clip(location), 0
	case m.locate > 0:
		m.locate--
	}
	return m.libtest.Line(text)
}

func (m *miri) Verdict() Verdict {
	v := m.libtest.Verdict()
	if m.finding != "" {
		v.Passed, v.Reason = false, "Miri found: "+m.finding
	}
	return v
}
