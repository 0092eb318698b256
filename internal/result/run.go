package result

import (
	"strconv"
	"time"
)

// RunSchemaVersion is the version of result.json's format.
const RunSchemaVersion = 1

// RunFile is the name of a Run in its directory.
const RunFile = "result.json"

// ConsoleLog is the name of the raw console in a scenario's directory.
const ConsoleLog = "uart.log"

// Outcome is the verdict on a run, a scenario, a step, a gate or a case.
type Outcome string

// The outcomes. Only a Case is ever skipped.
const (
	Pass   Outcome = "pass"
	Fail   Outcome = "fail"
	NotRun Outcome = "not-run"
	Skip   Outcome = "skip"
)

// Run is result.json: all that one `run` or `test` command observed.
type Run struct {
	SchemaVersion int           `json:"schema_version"`
	RunID         string        `json:"run_id"`
	Verb          string        `json:"verb"`
	Version       string        `json:"voln_vp_version"`
	Started       time.Time     `json:"started"`
	HostTime      time.Duration `json:"host_ns"`
	Completed     bool          `json:"completed"`
	Outcome       Outcome       `json:"outcome"`
	ExitCode      int           `json:"exit_code"`
	Reason        string        `json:"reason"`
	Notes         []string      `json:"notes,omitempty"`
	Shard         *Shard        `json:"shard,omitempty"`
	Coverage      *RunCoverage  `json:"coverage,omitempty"`
	Scenarios     []Scenario    `json:"scenarios"`
	// MergedFrom has the run IDs of the shards that the run was joined from.
	MergedFrom []string `json:"merged_from,omitempty"`
}

// Shard says which part of a selection a run covers.
type Shard struct {
	Index   int      `json:"index"` // from 1
	Count   int      `json:"count"`
	Listing []string `json:"listing"` // the scenarios of all shards, in listing order
	// Inputs has the hashes of the files of all shards' scenarios, by scenario
	// and role. From them a merge tells whether the shards tested the same thing.
	Inputs map[string]map[string]string `json:"inputs,omitempty"`
}

// Scenario is the record of one scenario.
type Scenario struct {
	Name         string   `json:"name"`
	File         string   `json:"file,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Board        string   `json:"board"`
	Backend      string   `json:"backend"`
	Architecture string   `json:"architecture"`

	Outcome  Outcome `json:"outcome"`
	ExitCode int     `json:"exit_code"`
	Cause    Cause   `json:"cause,omitempty"`
	Party    Party   `json:"at_fault,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	// ByAdapter is set where the verdict is an adapter's own, which voln-vp only passed on.
	ByAdapter   bool     `json:"by_adapter,omitempty"`
	ConsoleTail []string `json:"console_tail,omitempty"`
	Frames      []Frame  `json:"frames,omitempty"`

	Unmodelled []Unmodelled `json:"unmodelled,omitempty"`
	Allowed    []Allowance  `json:"allowed,omitempty"`

	// Dir holds the scenario's logs. It is relative to the run directory.
	Dir       string        `json:"dir,omitempty"`
	Inputs    []InputFile   `json:"inputs"`
	Emulator  Program       `json:"emulator"`
	Handoff   string        `json:"handoff,omitempty"`
	Clock     string        `json:"clock,omitempty"`
	Restored  *Restored     `json:"restored,omitempty"`
	HostTime  time.Duration `json:"host_ns"`
	GuestTime time.Duration `json:"guest_ns"`
	Steps     []Step        `json:"steps"`
}

// Fail records err as the reason why the scenario did not pass.
func (s *Scenario) Fail(err error) {
	s.Outcome, s.ExitCode, s.Reason = Fail, ExitCode(err), err.Error()
	s.Cause = CauseOf(err)
	s.Party = s.Cause.Party()
}

// InputFile is a file that a scenario ran with.
type InputFile struct {
	Role   string `json:"role"`
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Program is the emulator or adapter that ran a scenario.
type Program struct {
	Version string   `json:"version"`
	Command []string `json:"command"`
}

// Restored says that a scenario began in the saved state of another.
type Restored struct {
	From string `json:"from"`
	// RunID is set where the state was kept from an earlier command.
	RunID string `json:"run_id,omitempty"`
}

// Frame is an address that the guest printed with a fault, and its function.
type Frame struct {
	Address  string `json:"address"`
	Function string `json:"function"`
}

// Position is a line of a file.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Step is the record of one statement. Its times are those at which it ended,
// counted from the scenario's start.
type Step struct {
	Position
	Text      string        `json:"text"` // as written, with variables unexpanded
	Outcome   Outcome       `json:"outcome"`
	HostTime  time.Duration `json:"host_ns"`
	GuestTime time.Duration `json:"guest_ns"`
	// Deadline is the guest time by which the step had to end, if it had one.
	Deadline time.Duration `json:"deadline_ns,omitempty"`
	// ConsoleLine is the line of uart.log, from 1, on which the step matched.
	ConsoleLine int         `json:"console_line,omitempty"`
	Observed    string      `json:"observed,omitempty"`
	Cases       []Case      `json:"cases,omitempty"`
	Signal      *SignalStep `json:"signal,omitempty"`
}

// Case is one test of a suite.
type Case struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message,omitempty"`
	// Suite is the package, class or suite that Name starts with, before a dot.
	Suite string `json:"-"`
}

// Count returns the number of scenarios with the given outcome.
func (r *Run) Count(outcome Outcome) int {
	n := 0
	for i := range r.Scenarios {
		if r.Scenarios[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// Conclude gives the run its verdict: that of the first scenario that failed,
// else of the first that was not run, else a pass.
func (r *Run) Conclude() {
	r.Completed = true
	for _, outcome := range []Outcome{Fail, NotRun} {
		for i := range r.Scenarios {
			if s := &r.Scenarios[i]; s.Outcome == outcome {
				r.Outcome, r.ExitCode, r.Reason = Fail, max(s.ExitCode, 1), s.Name+": "+s.Reason
				return
			}
		}
	}
	r.Outcome, r.ExitCode, r.Reason = Pass, 0, ""
}

// Inherit records why a scenario was not run: the failure of its unlisted prefix.
func (s *Scenario) Inherit(prefix *Scenario) {
	s.ExitCode, s.Cause, s.Party = prefix.ExitCode, prefix.Cause, prefix.Party
	s.ConsoleTail, s.Frames, s.Dir = prefix.ConsoleTail, prefix.Frames, prefix.Dir
	s.Inputs, s.Emulator = prefix.Inputs, prefix.Emulator
	if prefix.Outcome == Fail {
		s.Reason += ": " + prefix.Reason
	}
}
