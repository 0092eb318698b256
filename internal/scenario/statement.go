package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// statement is one line, read from left to right by its keyword's handler.
type statement struct {
	*parser
	at      result.Position
	line    string
	keyword string
	tokens  []token  // those not yet read
	offered []string // optional words that could have come next
}

func (st *statement) next(what string) (token, error) {
	if len(st.tokens) == 0 {
		return token{}, fmt.Errorf("%s needs %s", st.keyword, what)
	}
	t := st.tokens[0]
	st.tokens, st.offered = st.tokens[1:], nil
	return t, nil
}

// accept reads word if it comes next.
func (st *statement) accept(word string) bool {
	if len(st.tokens) == 0 || st.tokens[0].kind != wordToken || !strings.EqualFold(st.tokens[0].text, word) {
		st.offered = append(st.offered, word)
		return false
	}
	st.tokens, st.offered = st.tokens[1:], nil
	return true
}

// finish refuses what is left.
func (st *statement) finish() error {
	if len(st.tokens) == 0 {
		return nil
	}
	t := st.tokens[0]
	return fmt.Errorf("unexpected %q%s", st.line[t.start:t.end], textfile.Suggest(t.text, st.offered))
}

// word reads a word or string that must be known before the guest runs.
func (st *statement) word(what string) (string, error) {
	t, err := st.next(what)
	if err != nil {
		return "", err
	}
	return st.constant(t.text)
}

func (st *statement) constant(text string) (string, error) {
	t, err := st.template(text)
	if err == nil && t.hasCapture() {
		err = errors.New("a capture cannot stand here, where the value is needed before the guest runs")
	}
	return t.expand(nil, verbatim), err
}

// value reads a setting's value: one string, or the rest of the line as it stands.
func (st *statement) value(what string) (string, error) {
	if len(st.tokens) < 2 || st.tokens[0].kind == stringToken {
		return st.word(what)
	}
	text := st.line[st.tokens[0].start:st.tokens[len(st.tokens)-1].end]
	st.tokens = nil
	return st.constant(text)
}

// path reads a file's name, which is relative to the scenario.
func (st *statement) path() (string, error) {
	name, err := st.value("a file")
	switch {
	case err != nil || filepath.IsAbs(name):
		return name, err
	case name == "":
		return "", errors.New("the file's name is empty")
	default:
		return filepath.Join(filepath.Dir(st.at.File), name), nil
	}
}

// choice reads one of the given words, in any letter case.
func (st *statement) choice(words ...string) (string, error) {
	word, err := st.word(strings.Join(words, " or "))
	if word = strings.ToLower(word); err == nil && !slices.Contains(words, word) {
		err = fmt.Errorf("unknown word %q%s", word, textfile.Suggest(word, words))
	}
	return word, err
}

func (st *statement) duration() (time.Duration, error) {
	word, err := st.word("a duration, such as 500ms")
	if err != nil {
		return 0, err
	}
	return textfile.ParseDuration(word)
}

// deadline reads an optional word, such as within, and the duration after it.
func (st *statement) deadline(word string) (d deadline, err error) {
	if d.set = st.accept(word); d.set {
		d.after, err = st.duration()
	}
	return d, err
}

// text reads a quoted string.
func (st *statement) text() (template, error) {
	t, err := st.next(`a "text"`)
	if err != nil {
		return nil, err
	}
	if t.kind != stringToken {
		return nil, fmt.Errorf(`write the text in double quotes: %s "..."`, st.keyword)
	}
	return st.template(t.text)
}

// pattern reads a "text" or a /pattern/, and returns the names of its groups too.
func (st *statement) pattern() (pattern, []string, error) {
	t, err := st.next(`a "text" or a /pattern/`)
	if err != nil {
		return pattern{}, nil, err
	}
	if t.kind == wordToken {
		return pattern{}, nil, fmt.Errorf(`write %q as a "text" in double quotes, or as a /pattern/`, t.text)
	}
	p := pattern{isRegexp: t.kind == regexpToken}
	if p.text, err = st.template(t.text); err != nil {
		return p, nil, err
	}
	standIns := map[string]string{}
	for _, piece := range p.text {
		standIns[piece.capture] = "x"
	}
	compiled, err := p.compile(standIns)
	if err != nil {
		return p, nil, err
	}
	return p, compiled.Names(), nil
}
