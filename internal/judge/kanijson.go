package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// kaniExport has the fields of both of Kani's export schemas, which share no key
// that matters here.
type kaniExport struct {
	kaniExport1
	kaniExportRFC
	// ListVersion marks the output of `cargo kani list`.
	ListVersion string `json:"file-version"`
}

// kaniExport1 is the schema released in Kani 0.68.
type kaniExport1 struct {
	Metadata        struct{ Version string }
	HarnessMetadata []struct {
		Name       string `json:"pretty_name"`
		Attributes kaniAttributes
	} `json:"harness_metadata"`
	ErrorDetails []struct {
		Harness    string `json:"harness_id"`
		ExitStatus string `json:"exit_status"`
	} `json:"error_details"`
	PropertyDetails []struct {
		Harness string `json:"harness_id"`
		Details struct {
			Total *int `json:"total_properties"`
		} `json:"property_details"`
	} `json:"property_details"`
	Verification struct {
		Summary struct {
			Total            int `json:"total_harnesses"`
			Executed, Failed int
			Status           string
		}
		Results []struct {
			Harness string `json:"harness_id"`
			Status  string
			Checks  []struct {
				Function, Status, Description, Category string
				Location                                struct{ File, Line, Column string }
			}
		}
	} `json:"verification_results"`
}

// kaniExportRFC is the schema of Kani's RFC 0015. It describes only the checks
// that failed, and gives the others' identifiers or their number.
type kaniExportRFC struct {
	SchemaVersion string `json:"schema_version"`
	RunState      string `json:"run_state"`
	Selection     struct {
		Unmatched []string `json:"unmatched_filters"`
		Matched   int      `json:"matched_count"`
	} `json:"harness_selection"`
	Configuration struct {
		Checks   map[string]bool
		CBMCArgs []string `json:"cbmc_args"`
	}
	Harnesses []kaniHarnessRFC
}

type kaniHarnessRFC struct {
	Name       string
	Attributes kaniAttributes
	Outcome    struct{ Kind, Verdict string }
	Failed     []struct{ ID, Description, File, Line string } `json:"failed_properties"`
	Warnings   []struct{ Message string }
	Checks     struct {
		kaniBuckets
		Success int
		Failure []string
	}
	Covers struct {
		kaniBuckets
		Satisfied, Unsatisfiable []string
	}
}

type kaniBuckets struct {
	Total                                     int
	Unreachable, Undetermined, Error, Unknown []string
	Other                                     []struct{ ID, Status string }
}

type kaniAttributes struct {
	ShouldPanic bool `json:"should_panic"`
	Stubs       []json.RawMessage
}

func readKaniJSON(r io.Reader) (run ProofRun, err error) {
	var export kaniExport
	source := newMeter(r, 2*caseOverhead)
	decoder := json.NewDecoder(source)
	switch err := decoder.Decode(&export); {
	case err != nil:
		run.fail("the export is damaged or cut short: %v", err)
	case decoder.More():
		run.fail("more text follows the export; judge each export by itself")
	case export.Metadata.Version == "1.0":
		export.kaniExport1.fill(&run)
	case strings.HasPrefix(export.SchemaVersion, "0.1."):
		export.kaniExportRFC.fill(&run)
	case export.ListVersion != "":
		run.fail("no harness ran: this is a listing of harnesses")
	default:
		run.fail("the export's schema version (%s) is not one that is known here: 1.0 or 0.1",
			cmp.Or(export.SchemaVersion, export.Metadata.Version, "none"))
	}
	return run, source.readErr
}

func rawVerdict(word string) RawVerdict {
	switch strings.ToUpper(word) {
	case statusSuccess:
		return RawSuccess
	case statusFailure:
		return RawFailure
	}
	return ""
}

func (e *kaniExport1) fill(run *ProofRun) {
	shouldPanic, exits, totals := map[string]bool{}, map[string]string{}, map[string]*int{}
	for _, m := range e.HarnessMetadata {
		shouldPanic[m.Name] = m.Attributes.ShouldPanic
	}
	for _, d := range e.ErrorDetails {
		exits[d.Harness] = d.ExitStatus
	}
	for _, d := range e.PropertyDetails {
		totals[d.Harness] = d.Details.Total
	}

	failures := 0
	for _, r := range e.Verification.Results {
		h := Harness{Name: clip(r.Harness), Raw: rawVerdict(r.Status), ShouldPanic: shouldPanic[r.Harness]}
		for _, c := range r.Checks {
			run.recordKani(&h, Check{
				Class: c.Category, Description: c.Description, Function: c.Function, Status: c.Status,
				Location: joinLocation(c.Location.File, c.Location.Line, c.Location.Column),
			})
		}
		if exit := exits[r.Harness]; exit != "" && exit != "properties_failed" {
			h.fail("%s", solverStop(exit))
		}
		if total := totals[r.Harness]; total != nil && *total != len(r.Checks) {
			h.fail("the export counts %d checks and lists %d", *total, len(r.Checks))
		}
		if h.Raw != RawSuccess {
			failures++
		}
		run.Harnesses = append(run.Harnesses, h)
	}

	switch s, n := e.Verification.Summary, len(run.Harnesses); {
	case s.Total != n || s.Executed != n || len(e.HarnessMetadata) > n:
		run.fail("the run was cut short: %d of %d harnesses reported", n, max(s.Total, s.Executed, len(e.HarnessMetadata)))
	case s.Status != "completed":
		run.fail("the run's status is %q", s.Status)
	case s.Failed != failures:
		run.fail("the export counts %d failed harnesses and lists %d", s.Failed, failures)
	}
}

