package coverage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/markup/markuptest"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func uniteIn(t tester, tree coverage.Tree, reports ...string) *coverage.Report {
	t.Helper()
	var set coverage.Set
	for _, report := range reports {
		if err := set.Read(tree, "report", strings.NewReader(report)); err != nil {
			t.Fatalf("%v in:\n%s", err, report)
		}
	}
	return set.Report()
}

func unite(t tester, reports ...string) *coverage.Report {
	t.Helper()
	return uniteIn(t, coverage.Tree{}, reports...)
}

func wantFigures(t tester, report *coverage.Report, want string) {
	t.Helper()
	var got []string
	for _, m := range report.Shown() {
		got = append(got, fmt.Sprintf("%s %d/%d", m, report.Of(m).Hit, report.Of(m).Total))
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// wantFailure checks for a reason that holds want, or for a pass if it is empty.
func wantFailure(t tester, report *coverage.Report, terms, want string) {
	t.Helper()
	required, err := coverage.ParseRequirements(strings.Split(terms, ","))
	if err != nil {
		t.Fatalf("%v", err)
	}
	if got := strings.Join(report.Failures(required), "\n"); !strings.Contains(got, want) || (got == "") != (want == "") {
		t.Fatalf("%s: got failures %q, want %q", terms, got, want)
	}
}

func written(t tester, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatalf("%v", err)
	}
	return out.String()
}

// lcov returns a section with the given space-separated records.
func lcov(file, records string) string {
	return fmt.Sprintf("SF:%s\n%s\nend_of_record\n", file, strings.ReplaceAll(records, " ", "\n"))
}

// llvm returns an export of a file whose lines 1 to 3 ran.
func llvm(file, more string) string {
	return `{"data":[{"files":[{"filename":"` + file + `","segments":[[1,1,1,true,true,false],[3,2,0,false,false,false]],` + more + `}]}]}`
}

func cobertura(lines string) string {
	return `<coverage><packages><package><classes><class filename="a.c"><lines>` + lines + `</lines></class></classes></package></packages></coverage>`
}

const (
	tookTrue  = `"expansions":[],"branches":[[2,4,2,9,5,0,0,0,4]]`
	tookFalse = `"expansions":[],"branches":[[2,4,2,9,0,5,0,0,4]]`
	target    = "TN:branches_not_measured\nSF:a.c\nDA:2,1\nDA:9,0\nend_of_record\nTN:object_code_ab\nSF:a.c\nBRDA:2,4096,0,1\nBRDA:2,4096,1,0\nDA:2,0\nend_of_record\n"
)

func TestUnion(t *testing.T) {
	half := cobertura(`<line number="1" hits="1" condition-coverage="50% (1/2)"/>`)
	for _, c := range []struct {
		name    string
		reports []string
		want    string
		strict  string // part of the reason why 100% of lines and branches is not shown
	}{
		{"summaries are ignored", []string{lcov("a.c", "DA:1,1 DA:2,0 LF:2 LH:2 BRF:2 BRH:2")}, "lines 1/2", "below"},
		{"runs unite", []string{lcov("a.c", "DA:1,1 DA:2,0 BRDA:1,0,0,1 BRDA:1,0,1,-"), lcov("./a.c", "DA:2,3 BRDA:1,f0,0,0 BRDA:1,0,1,2")}, "lines 2/2 branches 2/2", ""},
		{"odd counts", []string{lcov("a.c", "DA:1,-4 DA:2,1e3 DA:3,9223372036854775807 DA:3,9223372036854775807 DA:3,2 DA:4,1,md5")}, "lines 3/4", "below"},
		{"an expression twice", []string{lcov("a.c", "DA:1,1 BRDA:1,0,f(a,b),1 BRDA:1,0,f(a,b),0")}, "lines 1/1 branches 1/2", "below"},
		{"unreachable outcomes", []string{lcov("a.c", "DA:1,1 BRDA:1,0,0,1 BRDA:1,U0,1,0")}, "lines 1/1 branches 1/1", ""},
		{"spans unite", []string{llvm("a.rs", tookTrue), llvm("a.rs", tookFalse)}, "lines 3/3 branches 2/2", ""},
		{"two conditions on a line", []string{llvm("a.rs", `"branches":[[2,4,2,5,1,0,0,0,4],[2,9,2,10,0,1,0,0,4]]`)}, "lines 3/3 branches 2/4", "below"},
		{"spans outrank labels", []string{llvm("a.c", tookTrue), lcov("a.c", "DA:2,1 BRDA:2,0,0,1 BRDA:2,0,1,1")}, "lines 3/3 branches 1/2", "below"},
		{"a macro counts at each use", []string{llvm("a.c", `"expansions":[
			{"source_region":[2,1,2,4,1,0,1,1],"branches":[[9,1,9,5,1,0,1,0,4]]},
			{"source_region":[3,1,3,4,1,0,2,1],"branches":[[9,1,9,5,0,1,2,0,4]]}]`)}, "lines 3/3 branches 2/4", "below"},
		{"skipped expansions", []string{llvm("a.c", `"branches":[[2,4,2,9,1,1,0,0,4]]`)}, "lines 3/3 branches 2/2", "--skip-expansions"},
		{"counts do not add up", []string{half, half}, "lines 1/1 branches 1/2", "below"},
		{"Rust without JSON", []string{lcov("a.rs", "DA:1,1 BRDA:1,0,0,1 BRDA:1,0,1,1")}, "lines 1/1 branches 2/2", "only from the JSON"},
		{"Rust without --branch", []string{llvm("a.rs", `"branches":[]`)}, "lines 3/3", "--branch"},
		{"one input lacks branches", []string{lcov("a.c", "DA:1,1 BRDA:1,0,0,1"), lcov("b.c", "DA:1,1")}, "lines 2/2 branches 1/1", "for b.c"},
		{"one input is empty", []string{lcov("a.c", "DA:1,1 BRDA:1,0,0,1"), ""}, "lines 1/1 branches 1/1", "nothing was measured"},
		{"one file has only a summary", []string{lcov("b.c", "LF:9 LH:0") + lcov("a.c", "DA:1,1 BRDA:1,0,0,1")}, "lines 1/1 branches 1/1", "only a summary for b.c"},
		{"the target's branches stay apart", []string{target, llvm("a.c", tookTrue)}, "lines 3/4 branches 1/2 object-branches 1/2", "below"},
		{"the target and another file in one input", []string{target + lcov("b.c", "DA:1,1 BRDA:1,0,0,1")}, "lines 2/3 branches 1/1 object-branches 1/2", "for a.c"},
		{"the target alone", []string{target}, "lines 1/2 object-branches 1/2", "require object-branches"},
		{"Go blocks repeat", []string{"mode: set\nm/a.go:1.1,2.9 2 0\nm/a.go:3.1,3.9 1 0\nm/a.go:5.1,5.2 0 0\nm/a.go:1.1,2.9 2 1\n"}, "lines 2/3 statements 2/3", "require statements"},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := unite(t, c.reports...)
			wantFigures(t, report, c.want)
			wantFailure(t, report, "lines=100,branches=100", c.strict)

			stored, err := json.Marshal(report)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(report, unite(t, string(stored))); diff != "" {
				t.Errorf("our JSON loses something:\n%s", diff)
			}
			for _, write := range []func(io.Writer) error{report.WriteLCOV, func(w io.Writer) error { return report.WriteCobertura(w, coverage.Tree{}) }} {
				for i, f := range unite(t, written(t, write)).Files {
					if before := report.Files[i]; len(f.Measured) > len(before.Measured) {
						t.Errorf("%s had %v in full, and read back it has %v", f.Path, before.Measured, f.Measured)
					}
				}
			}
		})
	}
}

