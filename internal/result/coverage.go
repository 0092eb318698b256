package result

// The files of a run that measured coverage.
const (
	CoverageFile = "coverage.info" // LCOV
	CoveragePage = "coverage.html"
)

// RunCoverage is how much of their images the guests of a run executed.
type RunCoverage struct {
	Lines     Tally `json:"lines"`
	Functions Tally `json:"functions"`
	// ObjectBranches are the outcomes of conditional branch instructions, not of conditions in the source.
	ObjectBranches Tally    `json:"object_branches"`
	Notes          []string `json:"notes,omitempty"`
}

// Tally is how many things there are, and how many were covered.
type Tally struct {
	Hit   int `json:"hit"`
	Total int `json:"total"`
}
