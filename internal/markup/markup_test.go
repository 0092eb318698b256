package markup

import (
	"bytes"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"
)

// awkward generates text that is dense in what HTML and Markdown give a meaning.
func awkward() *rapid.Generator[string] {
	parts := strings.Fields("< > & \" ' ` `` ``` \\ | * _ ~ # $ ! [ ] ( ) {} a 1 . : - <b> &amp; </script> http://a.example www.a.example é \xff \x1b \u202e")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(append(parts, " ", "\n", "\r")), 1, 12), func(s []string) string { return strings.Join(s, "") })
}

func checkHTML(t *testing.T, text string) {
	var out strings.Builder
	p := NewPage(&out, "", Good)
	p.Put(`<p title="{}">{}</p>`, text, text)
	if err := p.Close(); err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile(`<main>\n<p title="([^"<>]*)">([^<>]*)</p></main>`).FindStringSubmatch(out.String())
	if found == nil || html.UnescapeString(found[1]) != plain(text) || found[2] != found[1] {
		t.Errorf("%q became %q", text, found)
	}
}

// render returns the tags and the text that GitHub's dialect makes of a document, with raw HTML let through.
func render(t *testing.T, m *Markdown) (tags, text string) {
	var out bytes.Buffer
	dialect := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	if err := dialect.Convert([]byte(m.String()), &out); err != nil {
		t.Fatal(err)
	}
	tag := regexp.MustCompile(`<[^>]*>`)
	return strings.Join(tag.FindAllString(out.String(), -1), ""), words(html.UnescapeString(tag.ReplaceAllString(out.String(), "")))
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func checkMarkdown(t *testing.T, text string) {
	if words(plain(text)) == "" || len(plain(text)) > longestValue || strings.Count(text, "\n") > 30 {
		return
	}
	write := func(text string) *Markdown {
		var m Markdown
		m.Put("## x {}\n\n- x {} {}\n\n", text, text, Code(text))
		m.Put("| x | x |\n|---|---|\n| {} | {} |\n\n", text, Code(text))
		m.Block([]string{text})
		return &m
	}
	wantTags, wantText := render(t, write("TEXT"))
	wantText = strings.ReplaceAll(wantText, "TEXT", words(plain(text)))
	if tags, got := render(t, write(text)); tags != wantTags || got != wantText {
		t.Errorf("%q became %q in %s, from:\n%s", text, got, tags, write(text))
	}
}

func TestTextStaysText(t *testing.T) {
	for seed := range 1000 {
		text := awkward().Example(seed)
		checkHTML(t, text)
		checkMarkdown(t, text)
	}
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("<b>`a` | \\| **b** http://a.example")
	f.Fuzz(func(t *testing.T, text string) {
		checkHTML(t, text)
		checkMarkdown(t, text)
	})
}

func TestWhatHidesTextShows(t *testing.T) {
	if got, want := plain("a\x1b\u202e\xff\x00\tb\n"), "a����\tb\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALinkIsToAFile(t *testing.T) {
	for _, name := range []string{"javascript:alert(1)", "a#b?c%20 d", `\\host\x`, "https:", "é"} {
		link, err := url.Parse(Link(name, "uart.log"))
		if err != nil || link.Scheme+link.Host+link.Fragment+link.RawQuery != "" || link.Path != "./"+name+"/uart.log" {
			t.Errorf("%q became %#v, %v", name, link, err)
		}
	}
}

func TestFigures(t *testing.T) {
	for _, pair := range [][2]string{
		{Percent(2071, 2072), "99.9%"}, {Percent(7, 7), "100%"}, {Percent(0, 0), ""},
		{Number(1234567), "1,234,567"}, {Number(123), "123"}, {Count(1, "gap"), "1 gap"}, {Count(0, "gap"), "0 gaps"},
		{Shorten("aéb", 2), "a…"}, {Shorten("ab", 2), "ab"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
