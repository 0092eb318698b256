package verify_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

// script is the table of a gate that runs a shell script.
func script(name, text string, more ...string) string {
	return fmt.Sprintf("[gates.%s]\nkind = \"command\"\ncommand = [\"sh\", \"-ec\", %s]\n%s\n", name, strconv.Quote(text), strings.Join(more, "\n"))
}

// project makes a directory, with an awkward name, whose manifest has the given tables.
func project(t *testing.T, tables ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my [new] 'project'")
	testenv.Write(t, dir, "verification.toml", "version = 1\n"+strings.Join(tables, "\n"))
	testenv.Write(t, dir, ".gitignore", "/scratch\n")
	testenv.Write(t, dir, "scratch/keep", "")
	return dir
}

// want checks the exit code, each gate's outcome as "name=outcome ...", and texts in the reason.
func want(t *testing.T, r *result.Receipt, code int, gates string, texts ...string) {
	t.Helper()
	var got []string
	for _, g := range r.Gates {
		got = append(got, g.Name+"="+string(g.Outcome))
	}
	if r.ExitCode != code || (r.Outcome == result.Pass) != (code == 0) || !r.Completed || strings.Join(got, " ") != gates {
		t.Fatalf("exit %d, %s, %v: %s\nwant exit %d, %s", r.ExitCode, r.Outcome, got, r.Reason, code, gates)
	}
	for _, text := range texts {
		if !strings.Contains(r.Reason, text) {
			t.Errorf("the reason lacks %q: %s", text, r.Reason)
		}
	}
}

func TestAFailedGateStopsOnlyItsDependants(t *testing.T) {
	r, kept := verifytest.RunKept(t, project(t,
		script("build", "echo out; echo 'error: no such type' >&2; exit 7"),
		script("test", "true", `needs = ["build"]`),
		script("package", "true", `needs = ["test"]`),
		script("docs", "true"),
	))
	want(t, r, 1, "build=fail test=not-run package=not-run docs=pass", "gate build failed: sh exited with code 7", "not run: test, package")
	command := r.Gates[0].Commands[0]
	if command.ExitCode != 7 || testenv.Read(t, filepath.Join(kept, command.Stdout)) != "out\n" || !strings.Contains(r.Gates[0].Reason, "no such type") {
		t.Errorf("%+v", r.Gates[0])
	}
	if _, err := receipt.Open(kept); err != nil {
		t.Errorf("a failed run's evidence is not sealed: %v", err)
	}
}

func TestGatesThatCannotFinish(t *testing.T) {
	for table, c := range map[string]struct {
		code int
		text string
	}{
		script("a", "sleep 60", `timeout = "50ms"`):                                           {1, "timed out after 50ms"},
		script("a", "kill -9 $$"):                                                             {1, "killed by signal 9"},
		script("a", "true", `dir = "nowhere"`):                                                {1, "nowhere is not a directory"},
		script("a", "true", `wrapper = ["no-such-wrapper"]`):                                  {3, "no-such-wrapper is not on PATH"},
		"[gates.a]\nkind = \"command\"\ncommand = [\"no-such-program\"]":                      {3, "no-such-program is not on PATH"},
		"[gates.a]\nkind = \"command\"\ncommand = [\"no-such-program\"]\nwrapper = [\"env\"]": {3, "not found inside the wrapper"},
	} {
		want(t, verifytest.Run(t, project(t, table)), c.code, "a=fail", c.text)
	}
}

func TestWrappersAndEnvironment(t *testing.T) {
	t.Setenv("GOPROXY", "https://proxy.example.com")
	dir := project(t, "[run]\nwrapper = [\"./wrap\"]\nenv = { A = \"run\", B = \"run\" }",
		script("inherits", `test "$WRAPPED $A $B $CARGO_NET_OFFLINE $GOPROXY ${PWD##*/}" = "yes run gate true off scratch"`, `dir = "scratch"`, `env = { B = "gate" }`),
		script("bare", `test "$WRAPPED$CARGO_NET_OFFLINE $GOPROXY" = " https://proxy.example.com"`, `wrapper = []`, `network = true`),
		"[gates.out]\nkind = \"command\"\ncommand = [\"touch\", \"${VOLN_VP_OUT}/made\"]\nartifacts = [\"${VOLN_VP_OUT}/made\"]",
	)
	t.Setenv("CARGO_NET_OFFLINE", "")
	testenv.Write(t, dir, "wrap", "#!/bin/sh\nWRAPPED=yes exec \"$@\"\n")
	testenv.Write(t, dir, "flake.lock", "")
	r := verifytest.Run(t, dir)
	want(t, r, 0, "inherits=pass bare=pass out=pass")
	if len(r.Locks) != 1 || r.Locks[0].Path != "flake.lock" || !strings.HasPrefix(r.Locks[0].SHA256, "e3b0c442") {
		t.Errorf("locks: %v", r.Locks)
	}
}

