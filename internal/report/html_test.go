package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/markup/markuptest"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

const stopWaveform = `$var wire 1 A gpio17 $end
$var wire 1 B gpio27 $end
$var wire 1 C gpio2 $end
$enddefinitions $end
#0
0A
1B
zC
#1000
1A
#1800
0B
#5000
`

// lateStop is a run in which a pin falls 800 ns after an injection, and was given 400.
func lateStop(tb testing.TB) (run *result.Run, dir string) {
	dir = tb.TempDir()
	testenv.Write(tb, dir, "s/uart.log", "booting\r\n\x1b[32mnow ready\x1b[0m\r\n")
	testenv.Write(tb, dir, "s/signals.vcd", stopWaveform)
	at := func(line int) result.Position { return result.Position{File: "stop.scenario", Line: line} }
	s := result.Scenario{
		Name: "stop", Board: "virt-pi5", Backend: "renode", Dir: "s", HostTime: time.Second, GuestTime: 5000,
		Steps: []result.Step{
			{Position: at(1), Text: "expect /r.*y/", Outcome: result.Pass, HostTime: 1, GuestTime: 1000, ConsoleLine: 2, Observed: "ready"},
			{
				Position: at(2), Text: "inject gpio17 1", Outcome: result.Pass, HostTime: 2, GuestTime: 1000,
				Signal: &result.SignalStep{Action: result.Inject, Name: "gpio17", Start: 1000},
			},
			{
				Position: at(3), Text: "expect gpio27 == 0 within 400ns", Outcome: result.Fail, HostTime: 3, GuestTime: 1400, Deadline: 1400,
				Signal: &result.SignalStep{Action: result.Expect, Name: "gpio27", Start: 1000, Met: new(time.Duration(1800))},
			},
			{Position: at(4), Text: `expect "stopped"`, Outcome: result.NotRun},
		},
	}
	s.Fail(result.Errorf(result.Missed, "stop.scenario:3: expect gpio27 == 0 within 400ns: 400ns too late"))
	run = &result.Run{Verb: "test", Scenarios: []result.Scenario{s}}
	run.Conclude()
	return run, dir
}

func pageOf(t *testing.T, run *result.Run, dir string) string {
	t.Helper()
	return markuptest.Page(t, func(w io.Writer) error { return WriteHTML(w, run, dir) })
}

func TestAPageExplainsAMissedDeadline(t *testing.T) {
	run, dir := lateStop(t)
	markuptest.WantInOrder(t, pageOf(t, run, dir),
		`<h1>Failed <span>stop</span>`, `id="s1" open>`, `<p class="lead">400ns too late</p>`,
		// The close-up runs from 100 ns before the step to 100 ns after the late edge.
		`data-from="-100" data-to="900"`,
		`<code>gpio27</code>`, `class="due bad" style="left:10.00%;width:40.00%"`, `<path class="sparse" d="M0.00 0H90.00V100H100.00"/>`,
		`<code>gpio17</code>`, `class="inject" style="left:10.00%"`, `<path class="sparse" d="M0.00 100H10.00V0H100.00"/>`,
		`<a href="#s1-line2">console line 2</a>`, `800ns <span>of 400ns</span>`, `aria-label="not run"`,
		`<h3>Signals`, `id="s1-line2"><span>now <mark>ready</mark></span><a href="#s1-step1"`, `href="./s/signals.vcd"`)
}

func TestAPageTellsOfWhatItCannotRead(t *testing.T) {
	run, dir := lateStop(t)
	testenv.Write(t, dir, "s/signals.vcd", "#0\n")
	markuptest.WantInOrder(t, pageOf(t, run, dir), "400ns too late", "The waveform cannot be drawn")
	markuptest.WantInOrder(t, pageOf(t, run, t.TempDir()), "400ns too late", `<a href="./s/uart.log">console line 2</a>`)
}

