package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// schemaFault validates the text of a result.json or a receipt.json against its published schema.
func schemaFault(t *testing.T, name, text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), "schemas", strings.Replace(name, ".", ".schema.", 1)))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(document)
}

// wantValid checks a result.json or a receipt.json against its schema.
func wantValid(t *testing.T, path ...string) {
	t.Helper()
	file := filepath.Join(path...)
	if err := schemaFault(t, filepath.Base(file), testenv.Read(t, file)); err != nil {
		t.Errorf("%s: %v", file, err)
	}
}

func TestSchemaRejectsAWrongReceipt(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, dir, "verification.toml", "version = 1\n[gates.a]\nkind = \"command\"\ncommand = [\"true\"]\n")
	text := volnVP(t, dir, "verify", "--json").want(0).stdout
	if err := schemaFault(t, result.ReceiptFile, text); err != nil {
		t.Fatal(err)
	}
	for right, wrong := range map[string]string{`"pass"`: `"ok"`, `"completed"`: `"done"`, `"schema_version": 1`: `"schema_version": 2`} {
		if schemaFault(t, result.ReceiptFile, strings.Replace(text, right, wrong, 1)) == nil {
			t.Errorf("the schema accepts %s for %s", wrong, right)
		}
	}
}
