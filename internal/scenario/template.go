package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// template is text with ${NAME} in it.
type template []piece

// piece is literal text, the value of an environment variable, or a capture to be filled in later.
type piece struct {
	literal string
	value   string
	capture string
}

func verbatim(value string) string { return value }

// quoteForRegexp keeps a variable's value text inside a pattern.
func quoteForRegexp(value string) string { return "(?:" + regexp.QuoteMeta(value) + ")" }

func (t template) expand(captures map[string]string, quote func(string) string) string {
	var text strings.Builder
	for _, p := range t {
		switch {
		case p.capture != "":
			text.WriteString(quote(captures[p.capture]))
		case p.literal != "":
			text.WriteString(p.literal)
		default:
			text.WriteString(quote(p.value))
		}
	}
	return text.String()
}

func (t template) hasCapture() bool {
	return slices.ContainsFunc(t, func(p piece) bool { return p.capture != "" })
}

// template splits text at its variables. A name is a capture if an earlier
// pattern defines it, and otherwise must be set in the environment.
func (p *parser) template(text string) (template, error) {
	var t template
	addLiteral := func(literal string) {
		if literal != "" {
			t = append(t, piece{literal: literal})
		}
	}
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			addLiteral(text)
			return t, nil
		}
		if escaped, ok := strings.CutSuffix(before, "$"); ok {
			addLiteral(escaped + "${")
			text = rest
			continue
		}
		name, rest, closed := strings.Cut(rest, "}")
		if !closed {
			return nil, errors.New("${ is not closed; write $${ for the text itself")
		}
		variable, err := p.variable(name)
		if err != nil {
			return nil, err
		}
		addLiteral(before)
		t, text = append(t, variable), rest
	}
}

func (p *parser) variable(name string) (piece, error) {
	if slices.Contains(p.scenario.captures, name) {
		return piece{capture: name}, nil
	}
	value, isSet := p.loader.LookupEnv(name)
	if !isSet {
		return piece{}, fmt.Errorf("${%s} is neither set in the environment nor captured by an earlier pattern; write $${ to send the text itself", name)
	}
	if entry := name + "=" + value; !slices.Contains(p.scenario.Variables, entry) {
		p.scenario.Variables = append(p.scenario.Variables, entry)
	}
	return piece{value: value}, nil
}
