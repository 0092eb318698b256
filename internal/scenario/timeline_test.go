package scenario_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// timeline is a machine whose guest does fixed things at fixed times.
type timeline struct {
	events   []machine.Event
	readSize int
	now      time.Duration
	typed    string
	counts   []machine.Count // after each step
}

func says(milliseconds int, text string) machine.Event {
	return machine.Event{Kind: machine.Output, At: time.Duration(milliseconds) * time.Millisecond, Data: []byte(text)}
}

func does(milliseconds int, kind machine.EventKind, code int) machine.Event {
	return machine.Event{Kind: kind, At: time.Duration(milliseconds) * time.Millisecond, Code: code, Reason: "lockup"}
}

func (m *timeline) Run(_ context.Context, until time.Duration, observe machine.Observer) error {
	for len(m.events) > 0 && m.events[0].At <= until {
		e := m.events[0]
		if len(e.Data) > m.readSize {
			e.Data, m.events[0].Data = e.Data[:m.readSize], e.Data[m.readSize:]
		} else {
			m.events = m.events[1:]
		}
		if m.now = e.At; observe(e) || e.Kind == machine.Exit || e.Kind == machine.Abort {
			return nil
		}
	}
	if until == machine.Forever {
		return result.Errorf(result.Watchdog, "the watchdog fired")
	}
	m.now = until
	return nil
}

func (m *timeline) Drain(ctx context.Context, observe machine.Observer) error {
	return m.Run(ctx, m.now, observe)
}
func (m *timeline) Reset(ctx context.Context, observe machine.Observer) error {
	return m.Drain(ctx, observe)
}
func (m *timeline) Now() time.Duration                             { return m.now }
func (m *timeline) Write(input []byte)                             { m.typed += string(input) }
func (m *timeline) Close() error                                   { return nil }
func (m *timeline) Read32(context.Context, uint64) (uint32, error) { return 0xc0ffee, nil }

func (m *timeline) Instructions(context.Context) (count machine.Count, err error) {
	if len(m.counts) > 0 {
		count, m.counts = m.counts[0], m.counts[1:]
	}
	return count, nil
}

func variables(name string) (string, bool) {
	value, isSet := map[string]string{"DOTTED": "a.c", "EMPTY": "", "DIR": "my dir", "API_TOKEN": "s3cr3t-value"}[name]
	return value, isSet
}

func (m *timeline) play(t *testing.T, text string) (*result.Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	sc, err := (&scenario.Loader{LookupEnv: variables}).Load(testenv.Write(t, dir, "a.scenario", text))
	if err != nil {
		t.Fatal(err)
	}
	session := scenario.Session{Scenario: sc, Machine: m, Record: &result.Scenario{}, Dir: dir}
	session.Plan.Abilities = machine.CountsInstructions
	session.Symbols = func() (*image.Symbols, error) { return nil, errors.New("no symbols") }
	return session.Record, session.Run(t.Context())
}