func TestThresholdsCompareIntegers(t *testing.T) {
	var records strings.Builder
	for line := range 20720 {
		fmt.Fprintf(&records, "DA:%d,%d ", line+1, min(line, 1))
	}
	report := unite(t, lcov("a.c", records.String()))
	wantFailure(t, report, "lines=100", "20719/20720 (99.9%) is below 100%")
	wantFailure(t, report, "Lines = 99.995%", "")
	wantFailure(t, report, "lines=99.996", "below")
	wantFailure(t, report, "functions=0", "none were measured")
	for _, term := range []string{"lines", "lines=", "lines=101", "lines=-1", "lines=NaN", "lines=1e2", "line=1", "lines=99.9999999"} {
		if _, err := coverage.ParseRequirements([]string{term}); err == nil {
			t.Errorf("%s was accepted", term)
		}
	}
}

func TestDamagedReports(t *testing.T) {
	for report, want := range map[string]string{
		"hello\n":                                     "report:1: not a coverage report",
		"SF:a.c\rDA:1,1\r":                            "CR alone",
		"SF:a.c\nDA:1,1\n":                            "cut short",
		"SF:a.c\nDA:1,1\nSF:b.c\n":                    "report:3: cut short",
		"TN:\nDA:1,1\n":                               "report:2: \"DA:1,1\" is outside a section",
		lcov("a.c", "DA:1,x"):                         "report:2: \"x\" is not a count",
		lcov("a.c", "DA:1"):                           "report:2: expected a line number",
		lcov("a.c", "da:1,0"):                         "is not an LCOV record",
		lcov("a.c", "BRDA:1,0,1"):                     "expected BRDA",
		lcov("a.c", "DA:99999999,1"):                  "above the limit",
		lcov(strings.Repeat("a", 2<<20), ""):          "longer than the limit",
		`{"data":[{"files":[`:                         "cut short",
		`{"name":1}`:                                  "neither llvm-cov",
		`{"schema_version":99,"files":[]}`:            "schema version 99",
		llvm("a.c", tookTrue) + llvm("b.c", tookTrue): "text follows",
		llvm("a.c", `"branches":[[1,2]]`):             "too few fields",
		"<testsuite/>":                                "not a Cobertura report",
		"<coverage>\n<packages>":                      "report:2: XML syntax error",
		cobertura(`<line number="1" hits="1" condition-coverage="(3/2)"/>`):                         "condition-coverage",
		cobertura(strings.Repeat(`<line number="1" hits="1" condition-coverage="(0/10000)"/>`, 30)): "stand for more",
		"mode: set\na.go:1.1,4000000.2 1 1\n":                                                       "report:2: its records stand for more",
		strings.Replace(llvm("a.c", tookTrue), "[3,2,", "[4000000,2,", 1):                           "stand for more",
		"mode: set\na.go:1.1,2.2 1\n":                                                               "report:2: expected FILE",
	} {
		err := new(coverage.Set).Read(coverage.Tree{}, "report", strings.NewReader(report))
		if result.CauseOf(err) != result.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %q", report, err, want)
		}
	}
}

