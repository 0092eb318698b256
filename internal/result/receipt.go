package result

import "time"

// ReceiptSchemaVersion is the version of receipt.json and of the files that it names.
const ReceiptSchemaVersion = 1

// ReceiptFile is the name of a Receipt in its directory.
const ReceiptFile = "receipt.json"

// Receipt is receipt.json: what one run of verify established, about which
// source, with which tools. Paths of kept files are relative to the receipt's
// directory; paths of source files are relative to the project root.
type Receipt struct {
	SchemaVersion int    `json:"schema_version"`
	RunID         string `json:"run_id"`
	// Completed is false until the run has ended and its evidence is sealed.
	Completed bool    `json:"completed"`
	Outcome   Outcome `json:"outcome"`
	// Qualified is true when a gate passed only with a qualification.
	Qualified bool   `json:"qualified"`
	ExitCode  int    `json:"exit_code"`
	Reason    string `json:"reason"`
	// Problems are the failures that belong to no gate, such as source drift.
	Problems []string `json:"problems,omitempty"`

	Verifier Verifier  `json:"verifier"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`

	Selection Selection `json:"selection"`
	// Profiles lists the gates of every profile, with all that they need.
	// It always has "all" and "default".
	Profiles map[string][]string `json:"profiles"`

	Source Source `json:"source"`
	// Locks are the files that pin the wrappers' environments.
	Locks []HashedFile `json:"locks,omitempty"`
	Tools []Tool       `json:"tools,omitempty"`
	Gates []Gate       `json:"gates"`
	Areas []Area       `json:"areas,omitempty"`

	// Signer is the key that signed the receipt, if one did.
	Signer *Signer `json:"signer,omitempty"`
	// MergedFrom has the run IDs of the shards that the receipt was joined from.
	MergedFrom []string `json:"merged_from,omitempty"`
}

// Verifier identifies the build of voln-vp that wrote a receipt.
type Verifier struct {
	Version string `json:"version"`
	OS      string `json:"os"`
	Arch    string `json:"arch"`
}

// Selection is what a run was asked to do.
type Selection struct {
	// Names are the gates and profiles that were asked for.
	Names []string `json:"names"`
	// Gates are the gates that those stand for, with all that they need.
	Gates []string `json:"gates"`
	// Shard is set when only a part of Gates was run.
	Shard *Shard `json:"shard,omitempty"`
}

// Source identifies the files that a receipt is about.
type Source struct {
	// Digest is the SHA-256 of source.index, which has each file's hash, mode and name.
	Digest string `json:"digest"`
	Files  int    `json:"files"`
	Bytes  int64  `json:"bytes"`
	// Ignored has the patterns of untracked files that count as output, beside Git's own.
	Ignored []string `json:"ignored,omitempty"`
	// Withheld files are hashed but not copied, because they hold credentials.
	Withheld []string `json:"withheld,omitempty"`
	// OutsideLinks are links whose targets are not in the record.
	OutsideLinks []string `json:"outside_links,omitempty"`
	// Git is absent for a project outside Git.
	Git *GitState `json:"git,omitempty"`
	// Drift lists the files that did not stay the same throughout the run.
	Drift []FileChange `json:"drift,omitempty"`
}

// GitState is the state of the project's repository when the run began.
type GitState struct {
	// Commit is empty before the first commit.
	Commit string `json:"commit"`
	Branch string `json:"branch,omitempty"`
	// Dirty is true when the source is not exactly that of Commit.
	Dirty     bool `json:"dirty"`
	Modified  int  `json:"modified"`
	Untracked int  `json:"untracked"`
	// Remotes maps each remote's name to its URL, without credentials.
	Remotes    map[string]string `json:"remotes,omitempty"`
	Submodules []Submodule       `json:"submodules,omitempty"`
}

// Submodule is a repository inside the project.
type Submodule struct {
	Path string `json:"path"`
	// Commit is empty when the submodule is not checked out.
	Commit string `json:"commit"`
}

// Change says how a file differs between two moments or two trees.
type Change string

// The ways in which a file can differ.
const (
	Added    Change = "added"
	Removed  Change = "removed"
	Modified Change = "modified"
	// Touched is a file that was written or moved, and is the same again.
	Touched Change = "touched"
)

// FileChange is one file that differs.
type FileChange struct {
	Path   string `json:"path"`
	Change Change `json:"change"`
}

