package coverage

import (
	"bytes"
	"errors"
	"go/scanner"
	"go/token"
	"strings"
)

// readGoProfile reads the output of go test -coverprofile: "mode: set", then
// lines of "FILE:line.column,line.column statements count".
func (r *reader) readGoProfile() error {
	malformed := errors.New("expected FILE:line.column,line.column statements count")
	files := map[string]map[Point]uint64{} // the blocks of each, by its spelling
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
		blocks := files[string(line[:colon])]
		if blocks == nil {
			blocks = map[Point]uint64{}
			files[string(line[:colon])] = blocks
		}
		block := Point{Metric: Statements, Naming: BySpan, Span: span, Statements: uint32(statements)}
		before, seen := blocks[block]
		if blocks[block] = sum(before, count); seen {
			return nil
		}
		return r.expand(int(span.EndLine - span.Line))
	}, nil)
	if err != nil {
		return err
	}
	for spelling, blocks := range files {
		path := r.paths.nameImported(spelling)
		addBlocks(r.set.File(path), blocks, goLinesWithoutCode(r.paths.source(path)))
		r.hasLines = true
	}
	return nil
}

// addBlocks gives each line with code the highest count of the blocks that touch it.
func addBlocks(f *File, counts map[Point]uint64, withoutCode map[uint32]bool) {
	lines := map[uint32]uint64{}
	for block, count := range counts {
		f.Add(block, count)
		for line := block.Line; line <= block.EndLine; line++ {
			// The first always counts, so that no block is lost to a source that has changed.
			if line == block.Line || !withoutCode[line] {
				lines[line] = max(lines[line], count)
			}
		}
	}
	for line, count := range lines {
		f.AddLine(line, count)
	}
}

// goLinesWithoutCode finds the lines that hold only comments and closing brackets, which a profile's blocks span too.
func goLinesWithoutCode(lines source) map[uint32]bool {
	without := map[uint32]bool{}
	for i := range lines {
		without[uint32(i+1)] = true
	}
	text := []byte(strings.Join(lines, "\n"))
	file := token.NewFileSet().AddFile("", -1, len(text))
	var tokens scanner.Scanner
	tokens.Init(file, text, nil, 0)
	for {
		switch at, kind, _ := tokens.Scan(); kind {
		case token.EOF:
			return without
		case token.RBRACE, token.RPAREN, token.RBRACK, token.COMMA, token.SEMICOLON:
		default:
			delete(without, uint32(file.PositionFor(at, false).Line))
		}
	}
}