func TestReportsAsWindowsSavesThem(t *testing.T) {
	for _, report := range []string{
		lcov("src/a.c", "DA:1,1 DA:2,0"), llvm("a.c", tookTrue), "mode: set\na.go:1.1,2.2 1 1\n",
		`<?xml version="1.0" encoding="UTF-16"?>` + cobertura(`<line number="1" hits="1"/>`),
	} {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(report)
		for _, variant := range []string{wide, "\uFEFF" + report, "\r\n" + strings.NewReplacer("\n", "\r\n", "src/", `src\`).Replace(report)} {
			if diff := cmp.Diff(unite(t, report), unite(t, variant)); diff != "" {
				t.Errorf("%q:\n%s", variant, diff)
			}
		}
	}
}

func TestSpellingsOfOneFileUnite(t *testing.T) {
	root, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	testenv.Write(t, root, "fw/go.mod", "module example.com/fw\n")
	testenv.Write(t, root, "fw/ring/a.go", "one\ntwo\n\tthree \x1b[2J\n")
	if err := os.Symlink(root, link); err != nil {
		t.Fatal(err)
	}
	tree := coverage.Tree{Root: root, Dir: filepath.Join(root, "fw")}
	report := uniteIn(t, tree,
		"mode: set\nexample.com/fw/ring/a.go:1.1,3.2 1 0\n",
		lcov("ring/a.go", "DA:1,1"), lcov("fw/ring/a.go", "DA:1,1"), lcov(link+"/fw/x/../ring/a.go", "DA:2,1"),
		`<coverage><sources><source>/nowhere</source><source>`+root+`/fw/ring</source></sources><class filename="a.go"><line number="1" hits="1"/></class></coverage>`)
	wantFigures(t, report, "lines 2/3 statements 0/1")
	if got, want := report.Misses(tree)[1].String(), "fw/ring/a.go:3: line never ran: three  [2J"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGoLinesAreThoseWithCode(t *testing.T) {
	tree := coverage.Tree{Root: t.TempDir()}
	testenv.Write(t, tree.Root, "a.go", "func f() {\n\t// one\n\n\t/* two\n\tthree */\n\tif x {\n\t\tg(\n\t\t\t1,\n\t\t)\n\t}\n}\n")
	wantFigures(t, uniteIn(t, tree, "mode: set\n./a.go:1.10,6.7 1 1\n./a.go:6.7,10.3 1 0\n"), "lines 2/4 statements 1/2")
}

func TestHTMLKeepsTextAsText(t *testing.T) {
	tree := coverage.Tree{Root: t.TempDir()}
	testenv.Write(t, tree.Root, "<i>.c", "<script>one</script>\ntwo\n")
	report := uniteIn(t, tree, lcov("<i>.c", "DA:1,7 DA:2,0 BRDA:1,0,<u>,0"), lcov("gone.c", "DA:4,1"))
	page := markuptest.Page(t, func(w io.Writer) error { return report.WriteHTML(w, tree) })
	for _, want := range []string{`<tr class="warning"><td>1<td>7<td>&lt;script&gt;one`, `<tr class="bad"><td>2<td>0<td>two`, "branch &lt;u&gt;", "could not be read"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	for _, unwanted := range []string{"<script", "<i>", "<u>", "http:", "https:"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %s", unwanted)
		}
	}
}

// TestUnionIsTheModel compares random reports with plain sets, in any order and through each output.
func TestUnionIsTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines, branches := map[string]bool{}, map[string]bool{}
		reports := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			return lcov(rapid.SampledFrom([]string{"a.c", "d/b.c"}).Draw(t, "file"), strings.Join(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
				line, small := rapid.IntRange(1, 200).Draw(t, "line"), rapid.IntRange(0, 2)
				return fmt.Sprintf("DA:%d,%d BRDA:%[1]d,%[3]d,%d,%d", line, small.Draw(t, "count"), small.Draw(t, "block"), small.Draw(t, "branch"), small.Draw(t, "taken"))
			}), 1, 20).Draw(t, "records"), " "))
		}), 1, 5).Draw(t, "reports")
		for _, report := range reports {
			records := strings.Fields(report)
			for _, record := range records[1 : len(records)-1] {
				model, comma := lines, strings.LastIndex(record, ",")
				if record[0] == 'B' {
					model = branches
				}
				model[records[0]+record[:comma]] = model[records[0]+record[:comma]] || record[comma:] != ",0"
			}
		}
		want := fmt.Sprintf("lines %s branches %s", ratio(lines), ratio(branches))

		report := unite(t, rapid.Permutation(reports).Draw(t, "order")...)
		wantFigures(t, report, want)
		wantFigures(t, unite(t, append(reports, written(t, report.WriteLCOV))...), want)
		wantFigures(t, unite(t, written(t, report.WriteLCOV)), want)
		wantFigures(t, unite(t, written(t, func(w io.Writer) error { return report.WriteCobertura(w, coverage.Tree{}) })), want)
	})
}

func ratio(model map[string]bool) string {
	hits := 0
	for _, hit := range model {
		hits += int(coverage.Once(hit))
	}
	return fmt.Sprintf("%d/%d", hits, len(model))
}

func TestObjectBranchesStayApartInLCOV(t *testing.T) {
	both := unite(t, target+"# note: something went unseen\n", lcov("a.c", "DA:2,1 BRDA:2,0,0,1 FN:2,f FNDA:1,f"))
	if diff := cmp.Diff(both, unite(t, written(t, both.WriteLCOV))); diff != "" {
		t.Error(diff)
	}
	if len(both.Notes) != 1 {
		t.Errorf("got notes %q", both.Notes)
	}
	otherImage := strings.NewReplacer("_ab", "_cd", ",0,1", ",0,0", ",1,0", ",1,1").Replace(target)
	wantFigures(t, unite(t, target, otherImage), "lines 1/2 object-branches 2/4")
}

func FuzzRead(f *testing.F) {
	f.Add(target + lcov("a.c", "FNL:0,1 FNA:0,1,f FN:1,2,g FNDA:1,g BRDA:1,e0,x,- MCDC:1,2,t,1,0,a"))
	f.Add(llvm("a.c", tookTrue+`,"mcdc_records":[[1,1,1,2,0,5,[true]]]`))
	f.Add(cobertura(`<line number="1" hits="1" condition-coverage="50% (1/2)"/>`))
	f.Add("mode: set\na.go:1.1,2.2 1 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		var set coverage.Set
		if set.Read(coverage.Tree{}, "report", strings.NewReader(text)) != nil {
			return
		}
		report := set.Report()
		for _, m := range coverage.Metrics() {
			if tally := report.Of(m); tally.Hit < 0 || tally.Hit > tally.Total {
				t.Errorf("%s: %+v", m, tally)
			}
		}
		written(t, report.WriteLCOV)
	})
}
