package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// ReadCBMC reads CBMC's output on one harness, as text or from --json-ui.
//
// CBMC proves properties in one run and satisfies covers in another, and it
// reports a property that is never reached as a success. So the output of the
// proof may be followed by that of `--cover cover`, which gives the covers, and
// that of `--cover assertion`, which shows what was reached.
func ReadCBMC(r io.Reader) (ProofRun, error) {
	c := cbmc{unreached: map[cbmcSite]int{}}
	var err error
	if text := decode(r); opensWith(text, "[{", "[]") {
		err = c.readJSON(text)
	} else {
		err = scan(text, c.line)
	}
	c.finish()
	return c.run, err
}

type cbmc struct {
	run     ProofRun
	harness Harness
	started bool
	// unreached has each site that was tested for reach, and how many of its properties are out of it.
	unreached map[cbmcSite]int
	// excusedUnwinding counts --cover runs, which must turn unwinding assertions off.
	excusedUnwinding int

	// The state of text output.
	file, function string // the heading above the results
	results        int    // since the last verdict
	failures       int
	goals          int  // since the last count of goals
	open           bool // a run has begun and not ended
}

// cbmcSite identifies a property across runs, which number them differently. A macro can put several at one site.
type cbmcSite struct{ description, location string }

var (
	cbmcHeading = pattern(`^(?:(.+) )?function (\S+)$`)
	cbmcResult  = pattern(`^\[(\S+)\] (?:(?:file (.+?) )?line (\d+) )?(.*): ([A-Z_]+)$`)
	cbmcGoal    = pattern(`^\[(\S+\.coverage\.\d+)\] (?:file (.+?) line (\d+) )?(?:function (\S+) )?(.*): (SATISFIED|FAILED)$`)
	cbmcTotals  = pattern(`^\*\* (\d+) of (\d+) (failed|covered)`)
)

func (c *cbmc) line(text string) {
	switch text = strings.TrimSpace(text); {
	case strings.HasPrefix(text, "["):
		c.resultLine(text)
	case strings.HasPrefix(text, "** "):
		c.totals(text)
	case strings.HasPrefix(text, "VERIFICATION "):
		c.verdictLine(strings.TrimPrefix(text, "VERIFICATION "))
	case strings.HasPrefix(text, "CBMC version "):
		c.endRun()
		c.started, c.open = true, true
	case text == "PARSING ERROR" || text == "CONVERSION ERROR" || text == "Invalid User Input" || text == "Usage error!":
		c.harness.fail("CBMC stopped: %s", text)
	default:
		c.warning(text)
		if strings.Contains(text, "function ") {
			if m := cbmcHeading().FindStringSubmatch(text); m != nil {
				c.file, c.function = m[1], m[2]
			}
		}
	}
}

func (c *cbmc) resultLine(text string) {
	if m := cbmcGoal().FindStringSubmatch(text); m != nil {
		c.goals++
		c.goal(Check{ID: m[1], Location: joinLocation(m[2], m[3]), Function: m[4], Description: m[5], Status: m[6]})
	} else if m := cbmcResult().FindStringSubmatch(text); m != nil {
		if c.results++; m[5] == statusFailure {
			c.failures++
		}
		c.property(Check{ID: m[1], Location: joinLocation(cmp.Or(m[2], c.file), m[3]), Function: c.function, Description: m[4], Status: m[5]})
	}
}

func (c *cbmc) totals(text string) {
	switch m := cbmcTotals().FindStringSubmatch(text); {
	case m == nil:
	case m[3] == "covered":
		if number(m[2]) != c.goals {
			c.harness.fail("CBMC counts %s goals and the output lists %d", m[2], c.goals)
		}
		c.goals, c.open = 0, false
	case number(m[1]) != c.failures || number(m[2]) != c.results:
		c.harness.fail("the summary says %s of %s checks failed, and the report lists %d of %d", m[1], m[2], c.failures, c.results)
	}
}

func (c *cbmc) verdictLine(word string) {
	c.results, c.failures, c.open = 0, 0, false
	c.verdict(map[string]string{"SUCCESSFUL": statusSuccess, "FAILED": statusFailure}[word], word)
}

func (c *cbmc) verdict(status, word string) {
	h := &c.harness
	c.started = true
	switch raw := rawVerdict(status); {
	case raw == "":
		h.fail("CBMC's verdict is %s", word)
	case h.Raw != "":
		h.fail("the output holds several proofs; judge each by itself")
	default:
		h.Raw = raw
	}
}

func (c *cbmc) endRun() {
	if c.open || c.goals > 0 {
		c.harness.fail("the report was cut short: it has no verdict")
	}
}

