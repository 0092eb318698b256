package scenario

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	wordToken tokenKind = iota
	stringToken
	regexpToken
)

type token struct {
	kind       tokenKind
	text       string // without its quotes or slashes, and a string's escapes
	start, end int    // in the line
}

// lex splits a line into tokens, up to its comment.
func lex(line string) ([]token, error) {
	var tokens []token
	for rest := line; ; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		if rest == "" || rest[0] == '#' {
			return tokens, nil
		}
		// Elsewhere a slash starts a path.
		takesPattern := len(tokens) > 0 && (strings.EqualFold(tokens[0].text, "expect") || strings.EqualFold(tokens[0].text, "forbid"))
		t, length, err := lexToken(rest, takesPattern)
		if err != nil {
			return nil, err
		}
		// Such a text would never match, and a forbid of it never fail.
		if !utf8.ValidString(rest[:length]) {
			return nil, errors.New(`the line is not UTF-8; save the file as UTF-8, or write a byte as \xe4`)
		}
		t.start = len(line) - len(rest)
		t.end = t.start + length
		tokens, rest = append(tokens, t), rest[length:]
	}
}

func lexToken(text string, takesPattern bool) (t token, length int, err error) {
	switch {
	case text[0] == '"':
		if length = closing(text); length == 0 {
			return t, 0, errors.New(`the string is not closed with "`)
		}
		unquoted, err := strconv.Unquote(text[:length])
		if err != nil {
			return t, 0, fmt.Errorf(`%s has an unknown escape; write \\ for a backslash`, text[:length])
		}
		return token{kind: stringToken, text: unquoted}, length, nil
	case text[0] == '/' && takesPattern:
		if length = closing(text); length == 0 {
			return t, 0, errors.New("the pattern is not closed with /")
		}
		if next, _ := utf8.DecodeRuneInString(text[length:]); length < len(text) && next != '#' && !unicode.IsSpace(next) {
			return t, 0, fmt.Errorf(`text follows the pattern %s; write \/ for a slash within it, and a flag as in /(?i)text/`, text[:length])
		}
		return token{kind: regexpToken, text: text[1 : length-1]}, length, nil
	case strings.IndexAny(text, "“”„‘’'") == 0:
		return t, 0, errors.New(`write strings in plain double quotes: "..."`)
	}
	if length = strings.IndexFunc(text, unicode.IsSpace); length < 0 {
		length = len(text)
	}
	return token{text: text[:length]}, length, nil
}

// closing returns the length of text up to the unescaped twin of its first byte, or 0.
func closing(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 0
}
