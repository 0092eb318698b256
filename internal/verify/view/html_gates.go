package view

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

// mostEntries bounds each list that a tool, rather than a person, can make long.
const mostEntries = 50

func gateID(i int) string { return fmt.Sprint("gate", i+1) }

func (p page) putGates() {
	const longestGist = 110
	p.Put(`<h2 id="gates">Gates</h2><section class="card">`)
	for i := range p.r.Gates {
		g := &p.r.Gates[i]
		p.Put(`<details class="item {}" id="{}"><summary>`, gateTone(g), gateID(i))
		p.Mark(gateTone(g), g.Verdict())
		p.Put(`<b>{}</b> <span class="tag neutral">{}</span> <span class="quiet">{}</span> <time>`, g.Name, g.Kind, markup.Shorten(gist(g), longestGist))
		if g.Outcome != result.NotRun {
			p.Put(`{}`, duration(g.Seconds))
		}
		p.Put(`</time></summary><div class="body">`)
		p.putGate(g)
		p.Put("</div></details>\n")
	}
	p.Put(`</section>`)
}

func (p page) putGate(g *result.Gate) {
	if g.Reason != "" {
		p.Put("<pre>\n{}</pre>", markup.Shorten(summary.Printable(g.Reason), longestReason))
	} else {
		p.Put(`<p>{}</p>`, strings.TrimSuffix(g.Verdict()+": "+g.Summary, ": "))
	}
	if g.Run != "" {
		p.Put(`<p><a href="{}">The scenarios' own report</a> has their steps, consoles and signals.</p>`, markup.Link(g.Run, report.HTMLFile))
	}
	if len(g.Cases) > 0 {
		p.Put(`<h3>Cases <span>{}</span></h3>`, markup.Number(len(g.Cases)))
		p.Cases(casesOf(g), result.ReceiptFile)
	}
	p.putNotes(g.Notes)
	if g.Outcome == result.Fail && len(g.Commands) > 0 {
		last := g.Commands[len(g.Commands)-1]
		p.putLogEnd(last.Stdout)
		p.putLogEnd(last.Stderr)
	}
	p.putEvidence(g)
}

func casesOf(g *result.Gate) []result.Case {
	cases := make([]result.Case, len(g.Cases))
	for i, c := range g.Cases {
		cases[i] = result.Case{Name: c.Name, Outcome: c.Outcome, Message: summary.Printable(c.Reason)}
		if c.Suite != "" {
			cases[i].Name = c.Suite + " › " + c.Name
		}
		if c.RawVerdict != "" {
			cases[i].Message = strings.TrimPrefix(cases[i].Message+"; the tool said "+c.RawVerdict, "; ")
		}
	}
	return cases
}

func (p page) putNotes(notes []result.Note) {
	if len(notes) == 0 {
		return
	}
	notes, left := markup.First(notes, mostEntries)
	p.Put(`<h3>Notes <span>for a reviewer; they do not change the verdict</span></h3><dl>`)
	for _, note := range notes {
		p.Put(`<dt>{}<dd>{} <code class="quiet">{} {}</code>`, note.Topic, markup.Shorten(note.Text, longestReason), note.Case, note.Location)
	}
	p.Put(`</dl>`)
	p.More(left, result.ReceiptFile)
}

// putLogEnd shows the last lines of a log, if it can be read and has any.
func (p page) putLogEnd(name string) {
	const lastBytes, lastLines = 8 << 10, 30
	file, err := os.OpenInRoot(p.dir, filepath.FromSlash(name))
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.Seek(-lastBytes, io.SeekEnd) // A shorter log is read from its start.
	raw, _ := io.ReadAll(io.LimitReader(file, lastBytes))
	if text := strings.TrimRight(string(console.Clean(raw)), "\n"); text != "" {
		lines := strings.Split(text, "\n")
		p.Put("<h3>The end of <a href=\"{}\">{}</a></h3><pre>\n{}</pre>", markup.Link(name), path.Base(name), strings.Join(lines[max(0, len(lines)-lastLines):], "\n"))
	}
}

func (p page) putEvidence(g *result.Gate) {
	if len(g.Needs)+len(g.Commands)+len(g.Artifacts) == 0 {
		return
	}
	p.Put(`<h3>Evidence</h3><dl>`)
	p.Fact("needs", strings.Join(g.Needs, ", "))
	commands, moreCommands := markup.First(g.Commands, mostEntries)
	for _, c := range commands {
		p.Put(`<dt>command<dd><code>{}</code><br><span class="quiet">in {}, exit code {}, {}</span> <a href="{}">stdout</a><a href="{}">stderr</a>`,
			markup.Shorten(proc.Quote(slices.Concat(c.Wrapper, c.Args)), longestReason), c.Dir, c.ExitCode, duration(c.Seconds), markup.Link(c.Stdout), markup.Link(c.Stderr))
	}
	artifacts, moreArtifacts := markup.First(g.Artifacts, mostEntries)
	for _, a := range artifacts {
		p.Put(`<dt>artifact<dd><a href="{}"><code>{}</code></a> <span class="quiet">{} · SHA-256 <code title="{}">{}</code></span>`,
			markup.Link(a.Kept), a.Path, humanize.IBytes(uint64(a.Bytes)), a.SHA256, markup.Shorten(a.SHA256, 16))
		if a.NotRebuilt {
			p.Put(` <span class="tag warning">not rebuilt</span>`)
		}
		if a.Masked {
			p.Put(` <span class="tag neutral">secrets masked</span>`)
		}
	}
	p.Put(`</dl>`)
	p.More(moreCommands+moreArtifacts, result.ReceiptFile)
}
