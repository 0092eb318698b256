package coverage

import (
	"bytes"
	"errors"
	"strings"
)

// readGoProfile reads the output of go test -coverprofile: "mode: set", then
// lines of "FILE:line.column,line.column statements count".
func (r *reader) readGoProfile() error {
	malformed := errors.New("expected FILE:line.column,line.column statements count")
	files := map[string]*File{}
	blocks := map[*File]map[Point]uint64{}
	err := r.eachLine(func(line []byte) error {
		if bytes.HasPrefix(line, []byte("mode:")) {
			return nil // It recurs where profiles were appended.
		}
		colon := bytes.LastIndexByte(line, ':')
		fields := bytes.FieldsFunc(line[colon+1:], func(c rune) bool { return strings.ContainsRune("., \t", c) })
		var numbers [6]uint64
		if colon < 1 || len(fields) != len(numbers) {
			return malformed
		}
		for i, field := range fields {
			var ok bool
			if numbers[i], ok = parseDigits(field); !ok {
				return malformed
			}
		}
		span, err := newSpan(numbers[:])
		statements, count := numbers[4], numbers[5]
		if err != nil || statements == 0 {
			return err
		}
		if statements > MaxLine {
			return malformed
		}
		f := files[string(line[:colon])]
		if f == nil {
			f = r.file(r.paths.nameImported(string(line[:colon])))
			files[string(line[:colon])] = f
		}
		if blocks[f] == nil {
			blocks[f] = map[Point]uint64{}
		}
		block := Point{Metric: Statements, Naming: BySpan, Span: span, Statements: uint32(statements)}
		blocks[f][block] = sum(blocks[f][block], count)
		return nil
	}, nil)
	for f, counts := range blocks {
		addBlocks(f, counts)
		r.hasLines = true
	}
	return err
}

// addBlocks gives each line the highest count of the blocks that touch it.
func addBlocks(f *File, counts map[Point]uint64) {
	lines := map[uint32]uint64{}
	for block, count := range counts {
		f.Add(block, count)
		for line := block.Line; line <= block.EndLine; line++ {
			lines[line] = max(lines[line], count)
		}
	}
	for line, count := range lines {
		f.AddLine(line, count)
	}
}