func TestViewsShowWhatQualifiesAPass(t *testing.T) {
	run := &result.Run{
		Notes: []string{"board virt was replaced"}, Shard: &result.Shard{Index: 2, Count: 3},
		Coverage: &result.RunCoverage{Lines: result.Tally{Hit: 2071, Total: 2072}},
		Scenarios: []result.Scenario{{
			Name: "probe", Outcome: result.Pass, Restored: &result.Restored{From: "boot", RunID: "earlier"},
			Unmodelled: []result.Unmodelled{{Place: "mailbox", AllowedBy: "probed", Count: 1}, {Place: "uart.DMACR", Count: 3}},
			Allowed:    []result.Allowance{{Name: "probed", Reason: "the driver only looks"}},
			Steps: []result.Step{
				{Text: "inherited", Outcome: result.Pass},
				{Text: "expect suite tap", Outcome: result.Pass, HostTime: 1, Cases: []result.Case{{Name: "ran", Outcome: result.Pass}, {Name: "left", Outcome: result.Skip}}},
			},
		}},
	}
	run.Conclude()
	markuptest.WantInOrder(t, pageOf(t, run, t.TempDir()), "<h1>Passed", "shard 2 of 3", "was replaced", "2,071 of 2,072", "1 unmodelled place",
		"1 step before the saved state of boot as kept by run earlier", "inherited", "</details>", "left", "ran",
		"uart.DMACR", "3 times", "mailbox", "allowed by <b>probed", "the driver only looks")
	markuptest.WantInOrder(t, Markdown(run), "## ✅ Passed: probe", "shard 2 of 3", "was replaced", "warning: 1 unmodelled place", "| lines | 2071 | 2072 |")
}

func TestViewsGiveTheVerdictOfTheRun(t *testing.T) {
	for want, run := range map[string]*result.Run{
		"Failed":      {Outcome: result.Fail, Reason: "the disk is full", Scenarios: []result.Scenario{{Outcome: result.Pass}}},
		"Not checked": {Outcome: result.NotRun, Reason: "nothing was expected", Scenarios: []result.Scenario{{Outcome: result.NotRun}}},
	} {
		markuptest.WantInOrder(t, pageOf(t, run, t.TempDir()), "<h1>"+want, run.Reason)
		markuptest.WantInOrder(t, Markdown(run), want+":", run.Reason)
	}
}

func TestEveryTextOfARunStaysText(t *testing.T) {
	run, dir := lateStop(t)
	markuptest.Spoil(run)
	testenv.Write(t, dir, run.Scenarios[0].Dir+"/uart.log", markuptest.Markup+"\n"+markuptest.Markup)
	testenv.Write(t, dir, run.Scenarios[0].Dir+"/signals.vcd", strings.ReplaceAll(stopWaveform, "gpio17", "<spoiled>"))
	markuptest.WantText(t, pageOf(t, run, dir))
}

// manyStops is a run of which every scenario but the last passed.
func manyStops(tb testing.TB, n int) (*result.Run, string) {
	run, dir := lateStop(tb)
	testenv.Write(tb, dir, "s/uart.log", strings.Repeat("[    0.000000] a line about as long as those that a kernel prints as it boots\n", 350))
	failed := run.Scenarios[0]
	run.Scenarios = nil
	for i := range n - 1 {
		run.Scenarios = append(run.Scenarios, result.Scenario{Name: fmt.Sprint("pass", i), Outcome: result.Pass, Dir: "s", Steps: slices.Repeat(failed.Steps[:2], 10)})
	}
	run.Scenarios = append(run.Scenarios, failed)
	run.Conclude()
	return run, dir
}

func TestALargeRunListsAllAndExplainsItsFailure(t *testing.T) {
	run, dir := manyStops(t, 1000)
	page, summary := pageOf(t, run, dir), Markdown(run)
	markuptest.WantInOrder(t, page, "1 of 1,000 scenarios", "<b>stop</b>", "Around the failure", `class="console"`, "<b>pass0</b>", "<b>pass998</b>")
	markuptest.WantInOrder(t, summary, "400ns too late", "`pass0`", "And 900 more")
	if n := strings.Count(page, `<details class="item`); n != 1000 || len(page) > 4<<20 || len(summary) > 64<<10 {
		t.Errorf("%d scenarios in %d bytes, and a summary of %d", n, len(page), len(summary))
	}
}

func TestALongScenarioShowsItsFailure(t *testing.T) {
	run, dir := lateStop(t)
	s := &run.Scenarios[0]
	s.Steps = slices.Concat(slices.Repeat(s.Steps[:2], 5000), s.Steps[2:3], slices.Repeat(s.Steps[3:], 5000))
	page := pageOf(t, run, dir)
	markuptest.WantInOrder(t, page, `<li class="step bad" id="s1-step10001">`, "14,701 more are in")
	if len(page) > 256<<10 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func BenchmarkViews(b *testing.B) {
	measure := func(name string, run *result.Run, dir string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := WriteViews(dir, run); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run, dir := lateStop(b)
	measure("one", run, dir)
	testenv.Write(b, dir, "s/uart.log", strings.Repeat(strings.Repeat("x", 79)+"\n", 100<<20/80))
	measure("100MB", run, dir)
	run, dir = manyStops(b, 1000)
	measure("thousand", run, dir)
}