// HashedFile names a file and its contents.
type HashedFile struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// Tool is the identity of a pinned tool, as observed in this run.
type Tool struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	Wrapper []string `json:"wrapper,omitempty"`
	// Version is the version that the manifest pins.
	Version string `json:"version,omitempty"`
	// Reported is the line in which the tool gave its version.
	Reported string `json:"reported,omitempty"`
	// Binary is the program that the command ran.
	Binary  *HashedFile `json:"binary,omitempty"`
	Outcome Outcome     `json:"outcome"`
	Reason  string      `json:"reason,omitempty"`
}

// Gate is what one gate did and found.
type Gate struct {
	Name    string  `json:"name"`
	Kind    string  `json:"kind"`
	Outcome Outcome `json:"outcome"`
	Cause   Cause   `json:"cause,omitempty"`
	// Reason says why the gate failed or did not run.
	Reason string `json:"reason,omitempty"`
	// Summary says in a few words what was observed, such as "41 passed, 2 skipped".
	Summary string   `json:"summary,omitempty"`
	Needs   []string `json:"needs,omitempty"`
	Seconds float64  `json:"seconds"`

	Commands  []GateCommand `json:"commands,omitempty"`
	Artifacts []Artifact    `json:"artifacts,omitempty"`
	Cases     []GateCase    `json:"cases,omitempty"`
	// Qualifications are accepted failures. A gate that has one "passed with a qualification".
	Qualifications []Qualification `json:"qualifications,omitempty"`
	// Notes are facts that a reviewer should see and that do not change the
	// verdict, such as an indirect call or a reviewed unreachable check.
	Notes []Note `json:"notes,omitempty"`

	Coverage []CoverageFigures `json:"coverage,omitempty"`
	Budgets  []Budget          `json:"budgets,omitempty"`
	// Run is the directory of a scenarios gate's result.json.
	Run string `json:"run,omitempty"`
}

// Qualified reports whether the gate passed only with a qualification.
func (g *Gate) Qualified() bool { return g.Outcome == Pass && len(g.Qualifications) > 0 }

// Verdict is the gate's outcome in the words that every view uses.
func (g *Gate) Verdict() string {
	switch {
	case g.Qualified():
		return "passed with a qualification"
	case g.Outcome == Pass:
		return "passed"
	case g.Outcome == Fail:
		return "failed"
	default:
		return "not run"
	}
}

// Gate returns the record of the named gate, or nil if it was not selected.
func (r *Receipt) Gate(name string) *Gate {
	for i := range r.Gates {
		if r.Gates[i].Name == name {
			return &r.Gates[i]
		}
	}
	return nil
}

// GateCommand is one process that a gate ran.
type GateCommand struct {
	Args    []string `json:"args"`
	Wrapper []string `json:"wrapper,omitempty"`
	// Dir is relative to the project root.
	Dir string `json:"dir"`
	// Env has the variables that the manifest and voln-vp set, and those
	// inherited ones that are known to change what compilers build.
	Env map[string]string `json:"env,omitempty"`
	// Binary is the program that was started: the wrapper, if there is one.
	Binary *HashedFile `json:"binary,omitempty"`
	// ExitCode is 128+N after signal N, and -1 if the process did not end by itself.
	ExitCode int     `json:"exit_code"`
	Seconds  float64 `json:"seconds"`
	Stdout   string  `json:"stdout"`
	Stderr   string  `json:"stderr"`
	// Cargo is set when the command is Cargo's.
	Cargo *CargoBuild `json:"cargo,omitempty"`
}

// CargoBuild is what a Cargo command was told to build. What was not built was not checked.
type CargoBuild struct {
	Subcommand      string   `json:"subcommand"`
	Workspace       bool     `json:"workspace"`
	Packages        []string `json:"packages,omitempty"`
	Excluded        []string `json:"excluded,omitempty"`
	Features        []string `json:"features,omitempty"`
	AllFeatures     bool     `json:"all_features"`
	DefaultFeatures bool     `json:"default_features"`
	// Targets are target triples. None means the one that Cargo is configured for.
	Targets []string `json:"targets,omitempty"`
	// TargetKinds are selectors such as "lib", "all-targets" or "test=mixer".
	TargetKinds []string `json:"target_kinds,omitempty"`
	Profile     string   `json:"profile,omitempty"`
}

