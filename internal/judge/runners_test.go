package judge_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/voln-vp/voln-vp/internal/judge"
)

func libtestResult(status string, passed, failed, ignored int) string {
	return fmt.Sprintf("test result: %s. %d passed; %d failed; %d ignored; 0 measured; 0 filtered out; finished in 0.01s\n", status, passed, failed, ignored)
}

var libtestGood = "running 3 tests\ntest pid::a ... ok\ntest pid::b - should panic ... ok\ntest pid::c ... ignored, no board\n\n" + libtestResult("ok", 2, 0, 1)

func TestLibtest(t *testing.T) {
	const unitHeading = "     Running unittests src/lib.rs (target/debug/deps/pid-1)\n"
	checkAll(t, "libtest", []example{
		{"good", libtestGood, passes("2/0/1")},
		{"an empty binary beside it", "running 0 tests\n" + libtestResult("ok", 0, 0, 0) + libtestGood, passes("2/0/1")},
		{"terse", "running 3 tests\n.i.\n" + libtestResult("ok", 2, 0, 1), passes("2/0/1")},
		{"nocapture", "running 2 tests\ntest a ... hello\nok\ntest b ... no newlineok\n" + libtestResult("ok", 2, 0, 0), passes("2/0/0")},
		{"nocapture in parallel", "running 2 tests\ntest a ... hello\ntest b ... xignored\n" + libtestResult("ok", 1, 0, 1), passes("1/0/1")},
		{"nocapture hides a failure", "running 2 tests\ntest a ... ok\ntest b ... xFAILED\n" + libtestResult("FAILED", 1, 1, 0), fails("1/1/0", "1 of 2 tests failed")},
		{"shown output", "running 1 test\ntest a ... ok\nsuccesses:\n---- a stdout ----\nrunning 9 tests\ntest x ... FAILED\n" + libtestResult("ok", 1, 0, 0), passes("1/0/0")},
		{"empty", "", fails("0/0/0", "no tests ran")},
		{"only ignored", "running 1 test\ntest a ... ignored\n" + libtestResult("ok", 0, 0, 1), fails("0/0/1", "skipped")},
		{"result alone", libtestResult("ok", 2, 0, 0), fails("0/0/0", "incomplete")},
		{"a test's line is missing", strings.Replace(libtestGood, "test pid::a ... ok\n", "", 1), fails("1/0/1", "disagrees")},
		{"no test's line", "running 1 test\n" + libtestResult("ok", 1, 0, 0), fails("0/0/0", "disagrees")},
		{"fewer than announced", strings.Replace(libtestGood, "running 3", "running 4", 1), fails("2/0/1", "announced 4")},
		{"an exit, then another binary", "running 2 tests\ntest a ... \n" + libtestGood, fails("2/1/1", "cut short")},
		{"terse failure", "running 2 tests\n. 1/2\nb --- FAILED\nfailures:\n" + libtestResult("FAILED", 1, 1, 0), fails("1/1/0", ": b")},
		{"imitation", "running 1 test\ntest a ... FAILED\nfailures:\n---- a stdout ----\n" + libtestResult("ok", 1, 0, 0), fails("0/1/0", "cut short")},
		{"a later crate does not build", libtestGood + "error[E0425]: no such value\nerror: could not compile `b`\n", fails("2/0/1", "E0425")},
		{"cut after a heading", unitHeading + libtestGood + "   Doc-tests pid\n\nrunni", fails("2/0/1", `nothing follows "Doc-tests pid"`)},
		{"a custom harness speaks", unitHeading + libtestGood + "     Running tests/b.rs (target/b)\nall fine\n", passes("2/0/1")},
		{"headings saved apart", libtestGood + unitHeading, passes("2/0/1")},
		{"a custom harness fails", libtestGood + "error: test failed, to rerun pass `--test b`\n", fails("2/0/1", "--test b")},
	})
}

func TestMiri(t *testing.T) {
	checkAll(t, "miri", []example{
		{"good", libtestGood, passes("2/0/1")},
		{"leak after the result", libtestGood + "error: memory leaked: alloc7 (Rust heap, size: 8), allocated here:\n  --> src/a.rs:3:5\n", fails("2/0/1", "size: 8) at src/a.rs:3:5")},
		{"on the test's line", "running 1 test\ntest a ... error: Undefined Behavior: out of bounds\n", fails("0/1/0", "Undefined Behavior: out of bounds")},
		{"unsupported", "error: unsupported operation: inline assembly\n", fails("0/0/0", "unsupported operation")},
		{"a stop of a new kind", libtestGood + "error: something new\nerror: aborting due to 1 previous error\n", fails("2/0/1", "Miri stopped")},
		{"failing seed", libtestGood + "FAILING SEED: 7\n", fails("2/0/1", "SEED: 7")},
		{"nothing run", "running 0 tests\n" + libtestResult("ok", 0, 0, 0), fails("0/0/0", "no tests ran")},
	})
}