func solverStop(kind string) string {
	switch strings.ToLower(kind) {
	case "timeout":
		return "the solver timed out"
	case "out_of_memory":
		return "the solver ran out of memory"
	}
	return fmt.Sprintf("the solver did not finish (%s)", kind)
}

func (e *kaniExportRFC) fill(run *ProofRun) {
	for i := range e.Harnesses {
		run.Harnesses = append(run.Harnesses, e.Harnesses[i].convert(run))
	}
	if e.RunState != "COMPLETE" || e.Selection.Matched != len(e.Harnesses) {
		run.fail("the run is %s: %d of %d harnesses reported", e.RunState, len(e.Harnesses), e.Selection.Matched)
	}
	if len(e.Selection.Unmatched) > 0 {
		run.fail("Kani found no harness called %s", strings.Join(e.Selection.Unmatched, ", "))
	}
	sound := map[string]bool{
		"memory_safety": true, "overflow": true, "unwinding": true, "undefined_function": true,
		"assertion_reach_checks": true, "assert_contracts": true, "ignore_global_asm": false, "prove_safety_only": false,
	}
	for _, name := range slices.Sorted(maps.Keys(sound)) {
		if got := e.Configuration.Checks[name]; got != sound[name] {
			run.fail("the proof was weakened: %s is %v", name, got)
		}
	}
	if args := e.Configuration.CBMCArgs; len(args) > 0 {
		run.fail("the proof may have been weakened: it ran with --cbmc-args %s", strings.Join(args, " "))
	}
}

func (x *kaniHarnessRFC) convert(run *ProofRun) Harness {
	h := Harness{Name: clip(x.Name), Raw: rawVerdict(x.Outcome.Verdict), ShouldPanic: x.Attributes.ShouldPanic, Unlisted: max(0, x.Checks.Success)}
	if x.Outcome.Kind != "COMPLETED" {
		h.fail("%s", solverStop(x.Outcome.Kind))
	}
	if len(x.Attributes.Stubs) > 0 {
		h.fail("the proof was weakened: it replaces functions with stubs")
	}
	for _, w := range x.Warnings {
		if ignoredQuantifier(w.Message) {
			h.fail(quantifierProblem)
		}
	}

	described := map[string]Check{}
	for _, f := range x.Failed {
		described[f.ID] = Check{Description: f.Description, Location: joinLocation(f.File, f.Line)}
	}
	add := func(status string, ids ...string) {
		for _, id := range ids {
			c := described[id]
			c.ID, c.Status = id, status
			c.Function, c.Class = splitPropertyID(id)
			run.recordKani(&h, c)
		}
	}
	add(statusFailure, x.Checks.Failure...)
	add(statusSatisfied, x.Covers.Satisfied...)
	add(statusUnsatisfiable, x.Covers.Unsatisfiable...)
	for _, b := range []kaniBuckets{x.Checks.kaniBuckets, x.Covers.kaniBuckets} {
		add(statusUnreachable, b.Unreachable...)
		add("UNDETERMINED", b.Undetermined...)
		add("ERROR", b.Error...)
		add("UNKNOWN", b.Unknown...)
		for _, other := range b.Other {
			add("of the unexpected status "+other.Status, other.ID)
		}
	}
	if len(h.Checks)+h.Unlisted != x.Checks.Total || len(h.Covers) != x.Covers.Total || len(x.Failed) != len(x.Checks.Failure) {
		h.fail("the export's totals disagree with the checks that it lists")
	}
	return h
}

// ReadKaniList returns the harnesses in the output of `cargo kani list --format json`, sorted.
func ReadKaniList(r io.Reader) ([]string, error) {
	var list struct {
		Version   string              `json:"file-version"`
		Standard  map[string][]string `json:"standard-harnesses"`
		Contracts map[string][]string `json:"contract-harnesses"`
	}
	if err := json.NewDecoder(newMeter(decode(r), 0)).Decode(&list); err != nil {
		return nil, fmt.Errorf("the list of harnesses is damaged: %w", err)
	}
	if list.Version != "0.1" {
		return nil, fmt.Errorf("the list of harnesses has version %q, and only 0.1 is known here", list.Version)
	}
	var names []string
	for _, byFile := range []map[string][]string{list.Standard, list.Contracts} {
		for _, harnesses := range byFile {
			names = append(names, harnesses...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
