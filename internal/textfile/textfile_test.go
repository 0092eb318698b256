package textfile

import (
	"strings"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Second, "0.5": 500 * time.Millisecond, "1.5m": 90 * time.Second, "1d": 24 * time.Hour,
		"500ms": 500 * time.Millisecond, "1m30s": 90 * time.Second, "2S": 2 * time.Second, "0": 0,
		"": -1, "-1": -1, "1e3": -1, "nan": -1, "d": -1, "1,5s": -1, "99999999d": -1,
	} {
		if got, err := ParseDuration(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

const document = `name = "x"

[[part]]
size = 1

[[part]]
size = 2
[part.more]
deep = ["a"]
`

type manifest struct {
	Name  string `toml:"name"`
	Parts []struct {
		Size int `toml:"size"`
		More struct {
			Deep []string `toml:"deep"`
		} `toml:"more"`
	} `toml:"part"`
}

func TestTOMLErrorsNameLineAndCause(t *testing.T) {
	for _, test := range [][3]string{
		{"size = 2", "sise = 2", `f:7: unknown key "part.sise"; did you mean "size"?`},
		{`["a"]`, `"a"`, `f:9: this key does not take a value of type string; write a list`},
		{`"x"`, `"x`, "f:1: "},
		{"size = 2", "size = 2\nsize = 3", "f:8: "},
	} {
		err := TOML{"f", []byte(strings.Replace(document, test[0], test[1], 1))}.Decode(new(manifest))
		if err == nil || !strings.HasPrefix(err.Error(), test[2]) {
			t.Errorf("%s: got %v, want %s", test[1], err, test[2])
		}
	}
}

func TestTOMLLine(t *testing.T) {
	for key, want := range map[string]int{"name": 1, "part.0.size": 4, "part.1.size": 7, "part.1.more.deep": 9, "part.1.absent": 6, "absent": 1} {
		if got := (TOML{Text: []byte(document)}).Line(strings.Split(key, ".")...); got != want {
			t.Errorf("%s is on line %d, want %d", key, got, want)
		}
	}
}

func FuzzTOML(f *testing.F) {
	f.Add(document)
	f.Fuzz(func(t *testing.T, text string) {
		file := TOML{"f", []byte(text)}
		if err := file.Decode(new(manifest)); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Error(err)
		}
		if line := file.Line("part", "1", "size"); line < 1 || line > strings.Count(text, "\n")+1 {
			t.Errorf("line %d", line)
		}
	})
}

func TestSome(t *testing.T) {
	items := []string{"a", "b", "c"}
	for most, want := range map[int]string{1: "a, and 2 more", 3: "a, b, c", 4: "a, b, c"} {
		if got := Some(items, most, ", "); got != want || items[1] != "b" {
			t.Errorf("the first %d of %q: got %q, want %q", most, items, got, want)
		}
	}
}
