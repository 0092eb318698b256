package judge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// libtest reads what Rust's test harness prints, for any number of binaries.
// Cargo's own lines may be among them.
type libtest struct {
	ledger
	binary   *libtestBinary // nil between binaries
	binaries int
	filtered int
	listing  bool
	compiler string // rustc's first error
	// headed is set if Cargo's headings come before the output of their binaries, as
	// in one stream. heading is then the latest, until something follows it.
	headed  bool
	heading string
}

// libtestBinary is one "running N tests" that has had no "test result" yet.
type libtestBinary struct {
	announced int
	first     int            // index of its first case
	failures  map[string]int // index of each failed case
	running   []string       // tests whose line has no status, as under --nocapture
	terse     bool           // progress was shown as dots
	// section is "failures:" or "successes:" once captured output has begun.
	// That output can imitate any line, so it adds no results.
	section string
	subject int // index of the failed case whose output is being shown, or -1
}

var (
	libtestRunning = pattern(`^running (\d+) tests?(?: \(shuffle seed: \d+\))?$`)
	libtestCase    = pattern(`test (\S.*?)(?: - (?:should panic(?: with .*)?|compile fail|compile))? +\.\.\.(?: (.*))?$`)
	libtestStatus  = pattern(`^(ok|FAILED|ignored|bench)(?:$|[,:] *(.*)| <[\d.]+s>| \(time limit exceeded\))`)
	libtestDots    = pattern(`^[.iFb]+(?: \d+/\d+)?$`)
	libtestResult  = pattern(`^test result: (ok|FAILED)\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured; (\d+) filtered out`)
	libtestList    = pattern(`^\d+ tests?, \d+ benchmarks?$`)
	cargoHeading   = pattern(`^(?:Running (?:unittests )?\S.*\.rs \(.*\)|Doc-tests \w+)$`)
	cargoFailure   = pattern(`^error: (?:could not compile|(?:doc)?test failed|\d+ targets? failed)`)
)

func (l *libtest) Line(text string) bool {
	text = strings.TrimSpace(text)
	switch {
	case text == "" || l.full():
	case strings.HasPrefix(text, "test result: "):
		l.summary(text)
	case l.binary != nil && l.binary.section != "":
		l.captured(text)
	case strings.HasPrefix(text, "running ") && l.begin(text):
	case l.binary != nil:
		l.progress(text)
	default:
		l.outside(text)
	}
	return false // another binary may always follow
}

func (l *libtest) outside(text string) {
	if !strings.HasPrefix("running", strings.Fields(text)[0]) { // That may be a binary's first line, cut short.
		l.heading = ""
	}
	switch {
	case cargoHeading().MatchString(text):
		if l.headed = l.headed || l.binaries == 0; l.headed {
			l.heading = clip(text)
		}
	case strings.HasPrefix(text, "error"):
		if cargoFailure().MatchString(text) {
			l.fail("%s", strings.TrimSpace(l.compiler+" "+text))
		} else if l.compiler == "" && strings.HasPrefix(text, "error[") {
			l.compiler = clip(text) + ";"
		}
	case strings.Contains(text, " benchmark"):
		l.listing = l.listing || libtestList().MatchString(text)
	}
}

func (l *libtest) begin(text string) bool {
	m := libtestRunning().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	if l.binary != nil {
		l.fail("%s", l.cutShort())
		l.settle(result.Fail, neverFinished)
	}
	l.binaries, l.heading = l.binaries+1, ""
	l.binary = &libtestBinary{announced: number(m[1]), first: len(l.cases), failures: map[string]int{}, subject: -1}
	return true
}

func (l *libtest) progress(text string) {
	b := l.binary
	if strings.Contains(text, " ...") {
		if m := libtestCase().FindStringSubmatch(text); m != nil {
			if !l.status(m[1], m[2]) && l.charge(min(len(m[1]), maxText)+caseOverhead) {
				b.running = append(b.running, clip(m[1]))
			}
			return
		}
	}
	last := len(b.running) - 1
	switch name, failed := strings.CutSuffix(text, " --- FAILED"); {
	case text == "failures:" || text == "successes:":
		b.section = text
	case failed:
		b.terse = true
		l.status(name, "FAILED")
	case last >= 0 && (text == "ok" || text == "FAILED"):
		l.status(b.running[last], text)
		b.running = b.running[:last]
	case !b.terse:
		b.terse = strings.HasPrefix(text, ".") || libtestDots().MatchString(text)
	}
}