func TestConcurrency(t *testing.T) {
	alone := "mkdir scratch/busy; sleep 0.05; rmdir scratch/busy"
	want(t, verifytest.Run(t, project(t, script("a", alone), script("b", alone))), 0, "a=pass b=pass")
	want(t, verifytest.Run(t, project(t, "[run]\nparallel = 4\njobs = 1", script("a", alone), script("b", alone))), 0, "a=pass b=pass")

	meet := func(me, other string) string {
		return script(me, "test $CARGO_BUILD_JOBS = 3; touch scratch/"+me+"; until test -e scratch/"+other+"; do sleep 0.01; done", `timeout = "1m"`)
	}
	want(t, verifytest.Run(t, project(t, "[run]\nparallel = 2\njobs = 7", meet("a", "b"), meet("b", "a"),
		script("c", "test -e scratch/a -a -e scratch/b", `needs = ["a", "b"]`))), 0, "a=pass b=pass c=pass")
}

func TestTools(t *testing.T) {
	bin := t.TempDir()
	compiler := testenv.Write(t, bin, "compiler", "#!/bin/sh\necho \"compiler ${FAKE_VERSION:-1.2.3}\"\n")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	pin := func(program, version string) string {
		return fmt.Sprintf("[tools.%s]\ncommand = [%q, \"--version\"]\nversion = %q", program, program, version)
	}
	sum := strings.Fields(testenv.Run(t, bin, "sha256sum", compiler))[0]

	for _, run := range []string{"", "[run]\nwrapper = [\"sh\", \"-c\", 'echo Welcome to shell 9.9; exec \"$@\"', \"sh\"]"} {
		r := verifytest.Run(t, project(t, run, pin("compiler", "1.2.3"), script("a", "true")))
		if want(t, r, 0, "a=pass"); r.Tools[0].Reported != "compiler 1.2.3" || r.Tools[0].Binary.SHA256 != sum {
			t.Errorf("%+v", r.Tools[0])
		}
		want(t, verifytest.Run(t, project(t, run, pin("compiler", "1.2"), script("a", "true"))), 1, "a=not-run", `pins version 1.2, but`, "compiler 1.2.3")

		dir := project(t, run, pin("prover", "1.0"), script("a", "true"), script("proof", "true", `tools = ["prover"]`))
		want(t, verifytest.Run(t, dir, "a"), 0, "a=pass")
		want(t, verifytest.Run(t, dir), 3, "a=pass proof=not-run", "tool prover")
	}

	// A pin also holds for a gate that calls the tool from a script.
	dir := project(t, pin("compiler", "1.2"), script("listed", "true", `tools = ["compiler"]`), script("scripted", "cd .&&compiler -c"), script("other", "true"))
	want(t, verifytest.Run(t, dir, "scripted", "other"), 1, "scripted=not-run other=pass")

	// A gate's own environment may select another version than the run's.
	uses := `tools = ["compiler"]`
	want(t, verifytest.Run(t, project(t, pin("compiler", "1.2.3"), script("a", "true", uses), script("b", "true", uses, `env = { FAKE_VERSION = "2.0" }`))),
		1, "a=pass b=not-run", "compiler 2.0")
}

func TestRustupProxyIsLookedThrough(t *testing.T) {
	bin := t.TempDir()
	actual := testenv.Write(t, bin, "toolchain/rustc", "#!/bin/sh\n")
	testenv.Write(t, bin, "rustup", "#!/bin/sh\nif [ $1 = which ]; then echo "+actual+"; else echo rustc 1.95.0; fi\n")
	testenv.Run(t, bin, "ln", "rustup", "rustc")
	r := verifytest.Run(t, project(t, fmt.Sprintf("[tools.rustc]\ncommand = [%q, \"-V\"]", bin+"/rustc"), script("a", "true")))
	if got := r.Tools[0].Binary.Path; !strings.HasSuffix(got, "toolchain/rustc") {
		t.Errorf("the binary is %s", got)
	}
}

