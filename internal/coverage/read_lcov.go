package coverage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// objectTest starts the test name of an LCOV section whose BRDA records are
// object-code branches. The image's identity follows, and a block is an address.
const objectTest = "object_code_"

// linesTest is the test name of a section whose file may have branches that nobody
// measured. Without it, the branches of other files would vouch for that one's.
const linesTest = "branches_not_measured"

// noteComment starts a comment that carries one of a report's notes.
const noteComment = "# note: "

// lcovParser reads the tracefiles of lcov 1.x and 2.x.
type lcovParser struct {
	*reader
	began     bool   // a record has been recognised
	image     string // set in a test of object code
	linesOnly bool   // set in a linesTest
	excluded  int

	// The open section:
	path       string
	current    *File
	memo       *lcovMemo
	detailed   bool
	summarised bool
	leaders    map[string]functionGroup
	key        []byte
}

// functionGroup is a function of lcov 2.2, which has one or more aliases.
type functionGroup struct {
	line  uint32
	point int
	named bool
}

func (r *reader) readLCOV() error {
	p := lcovParser{reader: r, leaders: map[string]functionGroup{}}
	if err := r.eachLine(p.record, p.plainRecords); err != nil {
		return err
	}
	if p.current != nil {
		return fmt.Errorf("cut short: the section of %s has no end_of_record; export the report again", p.path)
	}
	if p.excluded > 0 {
		r.set.Note(fmt.Sprintf("%s marks %d outcomes as unreachable, and they are not counted", r.name, p.excluded))
	}
	return nil
}

// plainRecords is a shortcut through nearly all of a large report. It reads
// whole DA records, and BRDA records that come as expected, up to any other
// line, which it leaves to record.
func (p *lcovParser) plainRecords(text []byte) (rest []byte, lines int) {
	for ; p.current != nil && p.image == "" && len(text) > len("DA:"); lines++ {
		var line uint64
		var branch *memoEntry
		var at int
		if string(text[:3]) == "DA:" {
			line, at = leadingDigits(text[3:])
			if at += 4; at == 4 || at >= len(text) || text[at-1] != ',' || line > MaxLine {
				break
			}
		} else {
			var key []byte
			branch, key = p.memo.expected()
			if at = len(key); text[0] != 'B' || at == 0 || !bytes.HasPrefix(text, key) || branch.section == p.memo.section {
				break
			}
		}
		count, size := leadingDigits(text[at:])
		if at += size; size == 0 || at >= len(text) || text[at] != '\n' {
			break
		}
		if text = text[at+1:]; branch == nil {
			p.current.AddLine(uint32(line), count)
			p.detailed = true
		} else {
			p.count(branch, count)
			p.metrics.add(Branches)
			p.memo.next++
		}
	}
	return text, lines
}

func (p *lcovParser) record(line []byte) error {
	kind, fields, hasFields := bytes.Cut(line, []byte(":"))
	switch string(kind) {
	case "TN":
		p.began, p.image, p.linesOnly = true, "", string(fields) == linesTest
		if image, ok := bytes.CutPrefix(fields, []byte(objectTest)); ok {
			p.image = string(image)
		}
		return nil
	case "SF", "KF":
		return p.open(fields)
	case "end_of_record":
		p.close()
		return nil
	}
	switch {
	case line[0] == '#':
		if note, ok := bytes.CutPrefix(line, []byte(noteComment)); ok {
			p.set.Note(string(note))
		}
		return nil
	case !p.began:
		return errors.New("not a coverage report: expected LCOV, llvm-cov JSON, Cobertura XML or a Go profile")
	case p.current == nil:
		return fmt.Errorf("%.40q is outside a section, which SF must open", line)
	case !hasFields:
		return fmt.Errorf("%.40q is not an LCOV record", line)
	}
	switch string(kind) {
	case "DA":
		return p.line(fields)
	case "BRDA":
		return p.branch(line, fields)
	case "FN":
		return p.function(fields)
	case "FNDA":
		return p.functionCount(fields)
	case "FNL":
		return p.functionLeader(fields)
	case "FNA":
		return p.functionAlias(fields)
	case "MCDC":
		return p.condition(fields)
	case "LF":
		p.summarised = string(fields) != "0"
		return nil
	case "LH", "BRF", "BRH", "FNF", "FNH", "MCF", "MCH", "MRF", "MRH", "VER":
		return nil
	default:
		// Passing over it could hide a miss.
		return fmt.Errorf("%.40q is not an LCOV record", line)
	}
}