// warning fails on CBMC's own admissions that a result is not sound.
func (c *cbmc) warning(text string) {
	switch {
	case ignoredQuantifier(text):
		c.harness.fail(quantifierProblem)
	case strings.HasPrefix(text, "--cover is incompatible with --unwinding-assertions"):
		c.excusedUnwinding++
	case strings.Contains(text, "Use --unwinding-assertions to obtain sound"):
		if c.excusedUnwinding--; c.excusedUnwinding < 0 {
			c.harness.fail("the proof was weakened: unwinding assertions are off")
		}
	case strings.Contains(text, "may yield unsound verification results"):
		c.harness.fail("the proof was weakened: %s", strings.TrimPrefix(text, "**** WARNING: "))
	case strings.Contains(text, "WARNING: no body for function"):
		c.harness.fail("a function that is called has no body: %s", text[strings.LastIndexByte(text, ' ')+1:])
	}
}

func (c *cbmc) property(p Check) {
	c.started = true
	_, p.Class = splitPropertyID(p.ID)
	c.run.record(&c.harness, p)
}

// goal takes a coverage goal: a __CPROVER_cover, or the reaching of a property.
func (c *cbmc) goal(g Check) {
	c.started = true
	satisfied := strings.EqualFold(g.Status, statusSatisfied)
	condition, isCover := strings.CutPrefix(g.Description, "condition '")
	if !isCover {
		if c.run.charge(len(g.Description) + len(g.Location)) {
			site := cbmcSite{clip(g.Description), clip(g.Location)}
			n := c.unreached[site]
			if !satisfied {
				n++
			}
			c.unreached[site] = n
		}
		return
	}
	// CBMC prints a lone bool b as "b != FALSE". Its name alone is the cover's name.
	g.Description = strings.TrimSuffix(condition, "'")
	if name, ok := strings.CutSuffix(g.Description, " != FALSE"); ok && !strings.Contains(name, " ") {
		g.Description = name
	}
	if g.Class, g.Status = classCover, statusUnsatisfiable; satisfied {
		g.Status = statusSatisfied
	}
	c.run.record(&c.harness, g)
}

func (c *cbmc) finish() {
	c.endRun()
	h := &c.harness
	if !c.started && h.Problem == "" {
		c.run.fail("no harness ran: there is no CBMC report")
		return
	}
	h.ReachUnknown = len(c.unreached) == 0
	for i := range h.Checks {
		p := &h.Checks[i]
		site := cbmcSite{p.Description, p.Location}
		n, tested := c.unreached[site]
		if n > 0 && p.Status == statusSuccess {
			p.Status, c.unreached[site] = statusUnreachable, n-1
		}
		p.mayBeVacuous = !tested && !h.ReachUnknown
	}
	c.run.Harnesses = append(c.run.Harnesses, *h)
}

// cbmcItem is a property or a goal in --json-ui output.
type cbmcItem struct {
	Property, Goal, Description, Status string
	SourceLocation                      struct{ File, Function, Line string }
}

func (i cbmcItem) check() Check {
	at := i.SourceLocation
	return Check{ID: i.Property + i.Goal, Description: i.Description, Status: i.Status, Function: at.Function, Location: joinLocation(at.File, at.Line)}
}

// readJSON reads one array of messages for each run. It decodes an item at a
// time, since each failure carries its whole trace.
func (c *cbmc) readJSON(r io.Reader) error {
	source := newMeter(r, 0)
	d := json.NewDecoder(source)
	message := func() error {
		var text, kind, status string
		err := eachJSON(d, '{', func() error {
			source.reset()
			switch key, err := d.Token(); {
			case err != nil:
				return err
			case key == "result":
				return c.readItems(d, source, c.property)
			case key == "goals":
				return c.readItems(d, source, c.goal)
			case key == "messageText":
				return d.Decode(&text)
			case key == "messageType":
				return d.Decode(&kind)
			case key == "cProverStatus":
				return d.Decode(&status)
			}
			return d.Decode(new(json.RawMessage))
		})
		if c.warning(text); kind == "ERROR" {
			c.harness.fail("CBMC stopped: %s", strings.Join(strings.Fields(text), " "))
		}
		if status != "" {
			c.verdict(status, status)
		}
		return err
	}
	for d.More() {
		if err := eachJSON(d, '[', message); err != nil {
			c.harness.fail("the report is damaged or cut short: %v", err)
			break
		}
	}
	return source.readErr
}

func (c *cbmc) readItems(d *json.Decoder, source *meter, take func(Check)) error {
	return eachJSON(d, '[', func() error {
		source.reset()
		var item cbmcItem
		err := d.Decode(&item)
		if err == nil {
			take(item.check())
		}
		return err
	})
}

// eachJSON calls element, which must consume one, for each element of the array
// or object that comes next.
func eachJSON(d *json.Decoder, opening json.Delim, element func() error) error {
	token, err := d.Token()
	if err == nil && token != opening {
		err = fmt.Errorf("found %v where %v should be", token, opening)
	}
	for err == nil && d.More() {
		err = element()
	}
	if err == nil {
		_, err = d.Token()
	}
	return err
}
