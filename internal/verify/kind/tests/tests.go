// Package tests has the gates that run test suites: on the host, and under Miri.
package tests

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Gate runs a test runner and judges what it reports.
type Gate struct {
	gate.Common
	Format  string   `toml:"format"`
	Command []string `toml:"command"`
	// Report is a pattern for the files to judge, in place of standard output.
	Report  string   `toml:"report"`
	Require []string `toml:"require"`
	AtLeast int      `toml:"at_least"`
}

// Validate implements gate.Kind.
func (g *Gate) Validate(gate.Project) error {
	switch g.Format = strings.ToLower(g.Format); {
	case g.Format == "":
		return gate.Invalid("format", "must be one of: %s", strings.Join(judge.TestFormats(), ", "))
	case !slices.Contains(judge.TestFormats(), g.Format):
		return gate.Invalid("format", "is %q, which is not known%s", g.Format, textfile.Suggest(g.Format, judge.TestFormats()))
	case slices.Contains(g.Require, ""):
		return gate.Invalid("require", "has an empty name")
	case g.AtLeast < 0:
		return gate.Invalid("at_least", "must not be negative")
	}
	return gate.ValidateCommand("command", g.Command)
}

// Programs implements gate.Kind.
func (g *Gate) Programs() [][]string { return [][]string{g.Command} }

// Outputs implements gate.Kind.
func (g *Gate) Outputs() []string { return []string{g.Report} }

// Run implements gate.Kind.
func (g *Gate) Run(ctx context.Context, s *gate.Session) error {
	before := g.reportStamps(s)
	out, err := s.Exec(ctx, gate.Command{Args: uncached(g.Command)})
	if err != nil && !errors.Is(err, gate.ErrTimeout) {
		return err
	}

	files := []string{out.Stdout}
	if g.Report != "" {
		if files, err = g.freshReports(s, before); err != nil {
			return errors.Join(err, out.Err())
		}
	}
	var verdicts []judge.Verdict
	for _, file := range files {
		v, err := read(g.Format, file)
		if err != nil {
			return err
		}
		if !v.Passed && len(files) > 1 {
			v.Reason = s.Relative(file) + ": " + v.Reason
		}
		verdicts = append(verdicts, v)
	}

	v := judge.Join(verdicts...).Require(g.Require...)
	if v.Counts.Passed < g.AtLeast {
		v = v.Failing("%d tests passed, and at_least is %d", v.Counts.Passed, g.AtLeast)
	}
	record(s, v)
	return conclude(v, out)
}

// uncached stops `go test` from replaying the results of an earlier run.
func uncached(command []string) []string {
	at := slices.Index(command, "test")
	counted := slices.ContainsFunc(command, func(arg string) bool {
		return strings.HasPrefix(arg, "-count") || strings.HasPrefix(arg, "--count")
	})
	if filepath.Base(command[0]) != "go" || at < 0 || counted {
		return command
	}
	if at+2 < len(command) && command[at+1] == "-C" {
		at += 2 // Go insists that this flag comes first.
	}
	return slices.Insert(slices.Clone(command), at+1, "-count=1")
}

func (g *Gate) reportStamps(s *gate.Session) map[string]digest.Stamp {
	if g.Report == "" {
		return nil
	}
	stamps := map[string]digest.Stamp{}
	files, _ := s.Glob(g.Report) // usually there are none yet
	for _, file := range files {
		if stamp, err := digest.StampOf(file); err == nil {
			stamps[file] = stamp
		}
	}
	return stamps
}

// freshReports keeps the report's files. Each must come from this very command:
// neither another gate's file nor `incremental` may stand in for it.
func (g *Gate) freshReports(s *gate.Session, before map[string]digest.Stamp) ([]string, error) {
	files, err := s.Glob(g.Report)
	if err != nil {
		return nil, fmt.Errorf("the report %w", err)
	}
	for _, file := range files {
		if stamp, err := digest.StampOf(file); err == nil && stamp == before[file] {
			return nil, result.Errorf(result.NotVerified, "the report %s is left over: the command did not write it", s.Relative(file))
		}
		if _, err := s.Keep(file); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func read(format string, files ...string) (judge.Verdict, error) {
	return gate.ReadFiles(func(r io.Reader) (judge.Verdict, error) {
		return judge.Read(format, r, judge.Policy{})
	}, files...)
}

func record(s *gate.Session, v judge.Verdict) {
	s.Record.Summary = v.Counts.String()
	for _, c := range v.Cases {
		name := c.Name
		if c.Suite != "" {
			name = name[len(c.Suite)+1:]
		}
		s.Record.Cases = append(s.Record.Cases, result.GateCase{Name: name, Suite: c.Suite, Outcome: c.Outcome, Reason: c.Message})
	}
}

// conclude passes only if both the output and the exit code do.
func conclude(v judge.Verdict, out gate.Output) error {
	switch timedOut := errors.Is(out.Err(), gate.ErrTimeout); {
	case v.Passed:
		return out.Err()
	case out.Err() == nil, v.Counts.Failed > 0 && !timedOut && out.ExitCode < 128:
		return result.Errorf(result.NotVerified, "%s", v.Reason)
	}
	// A build error or a crash shows only in what the command printed last.
	return fmt.Errorf("%s; %w", v.Reason, out.Err())
}
