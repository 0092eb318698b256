package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/result"
)

// expectText is `expect "TEXT"` and `expect /RE/`.
type expectText struct {
	port
	pattern pattern
	within  deadline
}

func parseExpectText(st *statement) (Step, error) {
	port := st.port()
	p, names, err := st.pattern()
	if err != nil {
		return Step{}, err
	}
	st.scenario.captures = append(st.scenario.captures, names...)
	within, err := st.deadline("within")
	return Step{action: expectText{port, p, within}, needs: port.needs(), positive: true}, err
}

func (e expectText) run(r *runner, record *result.Step) error {
	compiled, err := e.pattern.compile(r.Captures)
	if err != nil {
		return result.Errorf(result.CheckFailed, "with its captures filled in, %w", err)
	}
	text, cursor := r.reading(e.port)
	search := compiled.NewSearch(*cursor)
	m, found, err := r.find(e.port, search, e.within.start(r, record))
	if err == nil && !found {
		err = r.withLastOutput(e.port, e.within.missed(r))
	}
	if err != nil {
		return r.withEchoHint(e.port, compiled, err)
	}
	search.Captures(text, m, r.Captures)
	// A pattern that starts with a line feed matches on the line after it.
	at := m.End - 1
	if record.Observed = text.Lines(at, 1)[0]; e.port == theConsole {
		record.ConsoleLine = text.LineNumber(at)
	}
	*cursor = m.End
	return nil
}

// withEchoHint says why text that the user will see at the console's end did not count.
func (r *runner) withEchoHint(p port, wanted *console.Pattern, failure error) error {
	has := func(text *console.Console) bool {
		_, found := wanted.NewSearch(text.Base).Find(text)
		return found
	}
	var shown console.Console
	lines := r.log.tail()
	shown.Add([]byte(strings.Join(lines[max(0, len(lines)-tailLines):], "\n")))
	if p != theConsole || !r.Console.HasEcho() || !has(&shown) || has(&r.Console) {
		return failure
	}
	return fmt.Errorf("%w\nit is only in what was taken for the echo of sent text; if this guest does not echo, write `echo off`", failure)
}

// find runs the guest until search has a match that was printed by until, and
// that further text has not changed. What follows a fault does not count.
func (r *runner) find(p port, search *console.Search, until time.Duration) (m console.Match, found bool, err error) {
	text, cursor := r.reading(p)
	inTime := text.End()
	look := func() bool {
		if r.heardAt <= until {
			inTime = text.End()
		}
		m, found = search.Find(text)
		found = found && m.End <= inTime && (len(r.Faults) == 0 || p == theConsole && m.Start <= r.Faults[0].At)
		if *cursor = search.Needs(); !found {
			r.fail(r.garbled(p))
		}
		return found
	}
	for {
		if _, err := r.await(until, look); err != nil || !found {
			return m, false, err
		}
		if text.Settles(m) {
			return m, true, nil
		}
		if grew, err := r.awaitMoreText(text); err != nil || !grew {
			return m, err == nil, err
		}
	}
}

// awaitMoreText reports whether the guest prints more before it falls quiet.
// A fault or an end counts as quiet here, and is left for the next step.
func (r *runner) awaitMoreText(text *console.Console) (bool, error) {
	end := text.End()
	_, err := r.await(r.Machine.Now()+quietTime, func() bool { return text.End() > end || r.inTrouble() })
	return text.End() > end, err
}

// typing is `send` and `write`.
type typing struct {
	port
	text   template
	echoes bool
}

func parseSend(st *statement) (Step, error) {
	port := st.port()
	text, err := st.text()
	return Step{action: typing{port, append(text, piece{literal: "\r"}), st.scenario.Settings.Echo != Off}, needs: port.needs()}, err
}

func parseWrite(st *statement) (Step, error) {
	port := st.port()
	text, err := st.text()
	return Step{action: typing{port, text, st.scenario.Settings.Echo != Off}, needs: port.needs()}, err
}

func (t typing) run(r *runner, _ *result.Step) error {
	if r.Over {
		return errGuestIsOver
	}
	text := t.text.expand(r.Captures, verbatim)
	// A lone key is a command to a menu or an editor more often than text that comes back.
	if output, _ := r.reading(t.port); t.echoes && len(text) > 1 {
		output.Typed(text)
	}
	if t.port != theConsole {
		return r.signals().Write(r.ctx, string(t.port), []byte(text))
	}
	r.Machine.Write([]byte(text))
	return nil
}

// forbid is `forbid "TEXT"` and `forbid /RE/`.
type forbid struct {
	port
	pattern pattern
	span    deadline
	at      result.Position
}

func parseForbid(st *statement) (Step, error) {
	port := st.port()
	p, _, err := st.pattern()
	if err != nil {
		return Step{}, err
	}
	span, err := st.deadline("for")
	return Step{action: forbid{port, p, span, st.at}, needs: port.needs()}, err
}

func (f forbid) run(r *runner, record *result.Step) error {
	_, cursor := r.reading(f.port)
	b := &ban{Port: f.port, Text: f.pattern.expand(r.Captures), IsRegexp: f.pattern.isRegexp, From: *cursor, Step: f.at}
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
	Port     port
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
	text, _ := r.reading(b.Port)
	m, found := b.search.Find(text)
	if !found || !text.Settles(m) && !ended {
		return r.garbled(b.Port)
	}
	return result.Errorf(result.Forbidden, "the guest printed what %v forbids, on line %d of %v: %s",
		b.Step, text.LineNumber(m.End-1), b.Port, text.Lines(m.End-1, 1)[0])
}