func TestTimelines(t *testing.T) {
	type events = []machine.Event
	const (
		panicked = "Kernel panic - not syncing: boom\n"
		ztest    = "Running TESTSUITE s\nSTART - t\nE: >>> ZEPHYR FATAL ERROR 3\n"
		ztestEnd = " PASS - t in 0.1 seconds\nTESTSUITE s succeeded\nPROJECT EXECUTION SUCCESSFUL\n"
	)
	for name, test := range map[string]struct {
		guest events
		steps string
		cause result.Cause
	}{
		"in order":                    {events{says(1, "a b")}, `expect "a"; expect "b"`, ""},
		"out of order":                {events{says(1, "b a")}, `expect "a"; expect "b" within 1s`, result.Missed},
		"one text is one match":       {events{says(1, "a")}, `expect "a"; expect "a" within 1s`, result.Missed},
		"just in time":                {events{says(10, "a")}, `expect "a" within 10ms`, ""},
		"just too late":               {events{says(11, "a")}, `expect "a" within 10ms`, result.Missed},
		"deadlines start at the step": {events{says(8, "a"), says(16, "b")}, `expect "a"; expect "b" within 10ms`, ""},
		"text outlasts a wait":        {events{says(1, "a")}, `wait 1s; expect "a" within 0`, ""},

		"a number in two reads":      {events{says(1, "n=1"), says(9, "2 ")}, `expect /n=(?P<n>\d+)/; check ${n} == 12`, ""},
		"a number before silence":    {events{says(1, "n=1")}, `expect /n=(?P<n>\d+)/ within 5ms; check ${n} == 1`, ""},
		"a line that goes on":        {events{says(1, "n=1"), says(9, "2\n")}, `expect /n=1$/ within 1s`, result.Missed},
		"a number finished late":     {events{says(1, "n=1"), says(9, "2 ")}, `expect /n=\d+/ within 5ms`, result.Missed},
		"a pattern that spans lines": {events{says(1, "a\nb\n"), says(50, "x\n"), says(90, "x\n"), does(95, machine.Reset, 0)}, `settle 0; expect /(?s)a.*b/`, ""},
		"a variable is plain text":   {events{says(1, "abc")}, `expect /${DOTTED}/ within 1s`, result.Missed},
		"a capture in a pattern":     {events{says(1, "id=a+b again a+b")}, `expect /id=(?P<id>\S+) /; expect /again ${id}/`, ""},
		"an empty capture":           {events{says(1, "id= x")}, `expect /id=(?P<id>\S*) /; expect "${id}"`, result.CheckFailed},

		"forbidden later":           {events{says(1, "a"), says(50, "bad")}, `forbid "bad"; expect "a"`, result.Forbidden},
		"forbidden already":         {events{says(1, "a bad b")}, `expect "a"; wait 5ms; forbid "bad"; expect "b"`, result.Forbidden},
		"forbidden before a match":  {events{says(1, "bad x")}, `expect "x"; forbid "bad"`, ""},
		"forbidden at the very end": {events{says(1, "a error")}, `forbid /error\b/; expect "a"`, result.Forbidden},
		"a longer word":             {events{says(1, "a error"), says(2, "s=0")}, `forbid /error\b/; expect "a"`, ""},
		"forbidden for a while":     {events{says(9, "bad")}, `forbid "bad" for 10ms; expect "bad"`, result.Forbidden},
		"allowed after that":        {events{says(11, "bad")}, `forbid "bad" for 10ms; expect "bad"`, ""},

		"a panic while settling":      {events{says(1, "a\n"), says(100, panicked)}, `expect "a"`, result.GuestFault},
		"a panic after settling":      {events{says(1, "a\n"), says(200, panicked)}, `expect "a"`, ""},
		"a panic in the drain":        {events{says(1, "a\n"+panicked)}, `settle 0s; expect "a"`, result.GuestFault},
		"a match after a panic":       {events{says(1, panicked+"ready")}, `expect "ready"; expect panic`, result.GuestFault},
		"a panic matched as text":     {events{says(1, panicked)}, `expect "Kernel panic"`, result.GuestFault},
		"a panic before a reset step": {events{says(1, "a\n"+panicked)}, `expect "a"; reset`, result.GuestFault},
		"an expected panic":           {events{says(1, "a\n"+panicked+panicked), does(2, machine.Reset, 0)}, `expect "a"; expect panic; expect "syncing: boom"`, ""},
		"no panic":                    {events{says(1, "a")}, `expect panic within 1s`, result.Missed},
		"a panic after the reboot":    {events{says(1, panicked), does(2, machine.Reset, 0), says(3, panicked)}, `expect panic; expect reset`, result.GuestFault},
		"a lockup":                    {events{does(1, machine.Abort, 0)}, `expect "a"`, result.GuestFault},
		"an expected lockup":          {events{does(1, machine.Abort, 0)}, `expect panic`, ""},

		"an exit too early":     {events{does(1, machine.Exit, 0)}, `expect "a"`, result.UnexpectedExit},
		"a bad exit afterwards": {events{says(1, "a"), does(2, machine.Exit, 3)}, `expect "a"`, result.UnexpectedExit},
		"an exit in a wait":     {events{says(1, "a"), does(2, machine.Exit, 0)}, `expect "a"; wait 1s`, result.UnexpectedExit},
		"the wrong code":        {events{does(1, machine.Exit, 3)}, `expect exit 0`, result.UnexpectedExit},
		"a panic, then exit 0":  {events{says(1, panicked), does(1, machine.Exit, 0)}, `expect exit 0`, result.GuestFault},
		"forbid after an exit":  {events{says(1, "bad"), does(2, machine.Exit, 0)}, `expect exit 0; forbid "bad"`, result.Forbidden},
		"typing at no one":      {events{does(1, machine.Exit, 0)}, `expect exit 0; send "x"`, result.Missed},
		"text of the last boot": {events{says(1, "a"), does(2, machine.Reset, 0)}, `expect reset; expect "a" within 1s`, result.Missed},
		"text before a reset":   {events{says(1, "a a")}, `expect "a"; reset; expect "a" within 1s`, result.Missed},

		"a suite with its own fault": {events{says(1, ztest+ztestEnd)}, `expect suite ztest`, ""},
		"a suite that hangs in it":   {events{says(1, ztest)}, `expect suite ztest`, result.GuestFault},
		"a panic after a suite":      {events{says(1, ztest+ztestEnd+"ZEPHYR FATAL ERROR\n")}, `expect suite ztest`, result.GuestFault},
		"a panic before a suite":     {events{says(1, panicked+"1..1\nok 1\n")}, `expect suite tap`, result.GuestFault},
		"an oops before a suite":     {events{says(1, "kernel BUG at a.c:1!\n1..1\nok 1\n")}, `expect suite tap`, result.GuestFault},
		"an oops within a suite":     {events{says(1, "1..1\nkernel BUG at a.c:1!\nok 1\n")}, `expect suite tap`, ""},
		"a failed case":              {events{says(1, "1..2\nok 1\nnot ok 2\n")}, `expect suite tap`, result.SuiteFailed},
		"a suite cut short":          {events{says(1, "1..2\nok 1\n"), does(2, machine.Exit, 0)}, `expect suite tap`, result.UnexpectedExit},
		"a suite with no last LF":    {events{says(1, "1..1\nok 1"), does(2, machine.Exit, 0)}, `expect suite tap`, ""},
		"an empty suite":             {events{says(1, "\n0 Tests 0 Failures 0 Ignored \nOK\n")}, `expect suite unity`, result.SuiteFailed},

		"numbers":           {events{says(1, "010 ")}, `expect /(?P<n>\d+) /; check ${n} == 10; check 0x${n} == 16; check ${n} > 9.5; check ${n} != "10"`, ""},
		"large numbers":     {events{says(1, "a")}, `expect "a"; check 0xffffffffffffffff == 0xfffffffffffffffe`, result.CheckFailed},
		"junk is no number": {events{says(1, "n=nan ")}, `expect /n=(?P<n>\w+) /; check ${n} != 0`, result.CheckFailed},
		"memory":            {events{says(1, "a")}, `expect "a"; check mem32[0x100+4] == 0xc0ffee`, ""},

		"a flood that no step reads": {events{says(1, strings.Repeat("0123456789\n", 1<<20)+"a")}, `wait 1s; expect "a"`, result.ConsoleFlood},
		"a flood that a step reads":  {events{says(1, strings.Repeat("0123456789\n", 1<<20)+"a")}, `expect "a"`, ""},
	} {
		sizes := []int{1, 7, 1 << 16}
		if strings.Contains(name, "flood") {
			sizes = sizes[2:]
		}
		for _, size := range sizes {
			m := &timeline{events: append(events{}, test.guest...), readSize: size}
			if _, err := m.play(t, strings.ReplaceAll(test.steps, "; ", "\n")); result.CauseOf(err) != test.cause {
				t.Errorf("%s, in reads of %d: got %q (%v), want %q", name, size, result.CauseOf(err), err, test.cause)
			}
		}
	}
}