// goEvents writes events of the package example.com/ring from "ACTION [TEST [OUTPUT]]".
func goEvents(events ...string) string {
	var text strings.Builder
	for _, event := range events {
		parts := strings.SplitN(event+"  ", " ", 3)
		fmt.Fprintf(&text, `{"Action":%q,"Package":"example.com/ring","Test":%q,"Output":%q}`+"\n", parts[0], parts[1], parts[2])
	}
	return text.String()
}

var goGood = goEvents("start", "run TestA", "run TestA/x", "pass TestA/x", "pass TestA", "run TestB", "skip TestB", "pass")

func TestGoTest(t *testing.T) {
	checkAll(t, "go-test", []example{
		{"good", "go: downloading nothing\n" + goGood, passes("2/0/1")},
		{"benchmark", goEvents("run TestA", "pass TestA", "run BenchmarkA", "pass"), passes("1/0/0")},
		{"not JSON", "ok  \texample.com/ring\t0.1s\n", fails("0/0/0", "-json")},
		{"subtests all skipped", goEvents("run TestA", "run TestA/x/y", "skip TestA/x/y", "pass TestA", "pass"), fails("0/0/2", "skipped")},
		{"failure", goEvents("run TestA", "output TestA a_test.go:3: wrong", "fail TestA", "fail"), fails("0/1/0", "example.com/ring.TestA (a_test.go:3: wrong)")},
		{"exit in a test", goEvents("run TestA", "pass TestA", "run TestB", "pass"), fails("1/1/0", "TestB (started and never finished)")},
		{"cut short", goEvents("run TestA", "pass TestA"), fails("1/0/0", "has no result")},
		{"cut inside an event", goGood + `{"Action":"start","Pack`, fails("2/0/1", "cut short")},
		{"TestMain fails", goEvents("run TestA", "pass TestA", "output  leak", "fail"), fails("1/0/0", "outside its tests: leak")},
		{"older build failure", goGood + "FAIL\texample.com/b [build failed]\n", fails("2/0/1", "build failed")},
	})

	cached := goEvents("run TestA", "pass TestA", "output  ok  \texample.com/ring\t(cached)", "pass")
	fails("1/0/0", "cache").check(t, "go-test", cached, judge.Policy{})
}

const junitGood = `<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="bench" tests="2" failures="0" errors="0">
<testcase classname="rig.TestPower" name="test_on[3.3]"><system-out>&lt;failure/&gt;</system-out></testcase>
<testcase classname="rig.TestPower" name="test_off"><skipped message="no supply"/></testcase>
</testsuite></testsuites>`

func TestJUnit(t *testing.T) {
	suite := func(cases string) string { return "<testsuite>" + cases + "</testsuite>" }
	checkAll(t, "junit", []example{
		{"good", junitGood, passes("1/0/1")},
		{"empty", "", fails("0/0/0", "no <testsuite>")},
		{"no cases", `<testsuites tests="0"/>`, fails("0/0/0", "no tests ran")},
		{"cut short", junitGood[:len(junitGood)-5], fails("1/0/1", "cut short")},
		{"failure", suite(`<testcase name="a"><failure message="1 != 2">trace</failure></testcase>`), fails("0/1/0", "a (1 != 2)")},
		{"error, then skip", suite(`<testcase name="a"><error>teardown</error><skipped/></testcase>`), fails("0/1/0", "a (teardown)")},
		{"not run", suite(`<testcase name="a" status="notrun"/>`), fails("0/0/1", "skipped")},
		{"failed by attribute", suite(`<testcase name="a" status="fail"/>`), fails("0/1/0", ": a")},
		{"the suite's own error", suite(`<testcase name="a"/><error message="setup"/>`), fails("1/0/0", "setup")},
		{"counted failure", strings.Replace(junitGood, `errors="0"`, `errors="1"`, 1), fails("1/0/1", "no case shows")},
		{"missing case", strings.Replace(junitGood, `tests="2"`, `tests="3"`, 1), fails("1/0/1", "counts 3 tests and holds 2")},
		{"pytest counts subtests", `<testsuite name="pytest" tests="3"><testcase name="a"/></testsuite>`, passes("1/0/0")},
		{"skipped and left out", `<testsuite tests="2" skipped="1"><testcase name="a"/></testsuite>`, passes("1/0/0")},
		{"more than the skipped left out", `<testsuite tests="3" skipped="1"><testcase name="a"/></testsuite>`, fails("1/0/0", "counts 3 tests")},
		{"raw output", suite("<testcase name='a'><system-out>\x1b[0m<![CDATA[" + strings.Repeat("<failure/>]]", 1000) + "]]></system-out></testcase>"), passes("1/0/0")},
		{"cause in text", suite("<testcase name='a'><failure>1 &lt; 2<![CDATA[&lt;]]></failure></testcase>"), fails("0/1/0", "a (1 < 2 &lt;)")},
		{"cut inside output", "<testsuite>\n<testcase name='a'/>\n<![CDATA[x]]", fails("1/0/0", "unexpected EOF")},
		{"too deep", strings.Repeat("<a>", 1000), fails("0/0/0", "limit")},
		{"entity", `<!DOCTYPE t [<!ENTITY e SYSTEM "other.xml">]>` + suite(`<testcase name="&e;"/>`), fails("0/0/0", "damaged")},
	})
	fails("0/0/0", "on line 3").check(t, "junit", "<testsuite>\n<![CDATA[\n]]></wrong>", judge.Policy{})
	latin1 := `<?xml version="1.0" encoding="ISO-8859-1"?>` + suite("<testcase name=\"caf\xe9\"/>")
	passes("1/0/0").check(t, "junit", latin1, judge.Policy{Require: []string{"café"}})
}

