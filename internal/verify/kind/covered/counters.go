package covered

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// refuseOldCounters fails if gcov's counts for a measured file date from before
// the run. A program adds to the .gcda files that it finds, so a fresh report
// of them still holds the hits of tests that are long gone.
func refuseOldCounters(s *gate.Session, inputs []string, report *coverage.Report) error {
	stems := map[string]bool{}
	for _, f := range report.Files {
		if ext := path.Ext(f.Path); ext != ".rs" && ext != ".go" {
			stems[path.Base(f.Path)], stems[strings.TrimSuffix(path.Base(f.Path), ext)] = true, true
		}
	}
	if len(stems) == 0 || !slices.ContainsFunc(inputs, func(input string) bool { return !isFromTarget(s, input) }) {
		return nil
	}
	return filepath.WalkDir(s.Root+"/", func(file string, entry fs.DirEntry, _ error) error { // What cannot be read is in no report.
		if entry == nil {
			return nil
		}
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".voln-vp" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if name, isCounter := strings.CutSuffix(entry.Name(), ".gcda"); isCounter && isNamedAfter(name, stems) && created(file).Before(s.Started()) {
			return result.Errorf(result.NotVerified,
				"%s is from an earlier run, and gcov adds to it, so old hits would count; remove the .gcda files before the tests run, as lcov --zerocounters does", s.Relative(file))
		}
		return nil
	})
}

func isFromTarget(s *gate.Session, input string) bool {
	return slices.ContainsFunc(s.Needed, func(needed gate.Finished) bool {
		return needed.Record.Kind == "scenarios" && isBelow(needed.Out, input)
	})
}

// isNamedAfter allows for the program's name, which gcc puts first when it also links.
func isNamedAfter(name string, stems map[string]bool) bool {
	for more := true; more; _, name, more = strings.Cut(name, "-") {
		if stems[name] {
			return true
		}
	}
	return false
}
