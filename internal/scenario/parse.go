package scenario

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// maxFromDepth limits a chain of `from` files.
const maxFromDepth = 32

// stepParsers is the table of steps.
func stepParsers() map[string]func(*statement) (Step, error) {
	return map[string]func(*statement) (Step, error){
		"expect": parseExpect,
		"send":   parseSend,
		"write":  parseWrite,
		"forbid": parseForbid,
		"wait":   parseWait,
		"reset":  parseReset,
		"check":  parseCheck,
		"inject": parseInject,
		"replay": parseReplay,
		"baud":   parseBaud,
	}
}

// Loader reads scenarios. Those that share a `from` get the same *Scenario for it.
type Loader struct {
	LookupEnv func(name string) (string, bool)
	// Opened lists every file that was tried, sound or not.
	Opened []string

	loaded map[string]*Scenario // by real path
	chain  []string             // the real paths being read, outermost first
}

// Load reads a scenario in full. Every error is a result.BadInput that names a file and line.
func (l *Loader) Load(file string) (*Scenario, error) {
	s, err := l.load(file)
	if err != nil {
		return nil, &result.Error{Cause: result.BadInput, Err: err}
	}
	return s, nil
}

func (l *Loader) load(file string) (*Scenario, error) {
	// Paths in a scenario start from where it is named, so only its directory is resolved.
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, textfile.PathError(file, err)
	}
	id := filepath.Join(dir, filepath.Base(file))
	if s := l.loaded[id]; s != nil {
		return s, nil
	}
	if i := slices.Index(l.chain, id); i >= 0 {
		return nil, fmt.Errorf("`from` goes round in a cycle: %s", describeCycle(append(l.chain[i:], id)))
	}
	if len(l.chain) > maxFromDepth {
		return nil, fmt.Errorf("`from` is nested deeper than the limit of %d", maxFromDepth)
	}
	l.Opened = append(l.Opened, id)
	text, source, err := read(file)
	if err != nil {
		return nil, err
	}

	l.chain = append(l.chain, id)
	s, err := l.parse(file, string(text))
	l.chain = l.chain[:len(l.chain)-1]
	if err != nil {
		return nil, err
	}
	if l.loaded == nil {
		l.loaded = map[string]*Scenario{}
	}
	source.Path = id
	s.source, l.loaded[id] = source, s
	return s, nil
}

// read returns a file's text, and a record of the very bytes that it came from.
func read(file string) ([]byte, result.InputFile, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, result.InputFile{}, textfile.PathError(file, err)
	}
	defer f.Close()
	var raw bytes.Buffer
	text, err := textfile.Decode(file, io.TeeReader(f, &raw))
	if err == nil && bytes.IndexByte(text, 0) >= 0 {
		err = fmt.Errorf("%s: this is not a scenario's text; an image goes after --kernel or another input flag", file)
	}
	return text, result.InputFile{Role: "scenario", Size: int64(raw.Len()), SHA256: fmt.Sprintf("%x", sha256.Sum256(raw.Bytes()))}, err
}

func describeCycle(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return strings.Join(names, " -> ")
}

// parser holds what the statements of one file have said so far.
type parser struct {
	loader   *Loader
	scenario *Scenario
	settings map[string]func(*statement, *Settings) error
	steps    map[string]func(*statement) (Step, error)
	inSteps  bool
}

func (l *Loader) parse(file, text string) (*Scenario, error) {
	s := &Scenario{File: file, Settings: Settings{Lines: map[string]result.Position{}}}
	p := &parser{loader: l, scenario: s, settings: settingParsers(), steps: stepParsers()}
	for i, line := range strings.Split(text, "\n") {
		at := result.Position{File: file, Line: i + 1}
		if err := p.statement(at, line); err != nil {
			return nil, errors.New(s.Masker().String(fmt.Sprintf("%v: %v", at, err)))
		}
	}
	p.endSettings()
	return s, nil
}

func (p *parser) statement(at result.Position, line string) error {
	tokens, err := lex(line)
	if err != nil || len(tokens) == 0 {
		return err
	}
	st := &statement{parser: p, at: at, line: line, keyword: strings.ToLower(tokens[0].text), tokens: tokens[1:]}

	if parse, isSetting := p.settings[st.keyword]; isSetting {
		if p.inSteps {
			return fmt.Errorf("%s is a setting; move it above the first step", st.keyword)
		}
		if err := parse(st, &p.scenario.Settings); err != nil {
			return err
		}
		return st.finish()
	}

	parse, isStep := p.steps[st.keyword]
	if !isStep {
		known := slices.AppendSeq(slices.Sorted(maps.Keys(p.steps)), maps.Keys(p.settings))
		slices.Sort(known[len(p.steps):])
		return fmt.Errorf("unknown statement %q%s", tokens[0].text, textfile.Suggest(st.keyword, known))
	}
	p.endSettings()
	step, err := parse(st)
	if err != nil {
		return err
	}
	step.Position, step.Text = at, line[tokens[0].start:tokens[len(tokens)-1].end]
	p.scenario.Steps = append(p.scenario.Steps, step)
	return st.finish()
}

// endSettings takes over all that the `from` file has, once the file's own settings are known.
func (p *parser) endSettings() {
	if s := p.scenario; !p.inSteps && s.From != nil {
		s.Settings = s.Settings.Over(s.From.Settings)
		s.Steps = slices.Clone(s.From.Steps)
		s.captures = slices.Clone(s.From.captures)
		s.Variables = append(s.Variables, s.From.Variables...)
	}
	p.inSteps = true
}

func parseExpect(st *statement) (Step, error) {
	switch {
	case len(st.tokens) == 0 || st.tokens[0].kind != wordToken || st.startsWithPort():
		return parseExpectText(st)
	case st.accept("exit"):
		return parseExpectExit(st)
	case st.accept("reset"):
		within, err := st.deadline("within")
		return Step{action: expectReset{within}, positive: true}, err
	case st.accept("panic"):
		within, err := st.deadline("within")
		return Step{action: expectPanic{within}, positive: true}, err
	case st.accept("suite"):
		return parseExpectSuite(st)
	case st.startsWithSignal():
		return parseExpectSignal(st)
	default:
		word := st.tokens[0].text
		return Step{}, fmt.Errorf(`cannot expect %q; text goes in double quotes%s`, word, textfile.Suggest(word, st.offered))
	}
}
