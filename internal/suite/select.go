package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

// maxScenarios limits one command, repeats included.
const maxScenarios = 100_000

// Selection is what a command will run, in listing order.
type Selection struct {
	options Options
	env     environment
	catalog *board.Catalog

	listed  []*job
	shard   *result.Shard
	whole   []*job        // those of all shards
	adapter *board.Target // in place of jobs
	notes   []string
	read    []string // the scenario files that were opened, sound or not

	executed executed
}

// Select reads the scenarios that the options choose. It does not look at their images.
func Select(ctx context.Context, options Options) (*Selection, error) {
	s := &Selection{options: options, catalog: board.NewCatalog(options.Root)}
	var err error
	if s.env, err = options.environment(); err != nil {
		return nil, err
	}
	if options.Flags.Board != "" {
		if err := s.selectAdapter(); err != nil || s.adapter != nil {
			return s, err
		}
	}

	hasInputs := len(options.Flags.Inputs)+len(options.axiomOSInputs(s.arch()).Inputs)+len(options.Expect) > 0
	switch {
	case len(options.Paths) > 0 && len(options.Expect) > 0:
		err = result.Errorf(result.BadInput, "--expect is a check with no scenario file; give one or the other")
	case len(options.Paths) > 0:
		err = s.selectScenarios(ctx, options.Paths, "")
	case hasInputs || options.Verb == board.VerbRun:
		s.selectBootCheck()
	default:
		err = s.selectScenarios(ctx, []string{fromCurrentDir(options.Root)}, options.Flags.Board)
		if errors.Is(err, errNothingToCheck) && options.DryRun && options.Flags.Board != "" {
			s.selectBootCheck()
			err = nil
		}
	}
	if err == nil {
		err = s.repeat()
	}
	if err == nil {
		err = s.keepShard()
	}
	return s, err
}

func (s *Selection) arch() string { return s.options.Flags.Over(s.env.settings).Arch }

// fromCurrentDir shortens an absolute path for messages.
func fromCurrentDir(path string) string {
	if current, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(current, path); err == nil {
			return relative
		}
	}
	return path
}

// Names lists the selected scenarios.
func (s *Selection) Names() []string {
	if s.adapter != nil {
		return []string{s.adapter.Board.Name}
	}
	names := make([]string, len(s.listed))
	for i, j := range s.listed {
		names[i] = j.name
	}
	return names
}

func (s *Selection) selectBootCheck() {
	name := "boot"
	if s.options.Flags.Board != "" {
		name = s.options.Flags.Board + " boot"
	}
	s.listed = []*job{{name: name, parsed: &scenario.Scenario{}, isBootCheck: true}}
}

var errNothingToCheck = errors.New("nothing to check")

func (s *Selection) selectScenarios(ctx context.Context, paths []string, onlyBoard string) error {
	sources, err := findSources(ctx, s.options.Root, paths)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		return result.Errorf(result.BadInput, "%w: there is no *%s file below %s; write one, or give an image and --expect TEXT",
			errNothingToCheck, scenario.Extension, paths[0])
	}

	loader := scenario.Loader{LookupEnv: s.options.LookupEnv}
	parsed := make([]*scenario.Scenario, len(sources))
	isPrefix := map[*scenario.Scenario]bool{}
	var problems problems
	for i, source := range sources {
		if parsed[i], err = loader.Load(source.path); err != nil {
			problems.add(err)
			continue
		}
		for from := parsed[i].From; from != nil; from = from.From {
			isPrefix[from] = true
		}
	}
	s.read = loader.Opened
	for i, source := range sources {
		switch sc := parsed[i]; {
		case sc == nil:
		case !sc.Observes() && isPrefix[sc] && !source.named: // It only holds what others share.
		case !sc.Observes():
			problems.add(result.Errorf(result.BadInput, "%s:1: the scenario has no `expect`, so a silent board would pass it", source.path))
		case s.chooses(source.name, sc, onlyBoard):
			s.listed = append(s.listed, &job{name: source.name, parsed: sc})
		}
	}
	if len(problems) == 0 && len(s.listed) == 0 {
		return result.Errorf(result.BadInput, "%w: the selection matches none of the %d scenarios", errNothingToCheck, len(sources))
	}
	return problems.err()
}

func (s *Selection) chooses(name string, sc *scenario.Scenario, onlyBoard string) bool {
	o := &s.options
	hasTag := func(tag string) bool { return slices.Contains(sc.Settings.Tags, tag) }
	return (onlyBoard == "" || sc.Settings.Board == "" || sc.Settings.Board == onlyBoard) &&
		(len(o.Tags) == 0 || slices.ContainsFunc(o.Tags, hasTag)) &&
		(o.Filter == nil || o.Filter.MatchString(name))
}

// repeat lists each scenario as often as asked, and gives each a directory.
func (s *Selection) repeat() error {
	rounds := max(s.options.Repeat, 1)
	if rounds > maxScenarios/len(s.listed) {
		return result.Errorf(result.BadInput, "the selection is larger than the limit of %d scenarios", maxScenarios)
	}
	var listed []*job
	for round := range rounds {
		for _, j := range s.listed {
			again := *j
			if again.round = round; rounds > 1 {
				again.name = fmt.Sprintf("%s#%d", j.name, round+1)
			}
			if rounds*len(s.listed) > 1 {
				again.dir = dirName(len(listed)+1, again.name)
			}
			listed = append(listed, &again)
		}
	}
	s.listed = listed
	return nil
}

// dirName is a portable name that its number makes unique.
func dirName(number int, name string) string {
	const longest = 100
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, name)
	return fmt.Sprintf("%03d-%s", number, strings.Trim(name[max(0, len(name)-longest):], "-"))
}

// problems collects what is wrong, each thing once, so that a user can mend all in one go.
type problems []error

func (p *problems) add(err error) {
	const most = 20
	if err != nil && len(*p) < most && !slices.ContainsFunc(*p, func(seen error) bool { return seen.Error() == err.Error() }) {
		*p = append(*p, err)
	}
}

func (p problems) err() error { return errors.Join(p...) }
