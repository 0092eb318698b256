package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// scenarioView is one scenario's part of a page.
type scenarioView struct {
	*markup.Page
	*result.Scenario
	id     string // starts the ids of all its elements
	runDir string
}

const (
	longestReason = 4000
	longestLine   = 300
)

func (v *scenarioView) put(unfolded bool) {
	v.Put(`<details class="item {}" id="{}"`, markup.ToneOf(v.Scenario.Outcome), v.id)
	if unfolded {
		v.Put(` open`)
	}
	v.Put(`>`)
	v.putSummary()
	v.Put(`<div class="body">`)
	switch size := v.Size(); {
	case size < excerptsUpTo:
		log := v.readConsole()
		v.putFailure()
		v.putCloseUp()
		v.putSteps(log)
		v.putSignals()
		v.putTripwire()
		v.putConsole(log)
		v.putSetup()
	case size < stepsUpTo:
		v.putFailure()
		v.putSteps(nil)
		v.putTripwire()
		v.putPointers()
	default:
		v.Put(`<p>{}</p>`, markup.Shorten(v.Reason, longestLine))
		v.putPointers()
	}
	v.Put("</div></details>\n")
}

func (v *scenarioView) putSummary() {
	v.Put(`<summary>`)
	v.Page.Outcome(v.Scenario.Outcome)
	v.Put(`<b>{}</b> <span class="quiet">{}</span> `, v.Name, targetOf(v.Scenario))
	for _, tag := range v.Tags {
		v.Put(`<span class="tag neutral">{}</span> `, tag)
	}
	if n := unallowed(v.Scenario); n > 0 {
		v.Put(`<span class="tag warning">{}</span> `, markup.Count(n, "unmodelled place"))
	}
	if v.HostTime > 0 {
		v.Put(`<time>{}</time>`, Duration(v.HostTime))
	} else {
		v.Put(`<time></time>`)
	}
	if v.Reason != "" {
		v.Put(` <span class="why">{}</span>`, markup.Shorten(v.Reason, longestLine))
	}
	v.Put(`</summary>`)
}

// targetOf says what a scenario ran on. One that was never prepared has no target.
func targetOf(s *result.Scenario) string {
	if s.Board == "" {
		return ""
	}
	return s.Board + " on " + s.Backend
}

// unallowed counts the unmodelled places that a scenario touched without an allowance.
func unallowed(s *result.Scenario) (n int) {
	for _, access := range s.Unmodelled {
		if access.AllowedBy == "" {
			n++
		}
	}
	return n
}

// failedStep returns the index of the step that failed, or -1.
func (v *scenarioView) failedStep() int {
	return slices.IndexFunc(v.Steps, func(step result.Step) bool { return step.Outcome == result.Fail })
}

func (v *scenarioView) putFailure() {
	if v.Reason == "" {
		return
	}
	v.Put(`<div class="notice {}">`, markup.ToneOf(v.Scenario.Outcome))
	reason := v.Reason
	if i := v.failedStep(); i >= 0 {
		step := &v.Steps[i]
		reason = strings.TrimPrefix(reason, fmt.Sprintf("%v: %s: ", step.Position, step.Text))
		v.Put(`<p><code><a href="#{}">{}</a>  {}</code></p>`, v.stepID(i), step.Position, markup.Shorten(step.Text, longestLine))
	}
	lead, rest, _ := strings.Cut(markup.Shorten(reason, longestReason), "\n")
	v.Put(`<p class="lead">{}</p>`, lead)
	if rest != "" {
		v.Put("<pre>\n{}</pre>", rest)
	}
	if v.Cause != "" {
		v.Put(`<p class="quiet">At fault: the {} ({}). Exit code {}.</p>`, v.Party, v.Cause, v.ExitCode)
	}
	for _, frame := range v.Frames {
		v.Put(`<p><code>{} is in <b>{}</b></code></p>`, frame.Address, frame.Function)
	}
	// Where a signal was missed, its plot tells more than the console does.
	if _, plotted := v.missedSignal(); len(v.ConsoleTail) > 0 && !plotted {
		v.Put("<pre aria-label=\"The end of the console\">\n{}</pre>", strings.Join(v.ConsoleTail, "\n"))
	}
	v.Put("</div>\n")
}

