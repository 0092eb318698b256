package object

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/isa"
)

// place is a line of a source file.
type place struct {
	file string
	line uint32
}

// extent is a run of a program's instructions, by their indexes.
type extent struct{ from, to int }

// origin says which line some instructions came from.
type origin struct {
	place
	extent
}

// function is one copy of a function: its own body, or where it was inlined.
type function struct {
	place
	symbol  string
	extents []extent
}

// debugInfo is what an image's DWARF says of its instructions.
type debugInfo struct {
	lines []origin
	// calls are the lines that call an inlined function, which may have no instructions of their own.
	calls     []origin
	functions []function
}

type dwarfReader struct {
	debugInfo
	data   *dwarf.Data
	lookup *dwarf.Reader
	code   isa.Code
	units  []unit // in the order of their offsets

	// The linker keeps the description of code that it dropped, and moves it to
	// address 0, where there may also be a real function.
	atZero    elf.Symbol
	zeroLines [][]origin // the sequences that could be that function's
}

// unit is a compilation unit.
type unit struct {
	offset dwarf.Offset
	files  []string
}

func readDebugInfo(image *elf.File, code isa.Code) (debugInfo, error) {
	missing := errors.New("has no debug information for its code; build it with -g (Cargo: debug = true), and do not strip it")
	if image.Section(".debug_line") == nil && image.Section(".zdebug_line") == nil {
		return debugInfo{}, missing
	}
	r := dwarfReader{code: code, atZero: functionAtZero(image)}
	var err error
	if r.data, err = image.DWARF(); err == nil {
		r.lookup = r.data.Reader()
		// Units come first, since a function may be described in a later one.
		err = cmp.Or(r.readUnits(), r.readFunctions())
	}
	if err != nil {
		return debugInfo{}, fmt.Errorf("has damaged debug information: %w", err)
	}
	if len(r.zeroLines) == 1 {
		r.lines = append(r.lines, r.zeroLines[0]...)
	}
	if len(r.lines) == 0 {
		return debugInfo{}, missing
	}
	return r.debugInfo, nil
}

func functionAtZero(image *elf.File) elf.Symbol {
	symbols, _ := image.Symbols() // Without them, no compiled code is taken to be at 0.
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && s.Value <= 1 {
			return s
		}
	}
	return elf.Symbol{}
}

// nextEntry passes over the null entries that end lists of children. In a unit
// that ends inside a number, the reader yields them for ever.
func nextEntry(entries *dwarf.Reader) (*dwarf.Entry, error) {
	const mostNulls = 1 << 16
	for range mostNulls {
		if entry, err := entries.Next(); entry == nil || err != nil || entry.Tag != 0 {
			return entry, err
		}
	}
	return nil, errors.New("a compilation unit does not end")
}

func (r *dwarfReader) readUnits() error {
	for entries := r.data.Reader(); ; entries.SkipChildren() {
		entry, err := nextEntry(entries)
		if entry == nil || err != nil {
			return err
		}
		u := unit{offset: entry.Offset}
		if err := r.readLines(entry, &u); err != nil {
			return err
		}
		r.units = append(r.units, u)
	}
}

