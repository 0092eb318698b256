package suite

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/adapter"
	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

// adapterGrace is how long after its timeout an adapter has to report that itself.
const adapterGrace = 5 * time.Second

// selectAdapter sets s.adapter if the flags name a board and backend that an adapter serves.
func (s *Selection) selectAdapter() error {
	o := &s.options
	target, err := s.catalog.Resolve(o.Flags.Board, o.Flags.Backend, o.Verb)
	switch {
	case err != nil || !target.Backend.IsAdapter():
		return err
	case len(o.Paths)+len(o.Expect) > 0:
		return errAdapterTakesNoScenario(target)
	case len(o.Tags) > 0 || o.Filter != nil || o.Repeat > 1 || o.Shard.Count > 0 || o.GDB:
		return result.Errorf(result.Unsupported, "backend %s is an adapter, which has no --tag, --filter, --repeat, --shard or --gdb; pass it arguments after --", target.Backend.Name)
	}
	s.adapter = &target
	s.note(target.Notes()...)
	return nil
}

func errAdapterTakesNoScenario(target board.Target) error {
	return result.Errorf(result.Unsupported, "backend %s is an adapter and gives its own verdict, so it takes no scenario and no --expect", target.Backend.Name)
}

// adapterCall hands the flags over as variables.
func (s *Selection) adapterCall() (adapter.Call, error) {
	o := &s.options
	call := adapter.Call{
		Backend: s.adapter.Backend, Board: s.adapter.Board.Name, Verb: o.Verb, Root: o.Root, Args: o.Args,
		Stdout: o.AdapterOutput, Stderr: os.Stderr,
	}
	if o.Terminal != nil {
		call.Stdin = o.Terminal.File()
	}
	set := func(name, value string) {
		if value != "" {
			call.Env = append(call.Env, "VOLN_VP_"+name+"="+value)
		}
	}
	for role, path := range o.Flags.Inputs {
		if err := evidence.CheckInput(path); err != nil {
			return call, result.Errorf(result.BadInput, "%s %w", role, err)
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return call, err
		}
		set(strings.ToUpper(strings.ReplaceAll(string(role), "-", "_")), absolute)
	}
	var config []string
	for _, name := range slices.Sorted(maps.Keys(o.Flags.Config)) {
		config = append(config, name+"="+o.Flags.Config[name])
	}
	set("CONFIG", strings.Join(config, " "))
	set("ARCH", o.Flags.Arch)
	set("APPEND", o.Flags.Append)
	set("ARTIFACT_DIR", o.Artifacts)
	set("SEMIHOSTING", string(o.Flags.Semihosting))
	if timeout := o.Flags.Over(s.env.settings).Timeout; timeout != 0 {
		set("TIMEOUT", strconv.FormatFloat(timeout.Seconds(), 'f', -1, 64))
	}
	if o.Flags.Strict == scenario.On {
		set("STRICT_MMIO", "1")
	}
	if o.Verb == board.VerbTest {
		call.Unset = []string{"VOLN_VP_BOOT_MARKER"}
	}
	return call, call.Check()
}

// adapterCommand returns the command as evidence shows it.
func (s *Selection) adapterCommand(call adapter.Call) []string {
	return evidence.NewMasker(s.env.secrets).Strings(call.Command())
}

// runAdapter passes an adapter's verdict on. The adapter keeps its own evidence.
func (s *Selection) runAdapter(ctx context.Context) (*result.Run, error) {
	call, err := s.adapterCall()
	if err != nil {
		return nil, err
	}
	run := s.newResult(evidence.NewID(s.options.Verb))
	run.Scenarios = []result.Scenario{{
		Name: call.Board, Board: call.Board, Backend: call.Backend.Name, Architecture: s.arch(), Outcome: result.NotRun, ByAdapter: true,
		Inputs: []result.InputFile{}, Emulator: result.Program{Command: s.adapterCommand(call)}, Steps: []result.Step{},
	}}
	if err := writeJUnit(s.options.JUnit, run); err != nil {
		return nil, result.Errorf(result.BadSetting, "cannot write the evidence: %w", err)
	}
	s.options.Progress.Begin(run, "")

	if timeout := s.options.Flags.Over(s.env.settings).Timeout; timeout != 0 || s.options.Verb == board.VerbTest {
		timeout = cmp.Or(timeout, DefaultTimeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout+adapterGrace, result.Errorf(result.Watchdog, "it overran its timeout of %v", timeout))
		defer cancel()
	}
	record := &run.Scenarios[0]
	record.Outcome = result.Pass
	if err := call.Run(ctx); err != nil {
		record.Fail(err)
	}
	run.HostTime = time.Since(run.Started)
	record.HostTime = run.HostTime
	run.Conclude()
	s.options.Progress.Finish(record)
	return run, writeJUnit(s.options.JUnit, run)
}