func TestLargeValuesAreNotHeld(t *testing.T) {
	for _, tt := range []struct{ format, start, filler, end, reason string }{
		{"junit", "<testsuite><testcase name='a'/><system-out>", "output ", "</system-out></testsuite>", "1 passed"},
		{"junit", "", "no XML ", "", "no <testsuite>"},
		{"junit", "<testsuite name='", "x", "'/>", "limit of 4 MiB"},
		{"kani", `{"harnesses":[`, "{},", "{}]}", "limit of 64 MiB"},
	} {
		text := tt.start + strings.Repeat(tt.filler, 5<<20/len(tt.filler)) + tt.end
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		v, err := judge.Read(tt.format, strings.NewReader(text), judge.Policy{})
		runtime.ReadMemStats(&after)
		held := after.TotalAlloc - before.TotalAlloc
		if err != nil || !strings.Contains(v.Reason, tt.reason) || !strings.Contains(tt.reason, "limit") && held > 4<<20 {
			t.Errorf("%s%s...: %s, %v, after allocating %d bytes", tt.start, tt.filler, v.Reason, err, held)
		}
	}
}

func TestRequire(t *testing.T) {
	for _, tt := range []struct {
		format, text, name string
		want               want
	}{
		{"libtest", libtestGood, "pid::b", passes("2/0/1")},
		{"libtest", libtestGood, "pid::c", fails("2/0/1", "was skipped")},
		{"libtest", libtestGood, "b", fails("2/0/1", "did not run")},
		{"libtest", "running 1 test\n.\n" + libtestResult("ok", 1, 0, 0), "a", fails("1/0/0", "quiet mode")},
		{"go-test", goGood, "TestA/x", passes("2/0/1")},
		{"go-test", goGood, "ring.TestA", passes("2/0/1")},
		{"go-test", goGood, "A", fails("2/0/1", "did not run")},
		{"junit", junitGood, "test_on[3.3]", passes("1/0/1")},
	} {
		tt.want.check(t, tt.format, tt.text, judge.Policy{Require: []string{tt.name}})
	}
}

func TestAFailureToReadIsNoVerdict(t *testing.T) {
	broken := errors.New("disk gone")
	for _, format := range judge.Formats() {
		for _, text := range []string{"", `[{"a"`, `{"a"`} {
			r := io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken))
			if v, err := judge.Read(format, r, judge.Policy{}); !errors.Is(err, broken) || v.Passed {
				t.Errorf("%s after %q: passed=%v, error %v", format, text, v.Passed, err)
			}
		}
	}
}

func TestALongLineHidesNothing(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	passes("1/0/0").check(t, "tap", "1..1\n"+long+"\nok 1\n", judge.Policy{})
	passes("20000/0/0").check(t, "tap", "1..20000\r"+strings.Repeat("ok - a\r", 20000), judge.Policy{})
	fails("0/1/0", "tests failed").check(t, "tap", "1..1\nnot ok 1 "+long+"\n", judge.Policy{})
}
