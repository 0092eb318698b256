// Package markup writes HTML pages and Markdown in which all data stays text.
//
// Markup can come only from string constants, and whatever fills their slots is
// escaped. Unlike a template, that costs nothing to set up, which matters
// because every test, however short, ends by writing a page.
package markup

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"net/url"
	"path"
	"strconv"
	"strings"
	"unicode"
)

var (
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// constant is trusted markup. As other packages cannot name the type, they can pass only constants.
type constant string

// slot stands in a constant for the next value.
const slot = "{}"

// fill writes format, with what spell makes of a value in place of each slot.
func fill(out io.StringWriter, format constant, values []any, spell func(any) string) {
	rest := string(format)
	for _, value := range values {
		before, after, found := strings.Cut(rest, slot)
		if !found {
			panic("markup: more values than slots in " + format)
		}
		_, _ = out.WriteString(before) // Both writers keep their first error.
		_, _ = out.WriteString(spell(value))
		rest = after
	}
	_, _ = out.WriteString(rest)
}

// plain returns value as valid UTF-8, without the characters that hide or reorder text.
func plain(value any) string {
	switch v := value.(type) {
	case int:
		return strconv.Itoa(v)
	case float64:
		return strconv.FormatFloat(v, 'f', 2, 64)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, fmt.Sprint(value))
}

// Page is an HTML document that needs no other file, and may load none.
type Page struct {
	out  *bufio.Writer
	size int
}

// NewPage starts a document. The tone colours its icon.
func NewPage(w io.Writer, title string, tone Tone) *Page {
	p := &Page{out: bufio.NewWriterSize(w, 32<<10)}
	sum := sha256.Sum256([]byte(script))
	p.Put(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{}'">
<title>{}</title>
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'%3E%3Ccircle cx='1' cy='1' r='.8' fill='{}'/%3E%3C/svg%3E">
<style>
`, base64.StdEncoding.EncodeToString(sum[:]), title, tone.iconColor())
	p.Put(constant(style))
	p.Put("</style>\n<main>\n")
	return p
}

// Put writes markup, with the next value as text in place of each {}.
// Slots may stand in text and in quoted attributes; an href takes a Link or a fragment.
func (p *Page) Put(format constant, values ...any) {
	p.size += len(format)
	fill(p.out, format, values, func(value any) string {
		text := html.EscapeString(plain(value))
		p.size += len(text)
		return text
	})
}

// Size is about how many bytes have been written.
func (p *Page) Size() int { return p.size }

// Close ends the document, and returns the first error in writing it.
func (p *Page) Close() error {
	p.Put("</main>\n<script>" + constant(script) + "</script>\n</html>\n")
	return p.out.Flush()
}

// Link returns the URL of a file, given its path from the page. No name can make it another site's.
func Link(elements ...string) string {
	return "./" + (&url.URL{Path: path.Join(elements...)}).EscapedPath()
}
