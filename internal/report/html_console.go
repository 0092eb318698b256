package report

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
)

func (v *scenarioView) lineID(number int) string { return fmt.Sprint(v.id, "-line", number) }

// matches returns, for each line that shown steps matched, the indexes of those steps.
func (v *scenarioView) matches() map[int][]int {
	matches := map[int][]int{}
	for i, end := v.shownSteps(); i < end; i++ {
		if line := v.Steps[i].ConsoleLine; line > 0 {
			matches[line] = append(matches[line], i)
		}
	}
	return matches
}

// readConsole returns nil where there is no log to read, as when the emulator never started.
func (v *scenarioView) readConsole() *excerpt {
	if v.Dir == "" {
		return nil
	}
	file, err := os.Open(v.path(result.ConsoleLog))
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	log, _ := readExcerpt(file, info.Size(), slices.Collect(maps.Keys(v.matches()))) // The verdict does not rest on the page.
	return log
}

func (v *scenarioView) putConsole(log *excerpt) {
	if log == nil {
		return
	}
	if log.total == 0 {
		v.Put(`<h3>Console <span>the guest printed nothing</span></h3>`)
		return
	}
	whole := markup.Link(v.Dir, result.ConsoleLog)
	v.Put(`<h3>Console <span>{}, {}</span> <a href="{}">{}</a></h3>`, markup.Count(log.total, "line"), humanize.IBytes(uint64(log.size)), whole, result.ConsoleLog)
	v.Put(`<div class="console" role="region" aria-label="Console of {}" tabindex="0" style="--digits:{}">`, v.Name, len(strconv.Itoa(log.total)))
	matches, next := v.matches(), 1
	for _, line := range log.lines {
		if line.number > next {
			v.Put(`<div class="gap">{} left out</div>`, markup.Count(line.number-next, "line"))
		}
		v.putLine(line, matches[line.number])
		next = line.number + 1
	}
	v.Put("</div>\n")
}

// putLine writes a line of the console, with what the given steps matched in it marked.
func (v *scenarioView) putLine(line logLine, steps []int) {
	if line.cut {
		line.text += "…"
	}
	if len(steps) == 0 {
		v.Put("<div class=\"line\" data-n=\"{}\">{}</div>\n", line.number, line.text)
		return
	}
	v.Put(`<div class="line" data-n="{}" id="{}"><span>`, line.number, v.lineID(line.number))
	rest := line.text
	for _, i := range steps {
		seen, _, _ := strings.Cut(v.Steps[i].Observed, "\n")
		if before, after, found := strings.Cut(rest, seen); found && seen != "" {
			v.Put(`{}<mark>{}</mark>`, before, seen)
			rest = after
		}
	}
	v.Put(`{}</span>`, rest)
	steps, _ = markup.First(steps, 3)
	for _, i := range steps {
		v.Put(`<a href="#{}" title="{}">↑ {}</a>`, v.stepID(i), markup.Shorten(v.Steps[i].Text, longestLine), stepName(&v.Steps[i]))
	}
	v.Put("</div>\n")
}

// stepName is short enough for a margin.
func stepName(step *result.Step) string {
	if step.Line == 0 {
		return "step"
	}
	return filepath.Base(step.File) + ":" + strconv.Itoa(step.Line)
}
