// Package markuptest checks pages.
package markuptest

import (
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// Page returns what write writes, having checked that its ids are unique and that its links within itself lead somewhere.
func Page(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	_, page, _ := strings.Cut(out.String(), "<main>")
	page, _, _ = strings.Cut(page, "</main>")
	ids := map[string]bool{}
	for _, id := range after(page, ` id="`) {
		if ids[id] {
			t.Errorf("two elements are %q", id)
		}
		ids[id] = true
	}
	for _, link := range after(page, ` href="`) {
		if id, isWithin := strings.CutPrefix(link, "#"); isWithin && !ids[id] || !isWithin && !strings.HasPrefix(link, "./") {
			t.Errorf("the link to %q leads nowhere, or away", link)
		}
	}
	if strings.Contains(page, "NaN") || strings.Contains(page, "Inf%") || strings.Contains(page, "{}") {
		t.Error("the page has a slot that is unfilled, or a number that is none")
	}
	return page
}

// after returns the value of each attribute that starts with opening.
func after(page, opening string) (values []string) {
	for _, rest := range strings.Split(page, opening)[1:] {
		value, _, _ := strings.Cut(rest, `"`)
		values = append(values, value)
	}
	return values
}

// WantInOrder fails unless text has each of parts after the one before.
func WantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, rest, found := strings.Cut(text, part)
		if !found {
			t.Fatalf("no %q in the rest:\n%.6000s", part, text)
		}
		text = rest
	}
}

// Markup is text that would end an attribute and start an element.
const Markup = `" spoiled="'><spoiled>`

// Spoil adds Markup to every string below a pointer, first giving an element to each empty slice and pointer.
// Strings of named types, such as outcomes, steer the views and are left alone.
func Spoil[T any](value *T) { spoil(reflect.ValueOf(value).Elem()) }

func spoil(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(v.String() + Markup)
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		spoil(v.Elem())
	case v.Kind() == reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		for i := range v.Len() {
			spoil(v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			spoil(v.Field(i))
		}
	}
}

// WantText fails unless a page shows Markup, and only as text.
func WantText(t *testing.T, page string) {
	t.Helper()
	if found := regexp.MustCompile(`.{0,80}(<spoiled|spoiled=")`).FindString(page); found != "" || !strings.Contains(page, "&lt;spoiled&gt;") {
		t.Errorf("text is missing or became markup: %s", found)
	}
}
