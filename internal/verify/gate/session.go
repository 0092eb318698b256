package gate

import (
	"cmp"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
)

// outVariable stands for the gate's own directory in paths and arguments.
const outVariable = "${VOLN_VP_OUT}"

// Run is what the gates of one run share.
type Run struct {
	Receipt string // the receipt's directory, absolute
	// Work is where gates write, laid out as the receipt is. It is the receipt
	// itself only if there is no secret to keep out of that.
	Work     string
	Started  time.Time // a file from before this is stale
	Jobs     int       // how many things one gate may do at once; 0 if the manifest sets no cap
	Self     string    // the voln-vp program
	Sources  []string  // the recorded files, sorted, from the project root
	Areas    []result.Area
	Masker   *evidence.Masker
	Binaries Binaries
}

// Finished is a gate that has passed.
type Finished struct {
	Record *result.Gate
	Out    string // its VOLN_VP_OUT
}

// Session is one gate while it runs. It is not safe for concurrent use.
type Session struct {
	Shell
	// Record is the gate's part of the receipt. A kind adds what it found;
	// the runner sets the outcome and masks secrets.
	Record *result.Gate
	// Out is the gate's VOLN_VP_OUT: a fresh directory that the receipt keeps.
	Out string
	// Needed are the gates that this one needs, directly or not.
	Needed  []Finished
	Jobs    int      // as in Run
	Sources []string // as in Run
	Areas   []result.Area

	run         *Run
	home        string // in the receipt; holds the logs, the artifacts and what is kept of Out
	incremental bool
	echo        io.Writer
	kept        map[string]int // the index of each of Record's artifacts, by its place in the receipt
}

// Home returns the directory of a gate's evidence, from the receipt's directory.
func Home(name string) string { return path.Join("gates", name) }

// Out returns a gate's VOLN_VP_OUT.
func (r *Run) Out(name string) string { return filepath.Join(r.Work, Home(name), "out") }

// Open makes a gate's directory and its session. The output of its commands is also written to echo.
func (r *Run) Open(record *result.Gate, keys *Common, sh Shell, echo io.Writer) (*Session, error) {
	s := &Session{
		Shell: sh, Record: record, Jobs: r.Jobs, Sources: r.Sources, Areas: r.Areas,
		run: r, home: filepath.Join(r.Receipt, Home(record.Name)), incremental: keys.Incremental, echo: cmp.Or(echo, io.Discard),
		kept: map[string]int{},
	}
	s.Out = r.Out(record.Name)
	s.Env["VOLN_VP_OUT"] = s.Out
	return s, cmp.Or(os.MkdirAll(s.home, 0o777), os.MkdirAll(s.Out, 0o777))
}

// Started returns when the run began.
func (s *Session) Started() time.Time { return s.run.Started }

// Self returns the path of the voln-vp program, or nothing if the run was not told it.
func (s *Session) Self() string { return s.run.Self }

// InReceipt returns the path by which receipt.json names a file in the gate's directory.
func (s *Session) InReceipt(file string) string {
	name, inWork := below(s.run.Work, file)
	if !inWork {
		name, _ = below(s.run.Receipt, file)
	}
	return filepath.ToSlash(name)
}

// Path makes a path of the manifest absolute. It may start with ${VOLN_VP_OUT},
// or with GATE: for the VOLN_VP_OUT of a gate that this one needs. A path below
// target/ follows CARGO_TARGET_DIR. Any other is taken against the gate's directory.
func (s *Session) Path(name string) string {
	dir, rest := s.base(name)
	return resolve(dir, rest)
}

// base parts a path of the manifest into a directory and what follows it.
func (s *Session) base(name string) (dir, rest string) {
	if rest, ok := strings.CutPrefix(name, outVariable); ok {
		return s.Out, strings.TrimLeft(rest, "/")
	}
	for _, needed := range s.Needed {
		if rest, ok := strings.CutPrefix(name, needed.Record.Name+":"); ok {
			return needed.Out, rest
		}
	}
	if rest, ok := strings.CutPrefix(name, "target/"); ok && s.Getenv("CARGO_TARGET_DIR") != "" {
		// Other build tools use the name too, so the variable counts only where it leads to something.
		moved := resolve(s.Dir, s.Getenv("CARGO_TARGET_DIR"))
		if found, _ := glob(moved, rest); len(found) > 0 {
			return moved, rest
		}
	}
	return s.Dir, name
}

// AreaOf returns the area of the innermost package around a file, given from
// the project root. It is empty for a file in no package.
func (s *Session) AreaOf(file string) string {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		for _, area := range s.Areas {
			for _, pkg := range area.Packages {
				if pkg.Dir == dir {
					return area.Name
				}
			}
		}
		if dir == path.Dir(dir) {
			return ""
		}
	}
}
