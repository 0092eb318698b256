package receipt_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
)

const manifestText = `version = 1
[profiles]
default = ["build", "lint"]
quick = ["lint"]
[gates.build]
kind = "command"
command = ["sh", "-ec", 'cp main.c app.bin; cd "$VOLN_VP_OUT"; echo odd >"$(printf "a\nb\\\\c")"; ln -s /nowhere link; mkfifo pipe']
artifacts = ["app.bin"]
[gates.lint]
kind = "command"
command = ["grep", "int", "main.c"]
[gates.proof]
kind = "command"
command = ["true"]
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newProject(t *testing.T) string {
	dir := t.TempDir()
	testenv.Write(t, dir, "verification.toml", manifestText)
	testenv.Write(t, dir, "main.c", "int x;\n")
	return dir
}

func run(t *testing.T, project string, options verify.Options) string {
	t.Helper()
	options.Output = t.TempDir()
	if _, _, err := verify.Run(t.Context(), must(verify.Load(project)), options); err != nil {
		t.Fatal(err)
	}
	return options.Output
}

// check wants a pass if fault is empty, and else a failure that says it.
func check(t *testing.T, dir string, demands receipt.Demands, fault string) {
	t.Helper()
	f, err := receipt.Check(t.Context(), dir, demands)
	if err != nil {
		t.Fatal(err)
	}
	if (f.Outcome == result.Pass) != (fault == "") || !strings.Contains(f.Reason, fault) {
		t.Errorf("%s: %s\nwant: %q", f.Outcome, f.Reason, fault)
	}
}

func keyFile(t *testing.T, dir, kind string, der []byte) string {
	return testenv.Write(t, dir, strings.ToLower(kind), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}

func newKey(t *testing.T) (*receipt.Key, ed25519.PublicKey) {
	public, private, _ := ed25519.GenerateKey(nil)
	return must(receipt.LoadKey(keyFile(t, t.TempDir(), "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private))), true)), public
}

func TestAnyChangeToAnyFileFailsTheCheck(t *testing.T) {
	key, _ := newKey(t)
	for _, key := range []*receipt.Key{nil, key} {
		dir := run(t, newProject(t), verify.Options{Key: key})
		testenv.Run(t, dir, "sha256sum", "--strict", "--check", receipt.SumsFile)
		var files []string
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() {
				files = append(files, path)
			}
			return nil
		})
		if len(files) < 12 {
			t.Fatalf("the receipt has only %v", files)
		}
		for _, path := range files {
			content := testenv.Read(t, path)
			twin := testenv.Write(t, t.TempDir(), "twin", content)
			flipped := []byte(content + "x"[:max(0, 1-len(content))])
			flipped[len(flipped)/2] ^= 1
			for name, damage := range map[string]func() error{
				"removed":  func() error { return nil },
				"extended": func() error { return os.WriteFile(path, []byte(content+"\n"), 0o666) },
				"flipped":  func() error { return os.WriteFile(path, flipped, 0o666) },
				"linked":   func() error { return os.Symlink(twin, path) },
			} {
				if err := errors.Join(os.RemoveAll(path), damage()); err != nil {
					t.Fatal(err)
				}
				if _, err := receipt.Open(dir); result.ExitCode(err) != 1 {
					t.Errorf("%s %s: %v", path, name, err)
				}
			}
			if err := errors.Join(os.RemoveAll(path), os.WriteFile(path, []byte(content), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range []string{".hidden", "gates/lint/out/new", "gates/" + receipt.SumsFile, receipt.SignatureFile} {
			if name != receipt.SignatureFile || key == nil {
				added := testenv.Write(t, dir, name, "")
				check(t, dir, receipt.Demands{}, name)
				os.Remove(added)
			}
		}
		check(t, dir, receipt.Demands{}, "")
	}
}

func TestACopyWithoutEmptyDirectoriesOrModesIsIntact(t *testing.T) {
	project := newProject(t)
	dir, elsewhere := run(t, project, verify.Options{}), t.TempDir()
	testenv.Run(t, dir, "sh", "-ec", `cp -r . "$0"; find "$0" -type d -empty -delete`, elsewhere)
	os.RemoveAll(project)
	t.Setenv("PATH", "")
	check(t, elsewhere, receipt.Demands{}, "")
}

func TestSelectionAndVerdict(t *testing.T) {
	project := newProject(t)
	whole, quick := run(t, project, verify.Options{}), run(t, project, verify.Options{Names: []string{"quick"}})
	check(t, whole, receipt.Demands{Profiles: []string{"quick", "build"}}, "")
	check(t, whole, receipt.Demands{Profiles: []string{"all"}}, "does not cover all: it lacks proof")
	check(t, whole, receipt.Demands{Profiles: []string{"qick"}}, `did you mean "quick"`)
	check(t, quick, receipt.Demands{}, "does not cover default: it lacks build")
	check(t, quick, receipt.Demands{Profiles: []string{"quick"}}, "")

	testenv.Write(t, project, "main.c", "")
	failed := run(t, project, verify.Options{})
	check(t, failed, receipt.Demands{}, "its run failed: gate lint failed")

	r := must(receipt.Open(failed)).Receipt
	r.Outcome = result.Pass
	reseal(t, failed, &r, nil)
	check(t, failed, receipt.Demands{}, "does not follow from its contents")

	if err := receipt.WriteUnfinished(whole, &r); err != nil {
		t.Fatal(err)
	}
	check(t, whole, receipt.Demands{}, "did not finish")
}

func reseal(t *testing.T, dir string, r *result.Receipt, key *receipt.Key) {
	t.Helper()
	if err := (receipt.Sealer{Dir: dir, Key: key}).Seal(r); err != nil {
		t.Fatal(err)
	}
}

func TestSource(t *testing.T) {
	project := newProject(t)
	testenv.Write(t, project, "generated.c", "")
	testenv.Run(t, project, "sh", "-ec", "git init -q; git add .; echo generated.c >.gitignore")
	dir, unpacked := run(t, project, verify.Options{}), t.TempDir()
	testenv.Run(t, unpacked, "tar", "-xf", filepath.Join(dir, "source.tar"))
	check(t, dir, receipt.Demands{Source: project}, "")
	check(t, dir, receipt.Demands{Source: unpacked}, "")

	testenv.Run(t, project, "sh", "-ec", "echo >>main.c; touch new.c; rm generated.c")
	check(t, dir, receipt.Demands{Source: project}, "generated.c (removed), main.c (modified), new.c (added)")
}

func TestKeysOfEveryForm(t *testing.T) {
	other, _ := newKey(t)
	_, edwards, _ := ed25519.GenerateKey(nil)
	for _, private := range []crypto.Signer{edwards, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(rsa.GenerateKey(rand.Reader, 2048))} {
		project, keys := newProject(t), t.TempDir()
		sshBlock := must(ssh.MarshalPrivateKey(private, ""))
		for secret, public := range map[string]string{
			keyFile(t, project, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private))): keyFile(t, keys, "PUBLIC KEY", must(x509.MarshalPKIXPublicKey(private.Public()))),
			keyFile(t, keys, sshBlock.Type, sshBlock.Bytes):                                testenv.Write(t, keys, "id.pub", string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(private.Public()))))),
		} {
			dir := run(t, project, verify.Options{Key: must(receipt.LoadKey(secret, true))})
			check(t, dir, receipt.Demands{Key: must(receipt.LoadKey(public, false))}, "")
			check(t, dir, receipt.Demands{Key: other}, "was signed by the key")
			if _, err := receipt.LoadKey(public, true); result.ExitCode(err) != 2 {
				t.Errorf("signing with a public key gave %v", err)
			}
		}
	}
}

func TestAResealedReceiptLosesItsSignature(t *testing.T) {
	key, _ := newKey(t)
	dir := run(t, newProject(t), verify.Options{Key: key})
	r := must(receipt.Open(dir)).Receipt
	testenv.Write(t, dir, r.Gates[1].Commands[0].Stdout, "edited")
	reseal(t, dir, &r, nil)
	check(t, dir, receipt.Demands{}, "is not that of these files")

	r.Signer = nil
	os.Remove(filepath.Join(dir, receipt.SignatureFile))
	reseal(t, dir, &r, nil)
	check(t, dir, receipt.Demands{Key: key}, "it is not signed")
}

// The envelope is read here from the DSSE and in-toto specifications, without our code or its library.
func TestEnvelopeFollowsTheSpecifications(t *testing.T) {
	key, public := newKey(t)
	dir := run(t, newProject(t), verify.Options{Key: key})
	var envelope struct {
		PayloadType string
		Payload     []byte
		Signatures  []struct{ Sig []byte }
	}
	var statement struct {
		Type    string `json:"_type"`
		Subject []struct {
			Name   string
			Digest map[string]string
		}
		Predicate result.Receipt
	}
	err := json.Unmarshal([]byte(testenv.Read(t, filepath.Join(dir, receipt.SignatureFile))), &envelope)
	if err = errors.Join(err, json.Unmarshal(envelope.Payload, &statement)); err != nil {
		t.Fatal(err)
	}
	signed := fmt.Sprintf("DSSEv1 28 application/vnd.in-toto+json %d %s", len(envelope.Payload), envelope.Payload)
	if !ed25519.Verify(public, []byte(signed), envelope.Signatures[0].Sig) {
		t.Error("the signature does not verify")
	}
	last := statement.Subject[len(statement.Subject)-1]
	sum := strings.Fields(testenv.Run(t, dir, "sha256sum", "gates/build/artifacts/app.bin"))[0]
	if statement.Type != "https://in-toto.io/Statement/v1" || last.Name != "app.bin" || last.Digest["sha256"] != sum || statement.Predicate.Outcome != result.Pass {
		t.Errorf("%+v", statement)
	}
}

func TestDiff(t *testing.T) {
	project := newProject(t)
	open := func(names ...string) *receipt.Sealed {
		return must(receipt.Open(run(t, project, verify.Options{Names: names})))
	}
	first := open()
	if d := receipt.Diff(first, open()); !d.Same {
		t.Errorf("two runs of one source differ:\n%s", d)
	}
	testenv.Write(t, project, "main.c", "long x;\n")
	d := receipt.Diff(first, open("all"))
	for _, line := range []string{"source main.c: modified", "gate lint: passed -> failed", "gate proof: added: passed", "artifact build:app.bin: ", "run outcome: passed -> failed"} {
		if d.Same || !strings.Contains(d.String(), line) {
			t.Errorf("the difference lacks %q:\n%s", line, d)
		}
	}
}
