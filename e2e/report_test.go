package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// printedMarkup would change the page's title, and make a request, if it were taken for markup.
const printedMarkup = `</div></pre></script><script>document.title=1</script><img src=x onerror=document.title=1>`

// wantSoundPage checks what holds for any page, in both colour schemes and down to a phone's width.
func wantSoundPage(b *browser, dir, verdict, why string) {
	b.t.Helper()
	for _, window := range []struct {
		width          int
		scheme, ground string
	}{{360, "dark", `"rgb(15, 18, 22)"`}, {1280, "light", `"rgb(246, 247, 248)"`}} {
		b.open(filepath.Join(dir, "report.html"), window.width, window.scheme)
		b.want(`document.title.split(":")[0]`, `"`+verdict+`"`)
		b.want(`onScreen($("h1")) && onScreen($("`+why+`"))`, `true`)
		b.want(`getComputedStyle(document.body).backgroundColor`, window.ground)
		b.want(`[$$("script").length, $$("img").length]`, `[1,0]`)
		b.want(`$$("details").forEach(d => d.open = true); document.documentElement.scrollWidth <= innerWidth`, `true`)
		if n := b.events["Network.requestWillBeSent"]; n != 1 {
			b.t.Errorf("%d requests, want only that for the page", n)
		}
	}
}

func TestReportInABrowser(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "qemu-system-aarch64")
	dir, b := t.TempDir(), newBrowser(t)
	testenv.Write(t, dir, "boot.scenario", `board virt
firmware ${UBOOT}/qemu_arm64/u-boot.bin
expect "Hit any key"
send ""
expect "=> "
send "echo '`+printedMarkup+`'"
expect "`+printedMarkup+`"
expect "=> "
send "help"
expect "=> "
`)
	testenv.Write(t, dir, "<img src=x> #1.scenario", "from boot.scenario\nexpect \"<img src=never>\" within 10ms\n")
	testenv.Write(t, dir, "page.md", "written by an earlier step")
	run := volnVP(t, dir, "UBOOT="+testenv.Cached(t, testenv.UBoot), "test", "--repeat", "5", "--summary", "page.md").want(1, "5 passed, 5 failed")
	if got, kept := testenv.Read(t, filepath.Join(dir, "page.md")), run.file("summary.md"); got != "written by an earlier step\n"+kept || !strings.HasPrefix(kept, "## ❌ Failed: 5 of 10") {
		t.Errorf("the summary is:\n%s", got)
	}

	wantSoundPage(b, run.artifacts(), "Failed", ".item.bad > summary")
	b.want(`$$("mark").some(m => m.textContent == "`+printedMarkup+`")`, `true`)
	b.want(`$(".item.bad .console").scrollTop > 0`, `true`)

	// By keyboard alone: filter, move to the first that is left, open it, and follow a step to its line.
	b.open(filepath.Join(run.artifacts(), "report.html"), 1280, "light")
	b.want(`$$(".why").filter(onScreen).length`, `5`)
	b.press("/", "p", "a", "s", "s", "e", "d")
	b.want(`$("output").value`, `"5 of 10"`)
	b.press("Enter", "j", "k", "Enter")
	b.want(`$$(".item[open]").map(e => e == $(".item.good"))`, `[true]`)
	b.want(`$$(".item[open] .seen a").at(-3).focus(); true`, `true`)
	b.press("Enter")
	b.want(`$(".line:target") && onScreen($(".line:target")) && $(".line:target mark").textContent == "`+printedMarkup+`"`, `true`)

	testenv.Write(t, dir, "verification.toml", `version = 1
gates.bad = { kind = "command", command = ["sh", "-c", "echo '`+printedMarkup+`'; exit 1"] }
areas.a = { packages = ["."], gaps = ["`+printedMarkup+`"], claims = [{ id = "c", text = "`+printedMarkup+`", evidence = ["bad"] }] }
`)
	receipt := volnVP(t, dir, "verify").want(1).artifacts()
	wantSoundPage(b, receipt, "Failed", ".notice.bad")
	b.open(filepath.Join(receipt, "report.html"), 1280, "dark")
	b.want(`$(".evidence a").click(); $("#gate1").open && onScreen($("#gate1 summary"))`, `true`)
}

