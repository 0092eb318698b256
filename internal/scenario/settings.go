package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// DefaultSettle is how long faults are watched for after the last step.
const DefaultSettle = 100 * time.Millisecond

// Switch is a setting that is on, off, or not given.
type Switch string

// The positions of a Switch that was given.
const (
	On  Switch = "on"
	Off Switch = "off"
)

// Settings are one layer of choices: the flags, a scenario's, or the environment's.
// A zero field leaves the choice to the layer below.
type Settings struct {
	Board, Backend, Arch string
	Inputs               map[machine.Role]string
	Append               string
	Config               map[string]string
	Wiring               machine.Wiring
	Tags                 []string
	Allow                []hardware.Allowance
	Timeout              time.Duration
	Settle               *time.Duration

	Strict, Semihosting, Deterministic, Echo Switch

	// Lines says where a scenario gave each setting, by keyword.
	Lines map[string]result.Position
}

// Over returns s, completed from base.
func (s Settings) Over(base Settings) Settings {
	s.Board = cmp.Or(s.Board, base.Board)
	s.Backend = cmp.Or(s.Backend, base.Backend)
	s.Arch = cmp.Or(s.Arch, base.Arch)
	s.Inputs = overlay(s.Inputs, base.Inputs)
	s.Append = cmp.Or(s.Append, base.Append)
	s.Config = overlay(s.Config, base.Config)
	s.Wiring.Parts = slices.Concat(base.Wiring.Parts, s.Wiring.Parts)
	s.Wiring.Wires = slices.Concat(base.Wiring.Wires, s.Wiring.Wires)
	s.Tags = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Tags, base.Tags))))
	s.Allow = slices.Concat(s.Allow, base.Allow)
	s.Timeout = cmp.Or(s.Timeout, base.Timeout)
	s.Settle = cmp.Or(s.Settle, base.Settle)
	s.Strict = cmp.Or(s.Strict, base.Strict)
	s.Semihosting = cmp.Or(s.Semihosting, base.Semihosting)
	s.Deterministic = cmp.Or(s.Deterministic, base.Deterministic)
	s.Echo = cmp.Or(s.Echo, base.Echo)
	s.Lines = overlay(s.Lines, base.Lines)
	return s
}

func overlay[K comparable, V any](top, base map[K]V) map[K]V {
	merged := make(map[K]V, len(top)+len(base))
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}

// SetInput gives a role its file, unless path is empty.
func (s *Settings) SetInput(role machine.Role, path string) {
	if path != "" {
		s.Inputs = overlay(map[machine.Role]string{role: path}, s.Inputs)
	}
}

// SetConfig sets a board option that is written NAME=VALUE.
func (s *Settings) SetConfig(option string) error {
	name, value, found := strings.Cut(option, "=")
	if name = strings.TrimSpace(name); !found || name == "" {
		return fmt.Errorf("%q is not an option of the form NAME=VALUE", option)
	}
	s.Config = overlay(map[string]string{name: strings.TrimSpace(value)}, s.Config)
	return nil
}

type settingParser = func(*statement, *Settings) error

// settingParsers is the table of settings.
func settingParsers() map[string]settingParser {
	parsers := map[string]settingParser{
		"board":         name(func(s *Settings) *string { return &s.Board }),
		"backend":       name(func(s *Settings) *string { return &s.Backend }),
		"arch":          name(func(s *Settings) *string { return &s.Arch }),
		"append":        name(func(s *Settings) *string { return &s.Append }),
		"strict":        onOff(func(s *Settings) *Switch { return &s.Strict }),
		"semihosting":   onOff(func(s *Settings) *Switch { return &s.Semihosting }),
		"deterministic": onOff(func(s *Settings) *Switch { return &s.Deterministic }),
		"echo":          onOff(func(s *Settings) *Switch { return &s.Echo }),
		"timeout":       once(parseTimeout),
		"settle":        once(parseSettle),
		"from":          once(parseFrom),
		"config":        parseConfig,
		"allow":         parseAllow,
		"tag":           parseTag,
		"attach":        parseAttach,
		"wire":          parseWire,
	}
	for _, role := range machine.Roles() {
		parsers[string(role)] = once(func(st *statement, s *Settings) error {
			path, err := st.path()
			s.SetInput(role, path)
			return err
		})
	}
	return parsers
}

// once refuses a second use of a setting, which would silently undo the first.
func once(parse settingParser) settingParser {
	return func(st *statement, s *Settings) error {
		if first, given := s.Lines[st.keyword]; given {
			return fmt.Errorf("%s is already set on line %d", st.keyword, first.Line)
		}
		s.Lines[st.keyword] = st.at
		return parse(st, s)
	}
}

func name(field func(*Settings) *string) settingParser {
	return once(func(st *statement, s *Settings) (err error) {
		*field(s), err = st.value("a value")
		return err
	})
}

func onOff(field func(*Settings) *Switch) settingParser {
	return once(func(st *statement, s *Settings) error {
		position, err := st.choice(string(On), string(Off))
		*field(s) = Switch(position)
		return err
	})
}

func parseTimeout(st *statement, s *Settings) (err error) {
	if s.Timeout, err = st.duration(); err == nil && s.Timeout == 0 {
		err = errors.New("the timeout must be more than 0")
	}
	return err
}

func parseSettle(st *statement, s *Settings) error {
	settle, err := st.duration()
	s.Settle = &settle
	return err
}

func parseFrom(st *statement, _ *Settings) error {
	file, err := st.path()
	if err == nil {
		st.scenario.From, err = st.loader.load(file)
	}
	return err
}

func parseConfig(st *statement, s *Settings) error {
	s.Lines[st.keyword] = st.at
	for first := true; first || len(st.tokens) > 0; first = false {
		option, err := st.word("NAME=VALUE")
		if err == nil {
			err = s.SetConfig(option)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func parseTag(st *statement, s *Settings) error {
	list, err := st.value("a tag")
	s.Tags = append(s.Tags, strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })...)
	return err
}
