package suite

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

// job is one scenario on one machine.
type job struct {
	name        string
	dir         string // within the run directory
	round       int
	parsed      *scenario.Scenario
	isBootCheck bool
	// onlyPrefix marks a `from` file that is not selected itself, and runs for its dependants.
	onlyPrefix bool

	// From check:
	scenario *scenario.Scenario // with the flags and the environment applied
	target   scenario.Target
	backend  machine.Backend
	refusal  error // why the board cannot boot the images
	// from runs first, and leaves the checkpoint that this job starts from.
	from       *job
	dependants []*job

	// From the run:
	record     *result.Scenario
	checkpoint *checkpoint
	waiting    int // dependants that have not finished
	estimate   time.Duration
}

// check makes sure that every selected scenario can run, and returns the jobs
// to run: those listed, and then the prefixes that they share.
func (s *Selection) check(backends *Backends) ([]*job, error) {
	var problems problems
	checked := map[*scenario.Scenario]*job{}
	for _, j := range s.listed {
		if same := checked[j.parsed]; same != nil {
			j.scenario, j.target, j.backend = same.scenario, same.target, same.backend
			continue
		}
		checked[j.parsed] = j
		problems.add(s.checkJob(j, backends))
	}
	if len(problems) > 0 {
		return nil, problems.err()
	}
	return s.sharePrefixes(), nil
}

// settingsOf returns a scenario's settings, below the flags and above the environment.
func (s *Selection) settingsOf(sc *scenario.Scenario) scenario.Settings {
	return s.options.Flags.Over(sc.Settings.Over(s.env.settings))
}

// inputsOf returns the images that a scenario may boot, without resolving its board.
func (s *Selection) inputsOf(sc *scenario.Scenario) map[machine.Role]string {
	settings := s.settingsOf(sc)
	return settings.Over(s.options.axiomOSInputs(settings.Arch)).Inputs
}

// nameScenarios is for whoever gave an image, and thought that the project's scenarios would be found.
const nameScenarios = "To run scenarios on this image instead, name them or their directory, as in 'voln-vp test --kernel FILE .'"

func (s *Selection) checkJob(j *job, backends *Backends) error {
	o := &s.options
	settings := s.settingsOf(j.parsed)
	locate := func(err error, keyword string, flagged bool) error {
		at, given := settings.Lines[keyword]
		if !given || flagged {
			at = result.Position{File: j.parsed.File}
		}
		if err == nil || at.File == "" || strings.HasPrefix(err.Error(), at.File+":") {
			return err
		}
		return result.PassOn(result.CauseOf(err), result.ExitCode(err), "%v: %s", at, j.parsed.Masker().String(err.Error()))
	}

	if settings.Board == "" {
		names, _ := s.catalog.BoardNames()
		if j.isBootCheck {
			return result.Errorf(result.BadInput, "a boot check needs --board, one of: %s\n%s", strings.Join(names, ", "), nameScenarios)
		}
		return locate(result.Errorf(result.BadInput, "no board is named; give --board or a `board` line: %s", strings.Join(names, ", ")), "", true)
	}
	target, err := s.catalog.Resolve(settings.Board, settings.Backend, o.Verb)
	if err == nil && target.Backend.IsAdapter() {
		err = errAdapterTakesNoScenario(target)
	}
	if err != nil {
		return locate(err, "board", o.Flags.Board != "")
	}
	s.note(target.Notes()...)

	settings, usesAxiomOS := o.withAxiomOS(settings, &target.Board.Machine)
	for _, role := range machine.Roles() {
		if path, given := settings.Inputs[role]; given {
			if err := evidence.CheckInput(path); err != nil {
				return locate(result.Errorf(result.BadInput, "%s %w", role, err), string(role), o.Flags.Inputs[role] != "")
			}
		}
	}

	j.backend = backends.named(target.Backend.Name)
	j.target = scenario.Target{Backend: target.Backend.Name, Spec: o.spec(target.Board, settings)}
	if j.target.Spec.Coverage, err = s.coverageOf(settings.Inputs); err != nil {
		return locate(err, "kernel", o.Flags.Inputs[machine.Kernel] != "")
	}
	if j.target.Plan, err = j.backend.Plan(j.target.Spec); err != nil && !s.isBareDryRun(j, err) {
		if errors.As(err, new(boot.Refusal)) {
			j.refusal = locate(err, "", true)
		}
		return locate(err, "", true)
	}
	j.target.Spec = j.target.Spec.With(j.target.Plan.Implied)
	j.target.Spec.Arch = j.target.Plan.Arch
	j.target.Symbols = symbolsOf(j.target.Spec)

	j.scenario = new(*j.parsed)
	if j.isBootCheck {
		if j.scenario, err = s.bootCheck(j, usesAxiomOS); err != nil {
			return err
		}
	}
	j.scenario.Settings, j.scenario.Variables = settings, slices.Concat(j.scenario.Variables, s.env.secrets)
	j.target.Spec.Live = j.isAttended()
	return j.scenario.Check(j.target)
}

// isBareDryRun reports whether err only says that a dry run has no image, which it need not have.
func (s *Selection) isBareDryRun(j *job, err error) bool {
	spec := j.target.Spec
	return j.isBootCheck && spec.DryRun && len(spec.Inputs)+len(spec.Config) == 0 && spec.Arch == "" && result.CauseOf(err) == result.BadInput
}

