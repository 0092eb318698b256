package markup

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/voln-vp/voln-vp/internal/result"
)

// Tone is how good a piece of news is. Its values are CSS classes.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Warning Tone = "warning"
	Neutral Tone = "neutral"
)

// ToneOf returns the tone of an outcome.
func ToneOf(outcome result.Outcome) Tone {
	switch outcome {
	case result.Pass:
		return Good
	case result.Fail:
		return Bad
	default:
		return Neutral
	}
}

// Word returns an outcome as it is said of a scenario, a step or a case.
func Word(outcome result.Outcome) string {
	switch outcome {
	case result.Pass:
		return "passed"
	case result.Fail:
		return "failed"
	case result.Skip:
		return "skipped"
	default:
		return "not run"
	}
}

func (t Tone) iconColor() string {
	switch t {
	case Good:
		return "seagreen"
	case Bad:
		return "crimson"
	case Warning:
		return "orange"
	default:
		return "gray"
	}
}

// Symbol stands for the tone in Markdown.
func (t Tone) Symbol() string {
	switch t {
	case Good:
		return "✅"
	case Bad:
		return "❌"
	case Warning:
		return "⚠️"
	default:
		return "➖"
	}
}

// Mark writes a tone's sign, which differs in shape as well as colour, and is read out as word.
func (p *Page) Mark(tone Tone, word string) {
	p.Put(`<i class="mark {}" role="img" aria-label="{}"></i>`, tone, word)
}

// Outcome writes the sign of an outcome.
func (p *Page) Outcome(outcome result.Outcome) { p.Mark(ToneOf(outcome), Word(outcome)) }

// Verdict writes the top of a page: the answer, what it is about, and the facts that place it.
func (p *Page) Verdict(tone Tone, verdict, about string, facts ...string) {
	p.Put(`<header class="verdict {}"><i class="mark {}"></i><h1>{} <span>{}</span></h1><p>`, tone, tone, verdict, about)
	for _, fact := range facts {
		p.Put(`<span>{}</span> `, fact)
	}
	p.Put("</p></header>\n")
}

// Fact writes a term of a description list, unless its text is empty.
func (p *Page) Fact(term, text string) {
	if text != "" {
		p.Put("<dt>{}<dd>{}\n", term, text)
	}
}

// CodeFact is Fact for a command, a path or a hash.
func (p *Page) CodeFact(term, code string) {
	if code != "" {
		p.Put("<dt>{}<dd><code>{}</code>\n", term, code)
	}
}

// Meter writes a bar that is filled to part of whole.
func (p *Page) Meter(tone Tone, part, whole float64) {
	filled := 0.0
	if part > 0 {
		filled = 100 * min(part/whole, 1)
	}
	p.Put(`<span class="meter {}"><span style="width:{}%"></span></span>`, tone, filled)
}

// More says that n things are left out, if any are, and names the file that has them.
func (p *Page) More(n int, file string) {
	if n > 0 {
		p.Put(`<p class="quiet">{} more are in <a href="{}">{}</a>.</p>`, Number(n), Link(file), file)
	}
}

// Cases lists the cases of a suite, those that did not pass first. file has them all.
func (p *Page) Cases(cases []result.Case, file string) {
	const most, longestMessage = 200, 2000
	shown := 0
	p.Put(`<ul class="cases">`)
	for _, outcome := range []result.Outcome{result.Fail, result.NotRun, result.Skip, result.Pass} {
		for _, c := range cases {
			if c.Outcome != outcome || shown == most {
				continue
			}
			shown++
			p.Put(`<li>`)
			p.Outcome(c.Outcome)
			p.Put(`<code>{}</code>`, c.Name)
			if c.Message != "" {
				p.Put(`<span>{}</span>`, Shorten(c.Message, longestMessage))
			}
		}
	}
	p.Put("</ul>\n")
	p.More(len(cases)-shown, file)
}

// First returns the first most of items, and how many are left.
func First[T any](items []T, most int) (first []T, left int) {
	n := min(len(items), most)
	return items[:n], len(items) - n
}

// Shorten cuts text that is longer than most bytes, and shows that it did.
func Shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "…"
}

// Number spells a count with its digits in groups.
func Number[N int | int64 | uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count spells n with a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Percent spells a share, rounded down so that only the whole is 100%.
func Percent(part, whole int) string {
	if whole == 0 {
		return ""
	}
	tenths := part * 1000 / whole
	if tenths%10 == 0 {
		return fmt.Sprintf("%d%%", tenths/10)
	}
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}