func (v *scenarioView) putTripwire() {
	if len(v.Unmodelled)+len(v.Allowed) == 0 {
		return
	}
	const most = 50
	v.Put(`<h3>Unmodelled accesses <span>registers and addresses for which no model answers</span></h3><ul class="rows">`)
	shown := 0
	for _, allowed := range []bool{false, true} {
		for _, access := range v.Unmodelled {
			if (access.AllowedBy != "") == allowed && shown < most {
				shown++
				v.putAccess(access)
			}
		}
	}
	v.Put(`</ul>`)
	v.More(len(v.Unmodelled)-shown, result.RunFile)
	if len(v.Allowed) == 0 {
		return
	}
	v.Put(`<details class="fold"><summary>{}</summary><dl>`, markup.Count(len(v.Allowed), "allowance"))
	for _, a := range v.Allowed {
		v.Put(`<dt>{}<dd><code>{}</code>, {}: {}`, a.Name, a.Address, humanize.IBytes(a.Size), a.Reason)
	}
	v.Put(`</dl></details>`)
}

func (v *scenarioView) putAccess(access result.Unmodelled) {
	v.Put(`<li>`)
	switch {
	case access.AllowedBy != "":
		v.Mark(markup.Neutral, "allowed")
	case v.Cause == result.UnmodelledAccess:
		v.Mark(markup.Bad, "failed")
	default:
		v.Mark(markup.Warning, "warning")
	}
	v.Put(`<div><code>{} of <b>{}</b>`, access.Access, access.Place)
	if access.Address != "" && access.Address != access.Place {
		v.Put(` ({})`, access.Address)
	}
	v.Put(`</code><p class="quiet">{}`, access.Reason)
	if access.AllowedBy != "" {
		v.Put(`; allowed by <b>{}</b>`, access.AllowedBy)
	}
	v.Put(`</p></div><div><code>PC {} {}</code><p class="quiet">{}, first at {}</p></div>`,
		access.PC, access.Function, markup.Count(int(access.Count), "time"), Duration(access.GuestTime))
}

func (v *scenarioView) putSetup() {
	v.Put(`<h3>What ran</h3><dl>`)
	for _, input := range v.Inputs {
		v.Put(`<dt>{}<dd><code>{}</code> <span class="quiet">{} · SHA-256 <code title="{}">{}</code></span>`,
			input.Role, input.Path, humanize.IBytes(uint64(input.Size)), input.SHA256, markup.Shorten(input.SHA256, 16))
	}
	v.Fact("machine", strings.TrimSuffix(v.Board+", "+v.Architecture, ", "))
	v.Fact("emulator", v.Emulator.Version)
	v.CodeFact("command", proc.Quote(v.Emulator.Command))
	v.Fact("hand-off", v.Handoff)
	if v.Restored != nil {
		v.Fact("restored from", restoredFrom(v.Restored))
	}
	if v.Clock != "" {
		v.Fact("guest time", Duration(v.GuestTime)+" (clock: "+v.Clock+")")
	}
	if files := v.files(); len(files) > 0 {
		v.Put(`<dt>files<dd>`)
		for _, name := range files {
			v.Put(`<a href="{}">{}</a> `, markup.Link(v.Dir, name), name)
		}
	}
	v.Put(`</dl>`)
}

func restoredFrom(r *result.Restored) string {
	if r.RunID == "" {
		return r.From
	}
	return r.From + " as kept by run " + r.RunID
}

// files names the logs and waveforms that the scenario left.
func (v *scenarioView) files() (names []string) {
	if v.Dir == "" {
		return nil
	}
	entries, _ := os.ReadDir(v.path("")) // What cannot be listed cannot be linked.
	for _, entry := range entries {
		if kind := filepath.Ext(entry.Name()); kind == ".log" || kind == ".vcd" {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (v *scenarioView) path(name string) string { return filepath.Join(v.runDir, v.Dir, name) }

// putPointers stands in for what a large page leaves out.
func (v *scenarioView) putPointers() {
	v.Put(`<p class="quiet">The rest is in <a href="{}">{}</a>`, markup.Link(result.RunFile), result.RunFile)
	if v.Dir != "" {
		v.Put(` and <a href="{}/">{}/</a>`, markup.Link(v.Dir), v.Dir)
	}
	v.Put(`.</p>`)
}
