// Package scenario parses scenarios and runs their steps on a machine.
// It is the only place that gives a guest's verdict.
package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Extension ends the name of a scenario file.
const Extension = ".scenario"

// Scenario is a parsed file, with all that it takes from its `from`.
type Scenario struct {
	File     string
	From     *Scenario
	Settings Settings
	Steps    []Step // those of From, then its own
	// Variables are the environment variables that it reads, as NAME=VALUE.
	Variables []string

	source   result.InputFile // the text that was parsed
	captures []string         // the names that its patterns define
}

// Step is a statement that acts or observes.
type Step struct {
	result.Position
	Text string // as written

	action action
	needs  machine.Ability
	// positive marks a step that passes only on something that the guest did.
	positive bool
}

// An action is what a step does. It may add what it saw to the step's record.
type action interface {
	run(r *runner, record *result.Step) error
}

// Target is what a scenario is about to run on.
type Target struct {
	Backend string
	Spec    machine.Spec
	Plan    machine.Plan
	// Symbols returns those of the guest's image.
	Symbols func() (*image.Symbols, error)
}

// A preflight is an action with something to check against the target before it boots.
type preflight interface {
	check(t Target) error
}

// Observes reports whether the scenario expects anything of the guest.
func (s *Scenario) Observes() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.positive })
}

// Sources returns the records of the scenario's files, its own last.
func (s *Scenario) Sources() []result.InputFile {
	if s == nil || s.File == "" {
		return nil
	}
	return append(s.From.Sources(), s.source)
}

// Masker hides the values of the scenario's secret variables.
func (s *Scenario) Masker() *evidence.Masker { return evidence.NewMasker(s.Variables).AcrossLines() }

// Check refuses a scenario that the target cannot run in full.
func (s *Scenario) Check(t Target) error {
	if err := s.checkWiring(t); err != nil {
		return err
	}
	for _, step := range s.Steps {
		if lacking := step.needs &^ t.Plan.Abilities; lacking != 0 {
			return result.Errorf(result.Unsupported, "%v: %s: backend %s %s", step.Position, step.Text, t.Backend, describeLack(lacking))
		}
		if p, ok := step.action.(preflight); ok {
			if err := p.check(t); err != nil {
				return result.Errorf(result.BadInput, "%v: %s: %w", step.Position, step.Text, err)
			}
		}
	}
	return nil
}

func describeLack(lacking machine.Ability) string {
	switch {
	case lacking&machine.HasSignals != 0:
		return "has no device models on this board, so no pins or parts; virt-pi5 on renode has them"
	case lacking&machine.CountsInstructions != 0:
		return "counts instructions only with the setting `deterministic on`"
	default:
		return "cannot do this"
	}
}

// BootCheck returns a scenario that expects each marker in turn. Its steps
// name source as their file. A limit other than 0 bounds the guest time of all.
func BootCheck(source string, markers []string, limit time.Duration) (*Scenario, error) {
	s := &Scenario{}
	for _, marker := range markers {
		p := pattern{text: template{{literal: marker}}}
		if _, err := p.compile(nil); err != nil {
			return nil, result.Errorf(result.BadInput, "%s: %w", source, err)
		}
		s.addBootStep(source, strconv.Quote(marker), p, limit)
	}
	return s, nil
}

// BootCheckBoth is BootCheck for two markers that may come in either order.
func BootCheckBoth(source, a, b string, limit time.Duration) *Scenario {
	expr := fmt.Sprintf("(?s)%s.*?%s|%[2]s.*?%[1]s", regexp.QuoteMeta(a), regexp.QuoteMeta(b))
	s := &Scenario{}
	s.addBootStep(source, fmt.Sprintf("%q and %q", a, b), pattern{text: template{{literal: expr}}, isRegexp: true}, limit)
	return s
}

func (s *Scenario) addBootStep(source, text string, p pattern, limit time.Duration) {
	s.Steps = append(s.Steps, Step{
		Position: result.Position{File: source},
		Text:     "expect " + text,
		action:   expectText{theConsole, p, deadline{after: limit, set: limit > 0, fromBoot: true}},
		positive: true,
	})
}

// pattern is the text or regular expression of a step, which captures may complete.
type pattern struct {
	text     template
	isRegexp bool
}

func (p pattern) expand(captures map[string]string) string {
	if p.isRegexp {
		return p.text.expand(captures, quoteForRegexp)
	}
	return p.text.expand(captures, verbatim)
}

func (p pattern) compile(captures map[string]string) (*console.Pattern, error) {
	return compile(p.expand(captures), p.isRegexp)
}

func compile(text string, isRegexp bool) (*console.Pattern, error) {
	if isRegexp {
		return console.Regexp(text)
	}
	return console.Text(text)
}

// ID returns the absolute path of the scenario's file.
func (s *Scenario) ID() string { return s.source.Path }
