package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/result"
)

// expectText is `expect "TEXT"` and `expect /RE/`.
type expectText struct {
	pattern pattern
	within  deadline
}

func parseExpectText(st *statement) (Step, error) {
	p, names, err := st.pattern()
	if err != nil {
		return Step{}, err
	}
	st.scenario.captures = append(st.scenario.captures, names...)
	within, err := st.deadline("within")
	return Step{action: expectText{p, within}, positive: true}, err
}

func (e expectText) run(r *runner, record *result.Step) error {
	compiled, err := e.pattern.compile(r.Captures)
	if err != nil {
		return result.Errorf(result.CheckFailed, "with its captures filled in, %w", err)
	}
	search := compiled.NewSearch(r.Cursor)
	m, found, err := r.find(search, e.within.start(r, record))
	if err != nil {
		return err
	}
	if !found {
		return e.within.missed(r)
	}
	search.Captures(&r.Console, m, r.Captures)
	// A pattern that starts with a line feed matches on the line after it.
	at := m.End - 1
	record.ConsoleLine, record.Observed = r.Console.LineNumber(at), r.Console.Lines(at, 1)[0]
	r.Cursor = m.End
	return nil
}

// find runs the guest until search has a match that was printed by until, and
// that further text has not changed. What follows a fault does not count.
func (r *runner) find(search *console.Search, until time.Duration) (m console.Match, found bool, err error) {
	inTime := r.Console.End()
	look := func() bool {
		if r.heardAt <= until {
			inTime = r.Console.End()
		}
		m, found = search.Find(&r.Console)
		found = found && m.End <= inTime && (len(r.Faults) == 0 || m.Start <= r.Faults[0].At)
		r.Cursor = search.Needs()
		return found
	}
	for {
		if _, err := r.await(until, look); err != nil || !found {
			return m, false, err
		}
		if !m.Open {
			return m, true, nil
		}
		if grew, err := r.awaitMoreText(); err != nil || !grew {
			return m, err == nil, err
		}
	}
}

// awaitMoreText reports whether the guest prints more before it falls quiet.
// A fault or an end counts as quiet here, and is left for the next step.
func (r *runner) awaitMoreText() (bool, error) {
	end := r.Console.End()
	_, err := r.await(r.Machine.Now()+quietTime, func() bool { return r.Console.End() > end || r.inTrouble() })
	return r.Console.End() > end, err
}

// typing is `send` and `write`.
type typing struct {
	text   template
	echoes bool
}

func parseSend(st *statement) (Step, error) {
	text, err := st.text()
	return Step{action: typing{append(text, piece{literal: "\r"}), st.scenario.Settings.Echo != Off}}, err
}

func parseWrite(st *statement) (Step, error) {
	text, err := st.text()
	return Step{action: typing{text, st.scenario.Settings.Echo != Off}}, err
}

func (t typing) run(r *runner, _ *result.Step) error {
	if r.Over {
		return errGuestIsOver
	}
	text := t.text.expand(r.Captures, verbatim)
	// A lone key is a command to a menu or an editor more often than text that comes back.
	if t.echoes && len(text) > 1 {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
			r.Console.Typed(line)
		}
	}
	r.Machine.Write([]byte(text))
	return nil
}

// forbid is `forbid "TEXT"` and `forbid /RE/`.
type forbid struct {
	pattern pattern
	span    deadline
	at      result.Position
}

func parseForbid(st *statement) (Step, error) {
	p, _, err := st.pattern()
	if err != nil {
		return Step{}, err
	}
	span, err := st.deadline("for")
	return Step{action: forbid{p, span, st.at}}, err
}

func (f forbid) run(r *runner, record *result.Step) error {
	b := &ban{Text: f.pattern.expand(r.Captures), IsRegexp: f.pattern.isRegexp, From: r.Cursor, Step: f.at}
	if err := b.start(); err != nil {
		return result.Errorf(result.CheckFailed, "with its captures filled in, %w", err)
	}
	if err := b.look(r, r.Over); err != nil {
		return err
	}
	r.Bans = append(r.Bans, b)
	if !f.span.set {
		return nil
	}
	if err := r.pass(f.span.start(r, record)); err != nil {
		return err
	}
	r.Bans = slices.DeleteFunc(r.Bans, func(other *ban) bool { return other == b })
	return b.look(r, true)
}

// ban is a forbid in force.
type ban struct {
	Text     string
	IsRegexp bool
	From     console.Offset
	Step     result.Position

	search *console.Search
}

func (b *ban) start() error {
	compiled, err := compile(b.Text, b.IsRegexp)
	if err == nil {
		b.search = compiled.NewSearch(b.From)
	}
	return err
}

// look fails if the text has appeared. With ended, no more text will come.
func (b *ban) look(r *runner, ended bool) error {
	m, found := b.search.Find(&r.Console)
	if !found || m.Open && !ended {
		return nil
	}
	return result.Errorf(result.Forbidden, "the guest printed what %v forbids, on line %d of the console: %s",
		b.Step, r.Console.LineNumber(m.End-1), r.Console.Lines(m.End-1, 1)[0])
}
