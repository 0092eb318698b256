package scenario

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// port is the UART that a step talks on, as in `send uart0 "ping"`.
type port string

// theConsole is the port of a step that names none.
const theConsole port = ""

func (p port) String() string {
	if p == theConsole {
		return "the console"
	}
	return string(p)
}

func (p port) logName() string { return string(p) + ".log" }

// startsWithPort reports whether a UART's name comes next, with more after it.
func (st *statement) startsWithPort() bool {
	return len(st.tokens) > 1 && st.tokens[0].kind == wordToken && strings.HasPrefix(strings.ToLower(st.tokens[0].text), "uart")
}

// port reads a UART's name if one comes next.
func (st *statement) port() port {
	if !st.startsWithPort() {
		return theConsole
	}
	name := st.tokens[0].text
	st.tokens = st.tokens[1:]
	return port(strings.ToLower(name))
}

func (p port) needs() machine.Ability {
	if p == theConsole {
		return 0
	}
	return machine.HasSignals
}

func (p port) check(t Target) error {
	if ports := t.Plan.Header.Ports; p != theConsole && !slices.Contains(ports, string(p)) {
		return fmt.Errorf("the board has no %v%s", p, textfile.Suggest(string(p), ports))
	}
	return nil
}

// portText is what the guest has sent on a port. It is not watched for faults.
type portText struct {
	Text   console.Console
	Cursor console.Offset // the end of the previous match
	Logged int64
	// Overrun is set once text has been dropped that a later step would have read.
	Overrun bool
	// Garbled says why some of the text since the last `baud` step could not be read.
	Garbled string
}

func (r *runner) portText(p port) *portText {
	if r.Ports[p] == nil {
		r.Ports = overlay(r.Ports, map[port]*portText{p: {}})
	}
	return r.Ports[p]
}

// reading returns a port's text, and the end of the previous match in it.
func (r *runner) reading(p port) (*console.Console, *console.Offset) {
	if p == theConsole {
		return &r.Console, &r.Cursor
	}
	t := r.portText(p)
	if t.Overrun {
		r.fail(result.Errorf(result.ConsoleFlood, "the guest sent more than the limit of %d MiB on %v with no `expect` to read it", maxUnread>>20, p))
	}
	return &t.Text, &t.Cursor
}

// garbled is the failure of a step that depends on all of a port's text, if some was unreadable.
func (r *runner) garbled(p port) error {
	if t := r.Ports[p]; t != nil && t.Garbled != "" {
		return result.Errorf(result.Missed, "the output of %v is garbled: %s", p, t.Garbled)
	}
	return nil
}

func (r *runner) hearPort(p port, raw []byte, garbled string) {
	t := r.portText(p)
	if t.Logged += int64(len(raw)); t.Logged > MaxConsole {
		r.fail(result.Errorf(result.ConsoleFlood, "the guest sent more than the limit of %d MiB on %v", MaxConsole>>20, p))
		return
	}
	log, err := r.portLog(p)
	if err == nil {
		_, err = log.Write(raw)
	}
	r.fail(err)

	if garbled != "" {
		t.Garbled, raw = garbled, []byte(string(utf8.RuneError))
	}
	t.Text.Add(raw)
	if t.Text.End()-t.Cursor > maxUnread {
		t.Cursor, t.Overrun = t.Text.End(), true
	}
	needs := t.Cursor
	for _, b := range r.Bans {
		if b.Port == p {
			r.fail(b.look(r, false))
			needs = min(needs, b.search.Needs())
		}
	}
	t.Text.Discard(needs)
}

func (r *runner) flushPorts() {
	for _, t := range r.Ports {
		t.Text.Flush()
	}
}

// withLastOutput adds to a failure what a port last carried, as the report does for the console.
func (r *runner) withLastOutput(p port, failure error) error {
	const mostShown = 3
	if p == theConsole {
		return failure
	}
	if r.portLogs[p] == nil {
		return fmt.Errorf("%w; nothing has left %v's transmit pin", failure, p)
	}
	lines := r.portLogs[p].tail()
	return fmt.Errorf("%w; %s ends with %q", failure, p.logName(), strings.Join(lines[max(0, len(lines)-mostShown):], "\n"))
}

// portLog returns a port's raw log, which exists once there is something to put in it.
func (r *runner) portLog(p port) (*consoleLog, error) {
	if log := r.portLogs[p]; log != nil {
		return log, nil
	}
	log, err := createConsoleLog(filepath.Join(r.Dir, p.logName()), r.log.masker, nil)
	if err == nil {
		r.portLogs = overlay(r.portLogs, map[port]*consoleLog{p: log})
	}
	return log, err
}

func (r *runner) closePorts() (err error) {
	for _, log := range r.portLogs {
		err = errors.Join(err, log.Close())
	}
	return err
}

func (r *runner) savePorts() (err error) {
	for p, log := range r.portLogs {
		err = errors.Join(err, log.masked.Close(), evidence.Replace(r.Save.file(p.logName()), func(w io.Writer) error {
			return evidence.CopyTo(w, log.file.Name())
		}))
	}
	return err
}

func (r *runner) resumePorts() error {
	for p, t := range r.Ports {
		if t.Logged == 0 {
			continue
		}
		log, err := r.portLog(p)
		if err != nil {
			return err
		}
		if err := evidence.CopyTo(log.file, r.Resume.file(p.logName())); err != nil {
			return err
		}
	}
	return nil
}