func TestArtifacts(t *testing.T) {
	const build, declare = "mkdir -p out/deep; echo image >out/deep/app.bin", `artifacts = ["out/**/*.bin"]`
	dir := project(t, script("build", build, declare), script("lazy", "true", declare), script("incremental", "true", declare, "incremental = true"),
		script("tree", "true", `artifacts = ["out"]`, `needs = ["build"]`))
	want(t, verifytest.Run(t, dir, "lazy"), 1, "lazy=fail", "out/**/*.bin is missing")

	r, kept := verifytest.RunKept(t, dir, "tree")
	want(t, r, 0, "build=pass tree=pass")
	for _, g := range r.Gates {
		if a := g.Artifacts[0]; a.Path != "out/deep/app.bin" || a.NotRebuilt || testenv.Read(t, filepath.Join(kept, a.Kept)) != "image\n" {
			t.Errorf("%+v", a)
		}
	}

	leftover := filepath.Join(dir, "out/deep/app.bin")
	want(t, verifytest.Run(t, dir, "lazy"), 1, "lazy=fail", "out/deep/app.bin is older than this run")
	if err := os.Chtimes(leftover, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	want(t, verifytest.Run(t, dir, "lazy"), 1, "lazy=fail", "older than this run")
	r = verifytest.Run(t, dir, "incremental")
	if want(t, r, 0, "incremental=pass"); !r.Gates[0].Artifacts[0].NotRebuilt || testenv.Read(t, leftover) != "image\n" {
		t.Errorf("%+v", r.Gates[0].Artifacts)
	}
}

func TestCargoTargetDir(t *testing.T) {
	t.Setenv("CARGO_TARGET_DIR", "elsewhere")
	r := verifytest.Run(t, project(t, script("a", `mkdir -p $CARGO_TARGET_DIR/release; cd $CARGO_TARGET_DIR; touch release/app other`, `artifacts = ["target/release/app"]`)))
	if want(t, r, 0, "a=pass"); r.Gates[0].Artifacts[0].Path != "elsewhere/release/app" {
		t.Errorf("%+v", r.Gates[0].Artifacts)
	}
}

func TestDriftFailsTheReceiptAndItsClaims(t *testing.T) {
	dir := project(t, script("a", "cp -p main.c scratch; echo bug >main.c; cp -p scratch/main.c ."),
		"[[areas.all.claims]]\nid = \"builds\"\ntext = \"It builds.\"\nevidence = [\"a\"]")
	testenv.Write(t, dir, "main.c", "int x;")
	r := verifytest.Run(t, dir)
	if want(t, r, 1, "a=pass", "source drift", "main.c"); r.Areas[0].Claims[0].State != result.ClaimFailed {
		t.Errorf("%+v", r.Areas[0].Claims)
	}
}

func TestAGateThatDamagesTheReceiptFailsIt(t *testing.T) {
	r, _ := runInProject(t, project(t, script("a", "rm .voln-vp/*/source.tar")), "")
	want(t, r, 1, "a=pass", "the receipt's own files")
}

// runInProject leaves the receipt in output, from the project root, or else in the default place.
func runInProject(t *testing.T, dir, output string) (*result.Receipt, string) {
	t.Helper()
	m, err := verify.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	if output != "" {
		output = filepath.Join(dir, output)
	}
	r, kept, err := verify.Run(t.Context(), m, verify.Options{Output: output})
	if err != nil {
		t.Fatal(err)
	}
	return r, kept
}

func TestPatternsDoNotReachIntoReceipts(t *testing.T) {
	dir := project(t, script("a", `test -e scratch/idle || echo built >scratch/build.log`, `artifacts = ["**/*.log"]`))
	for _, output := range []string{"", "kept/first", "kept/second"} {
		r, _ := runInProject(t, dir, output)
		if want(t, r, 0, "a=pass"); len(r.Gates[0].Artifacts) != 1 {
			t.Errorf("%+v", r.Gates[0].Artifacts)
		}
	}
	r, _ := runInProject(t, project(t, script("a", "true", `artifacts = ["**/*.log"]`)), "")
	want(t, r, 1, "a=fail", "**/*.log is missing")
}

func TestReportsAndLitterAreNoDrift(t *testing.T) {
	dir := project(t, `[gates.a]
kind = "tests"
format = "tap"
report = "results.tap"
command = ["sh", "-ec", """(echo 1..1; echo ok 1) >results.tap
	echo edit >>.main.c.swp; mkdir -p __pycache__; touch main.c~ '#main.c#' .DS_Store __pycache__/a.pyc; ln -sf me@host .#main.c"""]`)
	testenv.Write(t, dir, ".main.c.swp", "")
	want(t, verifytest.Run(t, dir), 0, "a=pass")
	want(t, verifytest.Run(t, project(t, script("a", "touch a.swp a.pyc .swift"))), 1, "a=pass", ".swift (added), a.pyc (added), a.swp (added)")
}

func TestGatesJudgeWhatWasReallyWritten(t *testing.T) {
	t.Setenv("DB_PASSWORD", "test")
	t.Setenv("LONG_TOKEN", "s3cret-"+strings.Repeat("x", 2000))
	const run = `printf 'running 1 te'; sleep 0.02; printf 'st\ntest tests::a ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n'`
	tests := func(name, format, text string, more ...string) string {
		return strings.Replace(script(name, text, more...), `"command"`, fmt.Sprintf("\"tests\"\nformat = %q", format), 1)
	}
	dir := project(t,
		tests("test", "libtest", run, `require = ["tests::a"]`),
		tests("report", "junit", `echo '<testsuite><testcase name="a"/></testsuite>' >"$VOLN_VP_OUT/a.xml"`, `report = "${VOLN_VP_OUT}/a.xml"`),
		script("later", `grep -q testcase "$VOLN_VP_OUT/../../report/out/a.xml"`, `needs = ["report"]`),
		tests("cut", "tap", `echo 1..1; echo not ok 1 $LONG_TOKEN`),
		"[[areas.all.claims]]\nid = \"a\"\ntext = \"A holds.\"\nevidence = [\"test:tests::a\"]")
	if r := verifytest.Run(t, dir, "cut"); strings.Contains(fmt.Sprint(r.Gates), "s3cret") {
		t.Errorf("the start of a secret is left: %.300s", r.Reason)
	}

	r, kept := verifytest.RunKept(t, dir, "test", "later")
	want(t, r, 0, "test=pass report=pass later=pass")
	for _, name := range []string{r.Gates[0].Commands[0].Stdout, r.Gates[1].Artifacts[0].Kept} {
		if text := testenv.Read(t, filepath.Join(kept, name)); strings.Contains(text, "test") || !strings.Contains(text, "***") {
			t.Errorf("%s: %s", name, text)
		}
	}
	finding, err := receipt.Check(t.Context(), kept, receipt.Demands{Profiles: []string{"test"}})
	if err != nil || finding.Outcome != result.Pass || finding.Receipt.Areas[0].Claims[0].State != result.ClaimEstablished {
		t.Errorf("%+v, %v", finding, err)
	}
	survey, err := verify.Inventory(t.Context(), dir, kept)
	if err != nil || survey.Areas[0].Claims[0].State != result.ClaimEstablished {
		t.Errorf("%+v, %v", survey, err)
	}
}

func TestSecretsReachNoFile(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "env-s3cret")
	t.Setenv("PIN_PASSWORD", "e3b0") // Also the start of the hash of an empty file.
	t.Setenv("ESCAPED_TOKEN", "a&json-s3cret")
	leak := `. ./.env; all="$DEPLOY_TOKEN $API_KEY $DB_PASSWORD $VAULT_TOKEN $(git remote get-url origin)"
		echo "$all"; echo "$all" >&2; echo "$all" >"$VOLN_VP_OUT/note"; echo "$all" >build.log; : >empty.log
		ln build.log "$VOLN_VP_OUT/linked"; ln -s $API_KEY "$VOLN_VP_OUT/link"
		echo '{"Output":"a\u0026json-s3cret"}' '<failure message="a&amp;json-s3cret"/>'; printf env-; sleep 0.05; printf s3cret; exit 1`
	dir := project(t, script("a", leak, `artifacts = ["*.log"]`, `env = { API_KEY = "manifest-s3cret" }`, `wrapper = ["scratch/vault"]`), script("b", "true"))
	testenv.Write(t, dir, ".env", "export DB_PASSWORD='dotenv-s3cret' # local\n")
	testenv.Write(t, dir, "scratch/vault", "#!/bin/sh\nVAULT_TOKEN=wrapper-s3cret exec \"$@\"\n")
	testenv.Run(t, dir, "sh", "-c", "git init -q; git remote add origin https://ci:url-s3cret@example.com/a.git")
	r, kept := verifytest.RunKept(t, dir)
	want(t, r, 1, "a=fail b=pass")

	err := filepath.WalkDir(kept, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(testenv.Read(t, path), "-s3cret") {
			t.Errorf("%s holds a secret", path)
		}
		return err
	})
	if _, openErr := receipt.Open(kept); err != nil || openErr != nil {
		t.Fatal(err, openErr)
	}
	if artifacts := r.Gates[0].Artifacts; !artifacts[0].Masked || artifacts[1].Masked || !strings.HasPrefix(artifacts[1].SHA256, "e3b0c442") {
		t.Errorf("%+v", artifacts)
	}
	if !strings.Contains(testenv.Read(t, filepath.Join(dir, "build.log")), "env-s3cret") {
		t.Error("the user's own file was changed")
	}
}

func TestClaimOnACaseThatDoesNotExist(t *testing.T) {
	dir := project(t, script("a", "true"), script("b", "true"), "[[areas.all.claims]]\nid = \"safe\"\ntext = \"It is safe.\"\nevidence = [\"a:proves_it\"]")
	want(t, verifytest.Run(t, dir), 1, "a=pass b=pass", `claim safe failed: gate a has no case "proves_it"`)
	r := verifytest.Run(t, dir, "b")
	if want(t, r, 0, "b=pass"); r.Areas[0].Claims[0].State != result.ClaimNotRun {
		t.Errorf("%+v", r.Areas[0].Claims)
	}
}
