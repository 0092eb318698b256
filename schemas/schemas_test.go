// Package schemas holds the JSON Schemas of result.json and receipt.json. They
// are made from the Go types: `go test ./schemas -update` writes them anew.
package schemas

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

var update = flag.Bool("update", false, "write the schemas anew")

// named describes the types whose Go form says too little.
func named(t reflect.Type) *jsonschema.Schema {
	values := map[reflect.Type][]any{
		reflect.TypeFor[result.Outcome]():    {result.Pass, result.Fail, result.NotRun, result.Skip},
		reflect.TypeFor[result.ClaimState](): {result.ClaimEstablished, result.ClaimQualified, result.ClaimFailed, result.ClaimNotRun},
		reflect.TypeFor[result.Change]():     {result.Added, result.Removed, result.Modified, result.Touched},
		reflect.TypeFor[result.Party]():      {result.Guest, result.Input, result.Emulator, result.Adapter, result.Host},
	}[t]
	if values == nil {
		return nil
	}
	return &jsonschema.Schema{Type: "string", Enum: values}
}

func TestSchemasFollowTheTypes(t *testing.T) {
	t.Chdir(testenv.Root())
	// Fields may be added within a version, so a reader must allow unknown ones.
	reflector := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, AllowAdditionalProperties: true, Mapper: named}
	if err := reflector.AddGoComments("github.com/voln-vp/voln-vp", "internal/result", jsonschema.WithFullComment()); err != nil {
		t.Fatal(err)
	}
	for name, comment := range reflector.CommentMap {
		reflector.CommentMap[name] = strings.Join(strings.Fields(comment), " ")
	}
	for _, document := range []struct {
		file    string
		value   any
		version int
	}{
		{result.RunFile, result.Run{}, result.RunSchemaVersion},
		{result.ReceiptFile, result.Receipt{}, result.ReceiptSchemaVersion},
	} {
		schema := reflector.Reflect(document.value)
		schema.Title = document.file + " of voln-vp"
		schema.Properties.Value("schema_version").Const = document.version
		var text bytes.Buffer
		if err := evidence.EncodeJSON(&text, schema); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join("schemas", strings.Replace(document.file, ".", ".schema.", 1))
		if *update {
			testenv.Write(t, ".", path, text.String())
		}
		if published, _ := os.ReadFile(path); !bytes.Equal(published, text.Bytes()) {
			t.Errorf("%s is out of date; run `go test ./schemas -update`", path)
		}
	}
}