func (p *lcovParser) open(spelling []byte) error {
	if p.current != nil {
		return fmt.Errorf("cut short: the section of %s has no end_of_record; export the report again", p.path)
	}
	if len(spelling) == 0 {
		return errors.New("SF names no file")
	}
	p.began, p.detailed, p.summarised = true, false, false
	p.path = p.paths.name(string(spelling))
	if p.image == "" && !p.linesOnly {
		p.current = p.file(p.path)
	} else {
		p.current = p.set.File(p.path) // It says nothing of the branches in the source.
	}
	if p.memo = p.memos[p.current]; p.memo == nil {
		p.memo = new(lcovMemo)
		p.memos[p.current] = p.memo
	}
	p.memo.section++
	p.memo.next = 0
	clear(p.leaders)
	return nil
}

func (p *lcovParser) close() {
	if p.current != nil && p.summarised && !p.detailed {
		p.bareFile = p.path
	}
	p.hasLines = p.hasLines || p.detailed
	p.current, p.image, p.linesOnly = nil, "", false // A tracefile that is appended may have no TN.
}

// line reads DA:line,count[,checksum].
func (p *lcovParser) line(fields []byte) error {
	number, rest, err := cutLine(fields)
	if err != nil {
		return err
	}
	text, _ := cutField(rest)
	count, err := parseCount(text)
	p.current.AddLine(number, count)
	p.detailed = true
	return err
}

// branch reads BRDA:line,block,branch,taken, whose branch may hold commas.
func (p *lcovParser) branch(record, fields []byte) error {
	comma := bytes.LastIndexByte(fields, ',')
	if comma < 1 {
		return errors.New("expected BRDA:line,block,branch,taken")
	}
	taken := fields[comma+1:]
	count, err := parseCount(taken)
	if err != nil {
		return err
	}
	if p.image == "" {
		p.metrics.add(Branches)
	}
	p.key = append(append(p.key[:0], p.image...), record[:len(record)-len(taken)]...)
	// One expression can occur twice in a block; a number always means one outcome.
	for repeats := ""; ; {
		entry := p.memo.find(p.key)
		if entry == nil {
			point, counted, err := p.parseBranch(fields[:comma])
			if !counted {
				return err
			}
			point.Name += repeats
			entry = p.memo.add(p.key, p.current.index(point))
		}
		if entry.section != p.memo.section || isDigit(fields[comma-1]) {
			p.count(entry, count)
			return nil
		}
		const mostRepeats = 1000
		if repeats += "'"; len(repeats) > mostRepeats {
			return fmt.Errorf("a branch is listed more than %d times", mostRepeats)
		}
		p.key = append(p.key, '\n')
	}
}

func (p *lcovParser) count(entry *memoEntry, count uint64) {
	entry.section = p.memo.section
	p.current.addAt(int(entry.point), count)
}

func (p *lcovParser) parseBranch(fields []byte) (point Point, counted bool, err error) {
	number, rest, err := cutLine(fields)
	if err != nil {
		return point, false, err
	}
	block, branch := cutField(rest)
	site := strings.TrimLeft(string(block), "efU") // exception, fall-through, unreachable
	address, err := strconv.ParseUint(site, 10, 64)
	switch {
	case len(branch) == 0 || err != nil && site != "-1":
		return point, false, errors.New("expected BRDA:line,block,branch,taken")
	case bytes.IndexByte(block, 'U') >= 0:
		p.excluded++
		return point, false, nil
	case p.image == "":
		return Point{Metric: Branches, Naming: ByLabel, Span: Span{Line: number}, Site: site, Name: string(branch)}, true, nil
	case string(branch) == "0":
		return ObjectBranch(p.image, address, number, Taken), true, nil
	default:
		return ObjectBranch(p.image, address, number, NotTaken), true, nil
	}
}