func TestAnInexactCountMustHoldAtBothBounds(t *testing.T) {
	for check, holds := range map[string]bool{">= 80": true, "<= 120": true, "< 110": false, "> 90": false, "== 100": false, "!= 100": false, "!= 7": true} {
		m := &timeline{counts: []machine.Count{{Least: 0, Most: 20}, {Least: 100, Most: 120}}}
		if _, err := m.play(t, "wait 1ms\nwait 1ms\ncheck instructions "+check); (err == nil) != holds {
			t.Errorf("instructions %s: %v", check, err)
		}
	}
}

func TestAMissSaysWhyVisibleTextDidNotCount(t *testing.T) {
	for guest, isExplained := range map[string]bool{"status: ok\n": true, "what?\n": false, "status\nwhat?\n": false} {
		m := &timeline{events: []machine.Event{says(1, guest)}, readSize: 100}
		if _, err := m.play(t, "send \"status\"\nexpect \"status: ok\" within 1s"); strings.Contains(err.Error(), "`echo off`") != isExplained {
			t.Errorf("after %q: %v", guest, err)
		}
	}
}

func TestRecordsAndTyping(t *testing.T) {
	m := &timeline{events: []machine.Event{says(3, "one\r\ntwo s3cr3t-value\r\n")}, readSize: 100}
	record, err := m.play(t, "send \"$x $${y} ${API_TOKEN}\" # why\nwrite \"\\x03\"\nexpect \"two\"\nexpect \"z\" within 1s\nsend \"\"")
	if want := "$x ${y} s3cr3t-value\r\x03"; m.typed != want {
		t.Errorf("typed %q, want %q", m.typed, want)
	}
	steps := record.Steps
	if steps[0].Text != `send "$x $${y} ${API_TOKEN}"` || steps[2].ConsoleLine != 2 || steps[2].Observed != "two ***" || steps[2].GuestTime != 3*time.Millisecond ||
		steps[3].Outcome != result.Fail || steps[4].Outcome != result.NotRun || !strings.Contains(err.Error(), "a.scenario:4: ") {
		t.Errorf("%v\n%+v", err, steps)
	}
}