func TestReportPlotsASeededBug(t *testing.T) {
	t.Parallel()
	dir, b := signalsProject(t, "examples/controller", "examples/controller"), newBrowser(t)
	run := volnVP(t, dir, "test", "--kernel", "controller-bug.elf", "emergency-stop.scenario").want(1)
	wantSoundPage(b, run.artifacts(), "Failed", ".notice.bad .lead")
	// The second press of Stop is drawn, and the motor's enable stays high up to its deadline.
	b.want(`[...$(".plot").querySelectorAll(".lane > code")].slice(0, 2).map(e => e.textContent)`, `["gpio27","gpio17"]`)
	b.want(`onScreen($(".plot .window.bad")) && $(".plot .trace small").textContent`, `"1"`)
	b.want(`const due = $(".plot .due").getBoundingClientRect();
		$(".plot .trace").dispatchEvent(new PointerEvent("pointermove", {bubbles: true, clientX: due.right - 1}));
		parseFloat($(".cursor").textContent).toFixed(1)`, `"5.0"`)
}

func TestSummaryFlag(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testenv.Write(t, dir, "verification.toml", "version = 1\ngates.ok = { kind = \"command\", command = [\"true\"] }\n")
	input := testenv.Write(t, dir, "a.scenario", "bored virt\n")

	passed := volnVP(t, dir, "verify", "--summary", "new/page.md").want(0)
	volnVP(t, dir, "receipt", "check", passed.artifacts()).want(0)
	volnVP(t, dir, "test", "--summary", "new/page.md").want(2)
	got := testenv.Read(t, filepath.Join(dir, "new", "page.md"))
	if first, refusal, _ := strings.Cut(got, "\n## ❌ Failed"); first != "\n"+passed.file("summary.md") || !strings.Contains(refusal, "a.scenario:1") {
		t.Errorf("the summary is:\n%s", got)
	}

	volnVP(t, dir, "test", "--summary", "a.scenario").want(2, "not a Markdown file")
	volnVP(t, dir, "verify", "--summary", "").want(2, "is a variable unset?")
	volnVP(t, dir, "verify", "--summary", "a.scenario/page.md").want(4, "cannot write the summary")
	if text := testenv.Read(t, input); text != "bored virt\n" {
		t.Errorf("the scenario became %q", text)
	}
}

func TestPruneSparesWhatIsRunningOrNotAskedFor(t *testing.T) {
	t.Parallel()
	dir := helloProject(t)
	volnVP(t, dir, "test", "--keep-checkpoints", "crash.scenario").want(0)
	volnVP(t, dir, "prune").want(0, "would remove 2", "Nothing was removed")
	volnVP(t, dir, "prune", "--older-than", "1h").want(0, "removed 0 (0 B), left 2")
	volnVP(t, dir, "prune", "--older-than", "7").want(2, "12h or 7d")

	testenv.Write(t, dir, "verification.toml", "version = 1\ngates.slow = { kind = \"command\", command = [\"sleep\", \"300\"] }\n")
	testenv.Write(t, dir, "slow.scenario", "from boot.scenario\nexpect \"never\"\n")
	running := []*exec.Cmd{command(t, dir, "verify"), command(t, dir, "test", "slow.scenario")}
	for _, cmd := range running {
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
	}
	home := filepath.Join(dir, ".voln-vp")
	waitUntil(t, "both runs have begun", func() bool { return len(evidence.RunDirsIn(home)) == 3 })
	volnVP(t, dir, "prune", "--all").want(0, "removed 2", "which is in use", "left 2")

	for _, cmd := range running {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	// Their emulator and gate die a moment after they do.
	waitUntil(t, "the killed runs are pruned", func() bool {
		volnVP(t, dir, "prune", "--all")
		return len(evidence.RunDirsIn(home)) == 0
	})
}
