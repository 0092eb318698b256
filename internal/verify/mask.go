package verify

import (
	"reflect"
	"slices"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
)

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
			v.SetString(masker.String(v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && !isStructural(v.Type(), field.Name) {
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
