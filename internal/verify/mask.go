package verify

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
)

// newMasker hides the secrets of our environment, of all that the manifest sets and of environ, and further ones.
func newMasker(m *manifest.Manifest, environ []string, further ...string) *evidence.Masker {
	environ = slices.Concat(os.Environ(), environ)
	for _, setting := range settings(m) {
		environ = appendEnv(environ, setting.Env)
	}
	return evidence.NewMasker(environ, further...)
}

func appendEnv(environ []string, env map[string]string) []string {
	for name, value := range env {
		environ = append(environ, name+"="+value)
	}
	return environ
}

// wrappersEnv returns the environments inside the selected gates' wrappers, which may add secrets of their own.
func (r *runner) wrappersEnv(ctx context.Context) (environ []string) {
	var asked [][]string
	for i := range r.receipt.Gates {
		keys := r.manifest.Gates[r.receipt.Gates[i].Name].Keys()
		sh := r.manifest.Shell("", keys.Setting)
		if len(sh.Wrapper) == 0 || slices.ContainsFunc(asked, func(wrapper []string) bool { return slices.Equal(wrapper, sh.Wrapper) }) {
			continue
		}
		ctx, cancel := gate.WithTimeout(ctx, timeoutOf(keys))
		env, _ := sh.Environ(ctx) // A wrapper that does not work fails its gates.
		cancel()
		asked, environ = append(asked, sh.Wrapper), appendEnv(environ, env)
	}
	return environ
}

// mask hides secrets in every text of a record. It walks the value so that a
// field added later cannot leak, and leaves slices and maps that others share as they are.
func mask[T result.Receipt | result.Gate](masker *evidence.Masker, record *T) {
	maskValue(masker, reflect.ValueOf(record).Elem())
}

// isStructural reports whether a field is a hash, or a name by which the parts
// of a receipt find each other. A secret such as "1234" must not break those.
func isStructural(owner reflect.Type, field string) bool {
	return slices.Contains([]string{"SHA256", "Digest", "Commit", "RunID", "Selection", "Profiles", "Withheld", "Ignored", "Needs", "Kept", "Stdout", "Stderr", "Run"}, field) ||
		owner == reflect.TypeFor[result.Gate]() && (field == "Name" || field == "Kind")
}

func maskValue(masker *evidence.Masker, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() { // Named types are our own words.
			v.SetString(maskText(masker, v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); v.Type() == reflect.TypeFor[result.Claim]() && field.Name == "Evidence" {
				names, _ := reflect.TypeAssert[[]string](v.Field(i))
				v.Field(i).Set(reflect.ValueOf(maskCases(masker, names)))
			} else if field.IsExported() && !isStructural(v.Type(), field.Name) {
				maskValue(masker, v.Field(i))
			}
		}
	case reflect.Pointer:
		if !v.IsNil() {
			maskValue(masker, v.Elem())
		}
	case reflect.Slice:
		if v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		}
		for i := range v.Len() {
			maskValue(masker, v.Index(i))
		}
	case reflect.Map:
		if v.IsNil() {
			return
		}
		masked := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			element := reflect.New(value.Type()).Elem()
			element.Set(value)
			maskValue(masker, element)
			masked.SetMapIndex(key, element)
		}
		v.Set(masked)
	}
}

// maskCases masks the CASE of each GATE:CASE as the case itself is masked, so that a claim still finds it.
func maskCases(masker *evidence.Masker, names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if gate, testCase, ok := strings.Cut(name, ":"); ok {
			names[i] = gate + ":" + maskText(masker, testCase)
		}
	}
	return names
}

// maskText also hides the start of a secret in a text that was cut short there, as judges cut long messages.
func maskText(masker *evidence.Masker, text string) string {
	const ellipsis = "..."
	parts := strings.Split(masker.String(text), ellipsis)
	for i := range len(parts) - 1 {
		parts[i] = masker.CutEnd(parts[i])
	}
	return strings.Join(parts, ellipsis)
}
