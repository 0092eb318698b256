package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
)

// mostSteps bounds the steps shown. They are the last that ran, since a failure is among those.
const mostSteps = 300

func (v *scenarioView) stepID(i int) string { return fmt.Sprint(v.id, "-step", i+1) }

// shownSteps returns the range of the steps that get a row.
func (v *scenarioView) shownSteps() (first, end int) {
	const mostNotRun = 20
	end = len(v.Steps)
	if i := slices.IndexFunc(v.Steps, func(step result.Step) bool { return step.Outcome == result.NotRun }); i >= 0 {
		end = min(end, i+mostNotRun)
	}
	return max(0, end-mostSteps), end
}

// inherited counts the first steps, which were observed before the state was saved.
func (v *scenarioView) inherited() (n int) {
	for v.Restored != nil && n < len(v.Steps) && v.Steps[n].Outcome == result.Pass && v.Steps[n].HostTime == 0 {
		n++
	}
	return n
}

// began returns the guest time at which step i began.
func (v *scenarioView) began(i int) time.Duration {
	if i == 0 {
		return 0
	}
	return v.Steps[i-1].GuestTime
}

// timeline is the guest time in which the scenario's own steps ran.
func (v *scenarioView) timeline() span {
	first, _ := v.shownSteps()
	s := span{from: v.began(max(first, v.inherited()))}
	for _, step := range v.Steps {
		s.to = max(s.to, step.GuestTime)
	}
	if v.Scenario.Outcome != result.Pass && v.failedStep() < 0 {
		s.to = v.GuestTime // It failed while the guest settled.
	}
	s.to = max(s.to, s.from+1)
	return s
}

// putSteps writes the timeline. Steps link to the lines that log has, and else to the file.
func (v *scenarioView) putSteps(log *excerpt) {
	if len(v.Steps) == 0 {
		return
	}
	first, end := v.shownSteps()
	own, timeline := max(first, v.inherited()), v.timeline()
	v.Put(`<h3>Steps <span>in guest time</span></h3><div class="steps">`)
	if own > first {
		v.Put(`<details class="fold"><summary>{} before the saved state of {}</summary><ol>`, markup.Count(own-first, "step"), restoredFrom(v.Restored))
		for i := first; i < own; i++ {
			v.putStep(i, span{}, log)
		}
		v.Put(`</ol></details>`)
	}
	if timeline.length() > 1 {
		v.putAxis(timeline, 4)
	}
	v.Put(`<ol>`)
	for i := own; i < end; i++ {
		// Line numbers need their file only where the steps come from several.
		if file := v.Steps[i].File; i == own && file != v.Steps[end-1].File || i > own && file != v.Steps[i-1].File {
			v.Put(`<li class="file">{}`, file)
		}
		v.putStep(i, timeline, log)
	}
	v.Put("</ol></div>\n")
	v.More(len(v.Steps)-(end-first), result.RunFile)
}

func (v *scenarioView) putStep(i int, timeline span, log *excerpt) {
	step, began := &v.Steps[i], v.began(i)
	v.Put(`<li class="step {}" id="{}">`, markup.ToneOf(step.Outcome), v.stepID(i))
	v.Page.Outcome(step.Outcome)
	if step.Line > 0 {
		v.Put(`<small title="{}">{}</small>`, step.Position, step.Line)
	} else {
		v.Put(`<small></small>`)
	}
	v.Put(`<div><code>{}</code>`, markup.Shorten(step.Text, longestLine))
	v.putObserved(step, log)
	v.Put(`</div>`)
	if step.Outcome != result.NotRun {
		v.putStretch(step, began, timeline)
		v.Put(`<time title="ended at {} of guest time">`, step.GuestTime)
		if took := took(step, began); took > 0 || step.Deadline > began {
			v.Put(`{}`, Duration(took))
		}
		if step.Deadline > began {
			v.Put(` <span>of {}</span>`, Duration(step.Deadline-began))
		}
		v.Put(`</time>`)
	}
	if len(step.Cases) > 0 {
		v.putCases(step)
	}
	v.Put("\n")
}

func (v *scenarioView) putCases(step *result.Step) {
	const fewCases = 10
	v.Put(`<details class="wide fold"`)
	if step.Outcome != result.Pass || len(step.Cases) <= fewCases {
		v.Put(` open`)
	}
	v.Put(`><summary>{}</summary>`, markup.Count(len(step.Cases), "case"))
	v.Cases(step.Cases, result.RunFile)
	v.Put(`</details>`)
}

// took is the time that counts against a step's deadline: for a signal, until it first held.
func took(step *result.Step, began time.Duration) time.Duration {
	if signal := step.Signal; signal != nil && signal.Met != nil && step.Deadline > began {
		return *signal.Met - signal.Start
	}
	return max(0, step.GuestTime-began)
}

func (v *scenarioView) putObserved(step *result.Step, log *excerpt) {
	if step.Observed == "" && step.ConsoleLine == 0 {
		return
	}
	v.Put(` <span class="seen">`)
	const fewChanges = 3
	switch signal := step.Signal; {
	case signal != nil && len(signal.Changes) > fewChanges:
		v.Put(`<span title="{}">went from {} to {}</span>`, step.Observed, signal.Changes[0].Value, signal.Changes[len(signal.Changes)-1].Value)
	case signal != nil:
		v.Put(`{}`, strings.TrimPrefix(step.Observed, signal.Name+" "))
	case !isLiteral(step):
		v.Put(`{} `, markup.Shorten(step.Observed, longestLine))
	}
	if log.has(step.ConsoleLine) {
		v.Put(`<a href="#{}">console line {}</a>`, v.lineID(step.ConsoleLine), markup.Number(step.ConsoleLine))
	} else if step.ConsoleLine > 0 {
		v.Put(`<a href="{}">console line {}</a>`, markup.Link(v.Dir, result.ConsoleLog), markup.Number(step.ConsoleLine))
	}
	v.Put(`</span>`)
}

// isLiteral reports whether a step's text already spells out what it saw on the console.
func isLiteral(step *result.Step) bool {
	return step.ConsoleLine > 0 && strings.Contains(step.Text, `"`+step.Observed)
}

func (v *scenarioView) putStretch(step *result.Step, began time.Duration, timeline span) {
	v.Put(`<div class="span">`)
	if timeline.length() > 1 {
		left := timeline.at(began)
		if step.Deadline > began {
			v.Put(`<u class="{}" style="left:{}%;width:{}%"></u>`, dueIfWithin(timeline, step.Deadline), left, timeline.at(step.Deadline)-left)
		}
		v.Put(`<b style="left:{}%;width:{}%"></b>`, left, max(0, timeline.at(step.GuestTime)-left))
	}
	v.Put(`</div>`)
}

// dueIfWithin returns the class that draws a deadline, unless that lies beyond the edge.
func dueIfWithin(s span, deadline time.Duration) string {
	if s.holds(deadline) {
		return "due"
	}
	return ""
}