// Artifact is a file that a gate made and the receipt keeps.
type Artifact struct {
	// Path is where the gate left the file.
	Path string `json:"path"`
	// Kept is where the receipt has it.
	Kept   string `json:"kept"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
	// NotRebuilt marks a file older than the run, which an incremental gate may keep.
	NotRebuilt bool `json:"not_rebuilt,omitempty"`
	// Masked marks a copy from which secrets were removed. SHA256 is that of the original.
	Masked bool `json:"masked,omitempty"`
}

// GateCase is a test, proof harness, fixture, rule or scenario that claims can name.
type GateCase struct {
	Name string `json:"name"`
	// Suite is the package, binary or file that the case belongs to.
	Suite string `json:"suite,omitempty"`
	// Outcome is pass, fail, skip, or not-run after a run that was cut short.
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// RawVerdict is the tool's own word, such as "Failure" for a proof with an accepted diagnostic.
	RawVerdict string `json:"raw_verdict,omitempty"`
}

// Qualification is a known failure that the manifest accepts.
type Qualification struct {
	// Case is the case that it qualifies. Empty means the whole gate.
	Case       string `json:"case,omitempty"`
	Diagnostic string `json:"diagnostic"`
	Function   string `json:"function,omitempty"`
	Location   string `json:"location,omitempty"`
	Reason     string `json:"reason"`
}

// Note is a fact that does not change a gate's verdict.
type Note struct {
	// Topic groups notes, such as "indirect call" or "reviewed unreachable".
	Topic    string `json:"topic"`
	Case     string `json:"case,omitempty"`
	Text     string `json:"text"`
	Location string `json:"location,omitempty"`
}

// CoverageFigures is the coverage of one area, or of all that a gate measured.
type CoverageFigures struct {
	// Area is empty for the gate's total.
	Area     string        `json:"area,omitempty"`
	Lines    CoverageCount `json:"lines"`
	Branches CoverageCount `json:"branches"`
	// ObjectBranches are the outcomes of conditional branch instructions on the target.
	ObjectBranches CoverageCount `json:"object_branches,omitzero"`
	Functions      CoverageCount `json:"functions,omitzero"`
	Statements     CoverageCount `json:"statements,omitzero"`
	MCDC           CoverageCount `json:"mcdc,omitzero"`
	// Misses names what was not covered, such as "src/pid.rs:41".
	Misses []string `json:"misses,omitempty"`
}

// CoverageCount is how many lines or branches were covered.
type CoverageCount struct {
	Hit   int `json:"hit"`
	Total int `json:"total"`
	// Required is the percentage that the manifest asks for, if it asks.
	Required string `json:"required,omitempty"`
}

// Budget is an image's use of one memory region, in bytes.
type Budget struct {
	Name  string `json:"name"`
	Used  uint64 `json:"used"`
	Limit uint64 `json:"limit"`
}

// Area is a part of the project, with what is and is not claimed about it.
type Area struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Packages    []Package `json:"packages,omitempty"`
	Claims      []Claim   `json:"claims,omitempty"`
	Assumptions []string  `json:"assumptions,omitempty"`
	Gaps        []string  `json:"gaps,omitempty"`
}

// Package is a Cargo package, a Go package or a declared directory.
type Package struct {
	Name string `json:"name"`
	// Kind is "cargo", "go" or "directory".
	Kind string `json:"kind"`
	// Dir is relative to the project root, with forward slashes.
	Dir string `json:"dir"`
}

// ClaimState is how far a run supports a claim.
type ClaimState string

// The states of a claim.
const (
	ClaimEstablished ClaimState = "established"
	ClaimQualified   ClaimState = "qualified"
	ClaimFailed      ClaimState = "failed"
	ClaimNotRun      ClaimState = "not-run"
)

// Claim is a statement about the project and the evidence for it.
type Claim struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Evidence lists GATE or GATE:CASE. All of it must pass.
	Evidence []string `json:"evidence"`
	// State is absent from an inventory that was made without a receipt.
	State  ClaimState `json:"state,omitempty"`
	Reason string     `json:"reason,omitempty"`
}

// Signer is the key that signed a receipt.
type Signer struct {
	KeyID string `json:"key_id"`
	// PublicKey is in PEM form. It shows that the signature fits, not who made it.
	PublicKey string `json:"public_key"`
}
