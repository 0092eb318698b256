package summary

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
)

var ansi = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]`) })

// Live shows a run while it goes on: a line when a gate starts and when it ends
// or, on a terminal, a status line with the running gates and their latest output.
type Live struct {
	Out      io.Writer
	Terminal bool
	Verbose  bool // also print all that the gates print

	mu      sync.Mutex
	running []*activity
	redraw  *time.Timer
}

// activity is a running gate, and the writer of its output.
type activity struct {
	live    *Live
	name    string
	started time.Time
	latest  string
	midLine bool
}

// Began prints where the evidence goes.
func (l *Live) Began(dir string) { fmt.Fprintln(l.Out, "Artifacts:", dir) }

// GateStarted shows that a gate runs.
func (l *Live) GateStarted(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = append(l.running, &activity{live: l, name: name, started: time.Now()})
	if !l.hasStatusLine() {
		fmt.Fprintln(l.Out, "RUN:", name)
	}
	l.draw()
}

// Echo returns the writer for the output of a gate that has started.
func (l *Live) Echo(name string) io.Writer {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := slices.IndexFunc(l.running, func(a *activity) bool { return a.name == name }); at >= 0 && (l.Terminal || l.Verbose) {
		return l.running[at]
	}
	return nil
}

// GateEnded prints a gate's verdict.
func (l *Live) GateEnded(g *result.Gate) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = slices.DeleteFunc(l.running, func(a *activity) bool {
		if a.name == g.Name && a.midLine {
			fmt.Fprintln(l.Out)
		}
		return a.name == g.Name
	})
	if l.hasStatusLine() {
		fmt.Fprint(l.Out, "\r\x1b[K")
	}
	fmt.Fprint(l.Out, Gate(g))
	l.draw()
}

func (l *Live) hasStatusLine() bool { return l.Terminal && !l.Verbose }

// draw rewrites the status line, and again a moment later for as long as a gate runs.
func (l *Live) draw() {
	if l.redraw != nil {
		l.redraw.Stop()
	}
	if !l.hasStatusLine() || len(l.running) == 0 {
		return
	}
	var names []string
	for _, a := range l.running {
		names = append(names, fmt.Sprintf("%s %v", a.name, time.Since(a.started).Truncate(time.Second)))
	}
	// Wrapping is off meanwhile, since a second line could not be erased.
	fmt.Fprintf(l.Out, "\r\x1b[K\x1b[?7lRUN: %s  %s\x1b[?7h", strings.Join(names, ", "), Printable(l.running[0].latest))
	l.redraw = time.AfterFunc(200*time.Millisecond, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.draw()
	})
}

// Write never fails, so that a closed terminal cannot fail a gate.
func (a *activity) Write(p []byte) (int, error) {
	a.live.mu.Lock()
	defer a.live.mu.Unlock()
	if a.live.Verbose && len(p) > 0 {
		_, _ = a.live.Out.Write(p)
		a.midLine = p[len(p)-1] != '\n'
	} else if text := bytes.TrimSpace(p); len(text) > 0 {
		const widest = 200
		text = text[max(0, len(text)-widest):]
		a.latest = string(bytes.TrimSpace(text[bytes.LastIndexAny(text, "\r\n")+1:]))
	}
	return len(p), nil
}
