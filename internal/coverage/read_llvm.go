package coverage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// llvmFile is an element of "files" in an export of llvm-cov. Its counts are
// used, and its summary is not: that follows the best single instantiation.
type llvmFile struct {
	Filename   string  `json:"filename"`
	Segments   []tuple `json:"segments"` // line, column, count, hasCount, isRegionEntry, isGap
	Branches   []tuple `json:"branches"` // span, true count, false count, ...
	Expansions []struct {
		SourceRegion tuple   `json:"source_region"`
		Branches     []tuple `json:"branches"`
	} `json:"expansions"`
	Decisions [][]json.RawMessage `json:"mcdc_records"` // span, ..., [covered, for each condition]
}

type llvmFunction struct {
	Name      string   `json:"name"`
	Count     uint64   `json:"count"`
	Filenames []string `json:"filenames"`
	Regions   []tuple  `json:"regions"` // span, ...
}

// tuple is an array of at least six counts and flags.
type tuple []uint64

func (t *tuple) UnmarshalJSON(text []byte) error {
	*t = make(tuple, 0, 9)
	for field := range bytes.SplitSeq(bytes.Trim(text, "[]"), []byte(",")) {
		switch field = bytes.TrimSpace(field); string(field) {
		case "true":
			*t = append(*t, 1)
		case "false":
			*t = append(*t, 0)
		default:
			n, err := parseCount(field)
			if err != nil {
				return err
			}
			*t = append(*t, n)
		}
	}
	if len(*t) < 6 {
		return fmt.Errorf("%.60s has too few fields for llvm-cov 11 or later", text)
	}
	return nil
}

// llvmExport is an element of "data".
type llvmExport struct {
	*reader
	listed  map[string]*File
	partial map[*File]bool // their macros' branches were left out
	found   metricSet
	// functions has those of every file, by its spelling, even of files that were filtered out.
	functions Set
}

func (r *reader) readLLVMExport(s jsonStream) error {
	e := llvmExport{reader: r, listed: map[string]*File{}, partial: map[*File]bool{}}
	err := s.object(func(key string) error {
		switch key {
		case "files":
			return s.array(func() error { return decodeInto(s, e.addFile) })
		case "functions":
			return s.array(func() error { return decodeInto(s, e.addFunction) })
		default:
			return s.skip()
		}
	})
	for spelling, f := range e.listed {
		f.merge(e.functions.File(spelling))
		if !e.partial[f] {
			f.measured |= e.found
		}
	}
	return err
}

func decodeInto[T any](s jsonStream, use func(T) error) error {
	var value T
	if err := s.Decode(&value); err != nil {
		return err
	}
	return use(value)
}

func (e *llvmExport) addFile(from llvmFile) error {
	if from.Filename == "" {
		return errors.New("a file has no filename")
	}
	path := e.paths.name(from.Filename)
	f := e.set.File(path)
	e.listed[from.Filename] = f
	e.partial[f] = from.Expansions == nil && !isRust(path)
	if from.Segments == nil {
		e.bareFile = path
	}
	if err := e.addLines(f, from.Segments); err != nil {
		return err
	}
	for _, branch := range from.Branches {
		span, err := newSpan(branch)
		if err != nil {
			return err
		}
		e.addCondition(f, span, "", branch)
	}
	for _, expansion := range from.Expansions {
		if err := e.addExpansion(f, expansion.SourceRegion, expansion.Branches); err != nil {
			return err
		}
	}
	for _, decision := range from.Decisions {
		if err := e.addDecision(f, decision); err != nil {
			return err
		}
	}
	return nil
}

func (e *llvmExport) addCondition(f *File, span Span, site string, branch tuple) {
	e.found.add(Branches)
	f.Add(Point{Metric: Branches, Naming: BySpan, Span: span, Site: site, Name: "true"}, branch[4])
	f.Add(Point{Metric: Branches, Naming: BySpan, Span: span, Site: site, Name: "false"}, branch[5])
}

// addExpansion counts a macro's conditions once for each place that uses it.
func (e *llvmExport) addExpansion(f *File, use tuple, branches []tuple) error {
	if use == nil {
		return errors.New("an expansion has no source_region")
	}
	span, err := newSpan(use)
	if err != nil {
		return err
	}
	uses := map[Span]int{} // A macro can use another one twice.
	for _, branch := range branches {
		inner, err := newSpan(branch)
		if err != nil {
			return err
		}
		site := inner.String()
		if uses[inner]++; uses[inner] > 1 {
			site += fmt.Sprintf(" (use %d)", uses[inner])
		}
		e.addCondition(f, span, site, branch)
	}
	return nil
}

func (e *llvmExport) addDecision(f *File, fields []json.RawMessage) error {
	list := slices.IndexFunc(fields, func(field json.RawMessage) bool { return field[0] == '[' })
	if list < 4 {
		return errors.New("an MC/DC record has no span or no conditions")
	}
	var place [4]uint64
	for i := range place {
		if err := json.Unmarshal(fields[i], &place[i]); err != nil {
			return err
		}
	}
	span, err := newSpan(place[:])
	if err != nil {
		return err
	}
	var conditions []bool
	if err := json.Unmarshal(fields[list], &conditions); err != nil {
		return err
	}
	e.found.add(MCDC)
	for i, covered := range conditions {
		f.Add(Point{Metric: MCDC, Naming: BySpan, Span: span, Name: strconv.Itoa(i)}, Once(covered))
	}
	return nil
}

// Once is the count of something of which only "ever" or "never" is known.
func Once(covered bool) uint64 {
	if covered {
		return 1
	}
	return 0
}

// segment is a place from which on the source has one count.
type segment struct {
	count                 uint64
	counted, entry, isGap bool
}

// addLines derives lines from segments as llvm-cov does for its own line view.
func (e *llvmExport) addLines(f *File, segments []tuple) error {
	var carried segment // the last one that began on an earlier line
	for len(segments) > 0 {
		line, err := checkLine(segments[0][0])
		if err != nil {
			return err
		}
		has, count, skipped := carried.counted, carried.count, false
		for i := 0; len(segments) > 0 && segments[0][0] == uint64(line); i++ {
			t := segments[0]
			carried, segments = segment{t[2], t[3] != 0, t[4] != 0, t[5] != 0}, segments[1:]
			if i == 0 && carried.entry && !carried.counted {
				skipped = true
			}
			if carried.entry && carried.counted && !carried.isGap {
				has, skipped, count = true, false, max(count, carried.count)
			}
		}
		if has && !skipped {
			f.AddLine(line, count)
			e.hasLines = true
		}
		if len(segments) == 0 {
			break
		}
		next, err := checkLine(segments[0][0])
		if err != nil {
			return err
		}
		if next < line {
			return errors.New("segments are not in the order of their lines")
		}
		if !carried.counted {
			continue
		}
		if err := e.expand(int(next - line)); err != nil {
			return err
		}
		for line++; line < next; line++ {
			f.AddLine(line, carried.count)
		}
	}
	return nil
}

func (e *llvmExport) addFunction(from llvmFunction) error {
	if len(from.Filenames) == 0 || len(from.Regions) == 0 {
		return nil
	}
	span, err := newSpan(from.Regions[0])
	if err != nil {
		return err
	}
	point := Function(from.Name, span.Line)
	point.Naming, point.Column = BySpan, span.Column
	e.functions.File(from.Filenames[0]).Add(point, from.Count)
	return nil
}
