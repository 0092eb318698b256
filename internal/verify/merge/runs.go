package merge

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
)

// JUnitFile is the name of the JUnit report in a merged run directory.
const JUnitFile = "junit.xml"

// Runs joins the shards of one `test` into a run directory in output, with its
// reports and coverage. root is where the coverage page finds the source.
// A scenario that failed is no error but the run's outcome.
func Runs(ctx context.Context, dirs []string, output, root string) (*result.Run, string, error) {
	parts, err := openRuns(dirs)
	if err != nil {
		return nil, "", err
	}
	merged, err := joinRuns(parts)
	if err != nil {
		return nil, "", err
	}
	covered, err := uniteCoverage(ctx, parts, root)
	if err != nil {
		return nil, "", err
	}
	dir, err := create(output, result.RunFile, parts)
	if err != nil {
		return nil, "", err
	}
	merged.RunID = dir.ID
	remade := []string{result.RunFile, report.HTMLFile, report.MarkdownFile, JUnitFile, result.CoverageFile, result.CoveragePage}
	for _, p := range parts {
		if err := copyFiles(dir.Path, p.dir, func(name string) bool { return !slices.Contains(remade, name) }); err != nil {
			return nil, "", err
		}
	}

	write := func(name string, content func(io.Writer) error) {
		if err == nil {
			err = evidence.Replace(filepath.Join(dir.Path, name), content)
		}
	}
	if covered != nil {
		merged.Coverage = &result.RunCoverage{
			Lines: result.Tally(covered.Lines), Functions: result.Tally(covered.Functions), ObjectBranches: result.Tally(covered.ObjectBranches), Notes: covered.Notes,
		}
		write(result.CoverageFile, covered.WriteLCOV)
		write(result.CoveragePage, func(w io.Writer) error { return covered.WriteHTML(w, coverage.Tree{Root: root}) })
	}
	write(JUnitFile, func(w io.Writer) error { return report.WriteJUnit(w, merged) })
	if err == nil {
		err = report.WriteViews(dir.Path, merged)
	}
	write(result.RunFile, func(w io.Writer) error { return evidence.EncodeJSON(w, merged) })
	return merged, dir.Path, err
}

func openRuns(dirs []string) (parts []part[*result.Run], err error) {
	for _, dir := range dirs {
		run, err := evidence.ReadRun(dir)
		if err != nil {
			return nil, result.Errorf(result.BadInput, "%w", err)
		}
		parts = append(parts, part[*result.Run]{dir, run.Shard, run})
		switch first := parts[0]; {
		case !run.Completed:
			return nil, refuse("the run in %s did not finish", dir)
		case run.Version != first.value.Version:
			return nil, refuse("%s is from voln-vp %s, and %s from %s", first.dir, first.value.Version, dir, run.Version)
		case (run.Coverage == nil) != (first.value.Coverage == nil):
			return nil, refuse("of %s and %s, only one measured coverage", first.dir, dir)
		}
	}
	if err := arrange(parts); err != nil {
		return nil, err
	}
	return parts, checkSameInputs(parts)
}

// checkSameInputs compares what each shard saw of every scenario's files, and the files that they ran with.
func checkSameInputs(parts []part[*result.Run]) (err error) {
	type sighting struct{ dir, hash string }
	seen := map[string]sighting{}
	see := func(what, dir, hash string) {
		earlier := cmp.Or(seen[what], sighting{dir, hash})
		if seen[what] = earlier; earlier.hash != hash {
			err = cmp.Or(err, refuse("%s differs: it has SHA-256 %.12s in %s, and %.12s in %s", what, earlier.hash, earlier.dir, hash, dir))
		}
	}
	for _, p := range parts {
		for _, name := range p.shard.Listing {
			for _, role := range slices.Sorted(maps.Keys(p.shard.Inputs[name])) {
				see("the "+role+" of "+name, p.dir, p.shard.Inputs[name][role])
			}
		}
		for i := range p.value.Scenarios {
			for _, input := range p.value.Scenarios[i].Inputs {
				see(input.Path, p.dir, input.SHA256)
			}
		}
	}
	return err
}

func joinRuns(parts []part[*result.Run]) (*result.Run, error) {
	first := parts[0].value
	merged := &result.Run{SchemaVersion: result.RunSchemaVersion, Verb: first.Verb, Version: first.Version, Started: first.Started}
	var scenarios []result.Scenario
	for _, p := range parts {
		run := p.value
		scenarios, merged.MergedFrom = append(scenarios, run.Scenarios...), append(merged.MergedFrom, run.RunID)
		merged.Notes, merged.HostTime = union(merged.Notes, run.Notes), max(merged.HostTime, run.HostTime)
		if run.Started.Before(merged.Started) {
			merged.Started = run.Started
		}
	}
	var err error
	if merged.Scenarios, err = inListingOrder(first.Shard.Listing, scenarios, func(s *result.Scenario) string { return s.Name }); err != nil {
		return nil, err
	}
	merged.Conclude()
	for _, p := range parts {
		// A shard can fail with no failed scenario, as when its evidence could not be written.
		if merged.Outcome == result.Pass && p.value.Outcome != result.Pass {
			merged.Outcome, merged.ExitCode, merged.Reason = result.Fail, max(p.value.ExitCode, 1), p.dir+": "+p.value.Reason
		}
	}
	return merged, nil
}

// uniteCoverage returns nil if the shards measured none.
func uniteCoverage(ctx context.Context, parts []part[*result.Run], root string) (*coverage.Report, error) {
	if parts[0].value.Coverage == nil {
		return nil, nil
	}
	var files, notes []string
	for _, p := range parts {
		files, notes = append(files, filepath.Join(p.dir, result.CoverageFile)), union(notes, p.value.Coverage.Notes)
	}
	set, err := coverage.Unite(ctx, coverage.Tree{Root: root}, files...)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		set.Note(note)
	}
	// An emulator tells whether code ran, not how often, so the shards' counts must not add up.
	united := set.Report()
	for _, file := range united.Files {
		for i := range file.LineCounts {
			file.LineCounts[i].Count = min(file.LineCounts[i].Count, 1)
		}
		for i := range file.Points {
			file.Points[i].Count = min(file.Points[i].Count, 1)
		}
	}
	return united, nil
}