func (r *dwarfReader) readLines(entry *dwarf.Entry, u *unit) error {
	table, err := r.data.LineReader(entry)
	if table == nil || err != nil {
		return err
	}
	const assembler = 0x8001
	language, _ := entry.Val(dwarf.AttrLanguage).(int64)
	dir, _ := entry.Val(dwarf.AttrCompDir).(string)
	names := map[*dwarf.LineFile]string{nil: ""}
	nameOf := func(file *dwarf.LineFile) string {
		if _, ok := names[file]; !ok {
			// In DWARF 5 the reader leaves a relative directory as it is.
			if names[file] = file.Name; !path.IsAbs(file.Name) && path.IsAbs(dir) {
				names[file] = path.Join(dir, file.Name)
			}
		}
		return names[file]
	}

	var sequence []dwarf.LineEntry
	for {
		var row dwarf.LineEntry
		if err := table.Next(&row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if sequence = append(sequence, row); !row.EndSequence {
			continue
		}
		switch start := sequence[0].Address; {
		case start == 0 && r.holdsCode(0) && (row.Address == r.atZero.Size || r.atZero.Size == 0 && language == assembler):
			r.zeroLines = append(r.zeroLines, r.originsOf(sequence, nameOf))
		case start > 1 && start < row.Address: // Other linkers move what they drop to 1 or -1.
			r.lines = append(r.lines, r.originsOf(sequence, nameOf)...)
		}
		sequence = sequence[:0]
	}
	for _, file := range table.Files() {
		u.files = append(u.files, nameOf(file))
	}
	return nil
}

func (r *dwarfReader) holdsCode(address uint64) bool {
	_, found := r.code.Find(address)
	return found
}

// originsOf passes over rows that have no instructions. One at the end of a
// path would otherwise count whenever another path reached the label after it.
func (r *dwarfReader) originsOf(rows []dwarf.LineEntry, nameOf func(*dwarf.LineFile) string) (origins []origin) {
	for i, row := range rows[:len(rows)-1] {
		at, known := newPlace(nameOf(row.File), int64(row.Line))
		if from, to := r.code.Range(row.Address, rows[i+1].Address); known && from < to {
			origins = append(origins, origin{at, extent{from, to}})
		}
	}
	return origins
}

func newPlace(file string, line int64) (place, bool) {
	return place{file, uint32(line)}, file != "" && line > 0 && line <= coverage.MaxLine
}

func (r *dwarfReader) readFunctions() error {
	for entries := r.data.Reader(); ; {
		entry, err := nextEntry(entries)
		if entry == nil || err != nil {
			return err
		}
		if entry.Tag != dwarf.TagSubprogram && entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, err := r.data.Ranges(entry)
		if err != nil {
			return err
		}
		var extents []extent
		for _, span := range ranges {
			if from, to := r.code.Range(span[0], span[1]); from < to && (span[0] > 1 || r.mayStartAtZero(entry)) {
				extents = append(extents, extent{from, to})
			}
		}
		if len(extents) > 0 {
			r.addFunction(entry, extents)
		} else if len(ranges) > 0 && entry.Tag == dwarf.TagSubprogram {
			entries.SkipChildren() // It was dropped, with what was inlined in it.
		}
	}
}

// mayStartAtZero is true of what was inlined, since a dropped function's children are never read.
func (r *dwarfReader) mayStartAtZero(entry *dwarf.Entry) bool {
	return r.atZero.Name != "" && (entry.Tag == dwarf.TagInlinedSubroutine || r.describe(entry).symbol == r.atZero.Name)
}

func (r *dwarfReader) addFunction(entry *dwarf.Entry, extents []extent) {
	if at, known := newPlace(r.fileOf(entry, dwarf.AttrCallFile), number(entry, dwarf.AttrCallLine)); known {
		for _, e := range extents {
			r.calls = append(r.calls, origin{at, e})
		}
	}
	if f := r.describe(entry); f.symbol != "" {
		f.extents = extents
		r.functions = append(r.functions, f)
	}
}

// describe returns a function's name and place, or nothing if either is unknown.
func (r *dwarfReader) describe(entry *dwarf.Entry) function {
	var symbol, name, file string
	var line int64
	const longestChain = 8 // A damaged one may be a loop.
	for range longestChain {
		symbol, name = cmp.Or(symbol, text(entry, dwarf.AttrLinkageName)), cmp.Or(name, text(entry, dwarf.AttrName))
		file, line = cmp.Or(file, r.fileOf(entry, dwarf.AttrDeclFile)), cmp.Or(line, number(entry, dwarf.AttrDeclLine))
		if entry = r.describedBy(entry); entry == nil {
			break
		}
	}
	if at, known := newPlace(file, line); known {
		return function{place: at, symbol: cmp.Or(symbol, name)}
	}
	return function{}
}

// describedBy returns the entry that says more about a function, or nil.
func (r *dwarfReader) describedBy(entry *dwarf.Entry) *dwarf.Entry {
	for _, attr := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
		if offset, ok := entry.Val(attr).(dwarf.Offset); ok {
			r.lookup.Seek(offset)
			next, _ := r.lookup.Next() // The function then goes without a name.
			return next
		}
	}
	return nil
}

func (r *dwarfReader) unitOf(entry *dwarf.Entry) unit {
	i, _ := slices.BinarySearchFunc(r.units, entry.Offset+1, func(u unit, offset dwarf.Offset) int { return cmp.Compare(u.offset, offset) })
	if i == 0 {
		return unit{}
	}
	return r.units[i-1]
}

func (r *dwarfReader) fileOf(entry *dwarf.Entry, attr dwarf.Attr) string {
	files := r.unitOf(entry).files
	if i, ok := entry.Val(attr).(int64); ok && i >= 0 && i < int64(len(files)) {
		return files[i]
	}
	return ""
}

func number(entry *dwarf.Entry, attr dwarf.Attr) int64 {
	n, _ := entry.Val(attr).(int64)
	return n
}

func text(entry *dwarf.Entry, attr dwarf.Attr) string {
	s, _ := entry.Val(attr).(string)
	return s
}