func (o *Options) spec(b *board.Board, settings scenario.Settings) machine.Spec {
	return machine.Spec{
		Board: b, Arch: settings.Arch, Inputs: settings.Inputs, Append: settings.Append, Config: settings.Config,
		Strict:        settings.Strict == scenario.On,
		Semihosting:   settings.Semihosting == scenario.On,
		Deterministic: settings.Deterministic == scenario.On,
		Wiring:        settings.Wiring,
		GDB:           o.GDB, GDBPort: o.GDBPort, DryRun: o.DryRun, Args: o.Args,
	}
}

// bootCheck returns the scenario of a command that has no scenario file.
// It has no steps where a person watches instead.
func (s *Selection) bootCheck(j *job, usesAxiomOS bool) (*scenario.Scenario, error) {
	o := &s.options
	var limit time.Duration
	if j.target.Backend == board.Renode {
		limit = s.env.virtualTime
	}
	isRun := o.Verb == board.VerbRun
	switch marker := o.getenv("VOLN_VP_BOOT_MARKER"); {
	case len(o.Expect) > 0:
		return scenario.BootCheck("--expect", o.Expect, limit)
	case isRun && marker != "":
		return scenario.BootCheck("VOLN_VP_BOOT_MARKER", []string{marker}, limit)
	case o.DryRun, isRun && (o.Terminal != nil || o.GDB):
		return &scenario.Scenario{}, nil
	case usesAxiomOS:
		return axiomOSBootCheck(j.target.Plan.Arch, limit)
	case isRun:
		return nil, result.Errorf(result.BadInput, "%w, and no terminal to attend: give --expect TEXT or set VOLN_VP_BOOT_MARKER", errNothingToCheck)
	default:
		return nil, result.Errorf(result.BadInput, "%w: give --expect TEXT\n%s", errNothingToCheck, nameScenarios)
	}
}

func (s *Selection) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(s.notes, note) {
			s.notes = append(s.notes, note)
		}
	}
}

// sharePrefixes links each job to the nearest `from` file whose boot is worth
// sharing. Any other `from` is replayed within the job itself.
func (s *Selection) sharePrefixes() []*job {
	jobs := slices.Clone(s.listed)
	byInstance := map[instance]*job{}
	branches := map[instance]map[*scenario.Scenario]bool{}
	for _, j := range s.listed {
		byInstance[instance{j.parsed, j.round}] = j
		for child := j.parsed; j.canStartFrom(child.From); child = child.From {
			key := instance{child.From, j.round}
			if branches[key] == nil {
				branches[key] = map[*scenario.Scenario]bool{}
			}
			branches[key][child] = true
		}
	}
	for i := 0; i < len(jobs); i++ { // It grows.
		j := jobs[i]
		for prefix := j.parsed.From; j.from == nil && j.canStartFrom(prefix); prefix = prefix.From {
			key := instance{prefix, j.round}
			if byInstance[key] == nil && (len(branches[key]) > 1 || s.options.KeepCheckpoints) {
				byInstance[key] = s.prefixJob(j, prefix, len(jobs)+1)
				jobs = append(jobs, byInstance[key])
			}
			if j.from = byInstance[key]; j.from != nil {
				j.from.dependants = append(j.from.dependants, j)
			}
		}
	}
	return jobs
}

// canStartFrom reports whether prefix ends in a state that can be saved, on the very machine that j asks for.
func (j *job) canStartFrom(prefix *scenario.Scenario) bool {
	return prefix != nil && len(prefix.Steps) > 0 && j.target.Plan.Abilities&machine.SavesState != 0 &&
		reflect.DeepEqual(machineSettings(j.parsed.Settings), machineSettings(prefix.Settings))
}

// machineSettings leaves out those that shape neither the machine nor what is seen of it.
func machineSettings(s scenario.Settings) scenario.Settings {
	s.Tags, s.Timeout, s.Settle, s.Echo, s.Lines = nil, 0, nil, "", nil
	return s.Over(scenario.Settings{})
}

func (s *Selection) prefixJob(dependant *job, prefix *scenario.Scenario, number int) *job {
	name := scenarioName(s.options.Root, prefix.File)
	j := &job{
		name: name, dir: "from/" + dirName(number, name), round: dependant.round, parsed: prefix, onlyPrefix: true,
		scenario: new(*prefix), target: dependant.target, backend: dependant.backend,
	}
	if s.shard != nil {
		j.dir += fmt.Sprintf("-shard%d", s.shard.Index)
	}
	j.scenario.Settings, j.scenario.Variables = dependant.scenario.Settings, slices.Concat(prefix.Variables, s.env.secrets)
	j.scenario.Settings.Timeout = s.settingsOf(prefix).Timeout
	return j
}

// timeout returns the job's watchdog. A prefix that runs only for its dependants
// gets the longest of theirs too, so that none fails that would pass by itself.
func (j *job) timeout() time.Duration {
	timeout := cmp.Or(j.scenario.Settings.Timeout, DefaultTimeout)
	if j.onlyPrefix {
		for _, dependant := range j.dependants {
			timeout = max(timeout, dependant.timeout())
		}
	}
	return timeout
}

// newRecord describes a job that has not run.
func (j *job) newRecord() result.Scenario {
	masker := j.scenario.Masker()
	return result.Scenario{
		Name: j.name, File: j.scenario.File, Tags: j.scenario.Settings.Tags,
		Board: j.target.Spec.Board.Name, Backend: j.target.Backend, Architecture: j.target.Plan.Arch,
		Outcome: result.NotRun, Reason: "the run ended before its turn",
		Inputs:   []result.InputFile{},
		Emulator: result.Program{Command: masker.Strings(j.target.Plan.Command)},
		Handoff:  masker.String(j.target.Plan.Handoff), Clock: j.target.Plan.Clock,
		Steps: j.scenario.Records(),
	}
}