// The first bytes of the keys under which functions are in the memo. No record starts with one.
const (
	functionKey    byte = iota + 1 // by line and symbol, for its point
	declarationKey                 // by symbol, for the point that FN gave it in this section
	countKey                       // by symbol, for the index of that entry
)

func (p *lcovParser) keyOf(kind byte, symbol []byte) []byte {
	p.key = append(append(p.key[:0], kind), symbol...)
	return p.key
}

func (p *lcovParser) functionAt(line uint32, symbol []byte) int {
	p.key = binary.LittleEndian.AppendUint32(p.keyOf(functionKey, symbol), line)
	entry := p.memo.find(p.key)
	if entry == nil {
		entry = p.memo.add(p.key, p.current.index(Function(string(symbol), line)))
	}
	return int(entry.point)
}

// function reads FN:line[,end],name.
func (p *lcovParser) function(fields []byte) error {
	number, name, err := cutLine(fields)
	if err != nil {
		return err
	}
	if _, size := leadingDigits(name); size > 0 && size < len(name) && name[size] == ',' {
		name = name[size+1:]
	}
	point := p.functionAt(number, name)
	entry := p.memo.find(p.keyOf(declarationKey, name))
	if entry == nil {
		entry = p.memo.add(p.key, point)
	}
	entry.point, entry.section = int32(point), p.memo.section
	return nil
}

// functionCount reads FNDA:count,name.
func (p *lcovParser) functionCount(fields []byte) error {
	text, name := cutField(fields)
	count, err := parseCount(text)
	entry := p.memo.find(p.keyOf(countKey, name))
	if entry == nil {
		declaration, declared := p.memo.byKey[string(declarationKey)+string(name)]
		if !declared {
			return err // It has no line to be counted on.
		}
		entry = p.memo.add(p.key, int(declaration))
	}
	if declaration := &p.memo.entries[entry.point]; declaration.section == p.memo.section {
		p.count(declaration, count)
	}
	return err
}

// functionLeader reads FNL:index,line[,end].
func (p *lcovParser) functionLeader(fields []byte) error {
	index, rest := cutField(fields)
	text, _ := cutField(rest)
	number, err := parseLine(text)
	p.leaders[string(index)] = functionGroup{line: number}
	return err
}

// functionAlias reads FNA:index,count,name.
func (p *lcovParser) functionAlias(fields []byte) error {
	index, rest := cutField(fields)
	text, symbol := cutField(rest)
	count, err := parseCount(text)
	group, ok := p.leaders[string(index)]
	if !ok {
		return fmt.Errorf("FNA names function %.20q, which has no FNL record", index)
	}
	if !group.named {
		group.point, group.named = p.functionAt(group.line, symbol), true
		p.leaders[string(index)] = group
	}
	p.current.addAt(group.point, count)
	return err
}

// condition reads MCDC:line,[U]size,sense,taken,index,expression.
func (p *lcovParser) condition(fields []byte) error {
	number, rest, err := cutLine(fields)
	if err != nil {
		return err
	}
	parts := strings.SplitN(string(rest), ",", 5)
	if len(parts) < 5 {
		return errors.New("expected MCDC:line,size,sense,taken,index,expression")
	}
	size, sense, taken, index, expression := parts[0], parts[1], parts[2], parts[3], parts[4]
	p.metrics.add(MCDC)
	if strings.HasPrefix(size, "U") {
		p.excluded++
		return nil
	}
	count, err := parseCount([]byte(taken))
	name := fmt.Sprintf("%s (%s, sense %s)", index, expression, sense)
	p.current.Add(Point{Metric: MCDC, Naming: ByLabel, Span: Span{Line: number}, Site: size, Name: name}, count)
	return err
}