// status records the test's result, and reports whether text is one.
func (l *libtest) status(name, text string) bool {
	m := libtestStatus().FindStringSubmatch(text)
	switch {
	case m == nil:
		return false
	case m[1] == "ok":
		l.add(name, result.Pass, "")
	case m[1] == "FAILED":
		if i := l.add(name, result.Fail, ""); i >= 0 {
			l.binary.failures[l.cases[i].Name] = i
		}
	default:
		l.add(name, result.Skip, m[2])
	}
	return true
}

// captured keeps the output of failed tests, from their panic on if they have one.
func (l *libtest) captured(text string) {
	b := l.binary
	name, header := strings.CutPrefix(text, "---- ")
	switch {
	case text == "failures:":
		b.section, b.subject = text, -1
	case header && strings.HasSuffix(name, " stdout ----"):
		b.subject = -1
		if i, failed := b.failures[strings.TrimSuffix(name, " stdout ----")]; failed {
			b.subject = i
		}
	case b.subject < 0:
	case strings.HasPrefix(text, "note: run with `RUST_BACKTRACE"), text == "stack backtrace:":
		b.subject = -1
	case strings.HasPrefix(text, "thread '") && strings.Contains(text, " panicked at "):
		l.cases[b.subject].Message = ""
		l.explain(b.subject, text[strings.Index(text, " panicked at "):])
	default:
		l.explain(b.subject, text)
	}
}

func (l *libtest) summary(text string) {
	m := libtestResult().FindStringSubmatch(text)
	if m == nil {
		return
	}
	b, ok := l.binary, m[1] == "ok"
	if b == nil {
		l.fail(`a "test result" line follows no "running" line: the output is incomplete`)
		return
	}
	said := Counts{Passed: number(m[2]), Failed: number(m[3]), Skipped: number(m[4]) + number(m[5])}
	if b.section != "" && (said.total() != b.announced || ok && b.section == "failures:") {
		return // an imitation, in captured output
	}
	seen := count(l.cases[b.first:])
	rest := Counts{said.Passed - seen.Passed, said.Failed - seen.Failed, said.Skipped - seen.Skipped}
	switch onlyDots := b.terse && seen.Passed == 0 && seen.Skipped == 0; {
	case said.total() != b.announced:
		l.fail("a binary announced %d tests and reported %d", b.announced, said.total())
	case min(rest.Passed, rest.Failed, rest.Skipped) < 0, rest.total() != len(b.running) && !onlyDots:
		l.fail("a binary's result line (%v) disagrees with its tests (%v)", said, seen)
	case rest == Counts{Passed: len(b.running)}:
		l.settle(result.Pass, "")
	default:
		// The output does not say which of these tests had which result.
		l.unnamed = l.unnamed.plus(rest)
	}
	if !ok && said.Failed == 0 && len(b.failures) == 0 {
		l.fail("a binary's result is FAILED")
	}
	l.filtered += number(m[6])
	l.binary = nil
}

// settle gives an outcome to the tests whose line had none.
func (l *libtest) settle(outcome result.Outcome, message string) {
	for _, name := range l.binary.running {
		l.add(name, outcome, message)
	}
	l.binary.running = nil
}

func (l *libtest) cutShort() string {
	return fmt.Sprintf(`the run was cut short: a binary announced %d tests, reported %d, and has no "test result" line`,
		l.binary.announced, len(l.cases)-l.binary.first)
}

func (l *libtest) Verdict() Verdict {
	empty := len(l.cases) == 0 && l.unnamed.total() == 0
	switch {
	case l.binary != nil:
		return l.verdict(l.cutShort(), l.binary.running...)
	case empty && l.listing:
		return l.verdict("no tests ran: they were only listed")
	case empty && l.filtered > 0:
		return l.verdict(fmt.Sprintf("no tests ran: all %d were filtered out", l.filtered))
	case l.binaries == 0:
		return l.verdict(cmp.Or(strings.TrimSuffix(l.compiler, ";"), `no tests ran: there is no "running N tests" line`))
	case l.heading != "":
		return l.verdict(fmt.Sprintf("the run was cut short: nothing follows %q", l.heading))
	}
	return l.verdict("")
}
