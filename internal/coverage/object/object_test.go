package object_test

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// image is a program that a real compiler built.
type image struct {
	*object.Program
	file *elf.File
	dir  string
}

func build(t *testing.T, command, name, source string) image {
	t.Helper()
	dir, words := t.TempDir(), strings.Fields(command)
	testenv.Write(t, dir, "src/"+name, source)
	testenv.Write(t, dir, "high.ld", "SECTIONS { . = 0xffff000000080000; .text : AT(0x80000) { *(.text*) } }")
	testenv.Run(t, dir, words[0], append(words[1:], "-g", "-nostdlib", "-static", "-Wl,-e,start,--build-id=none", "src/"+name, "-o", "a.elf")...)
	program, err := object.Load(filepath.Join(dir, "a.elf"))
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.Open(filepath.Join(dir, "a.elf"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return image{program, file, dir}
}

// start returns the address and the opcode of the entry point.
func (i image) start() (address uint64, opcode uint32) {
	text := i.file.Section(".text")
	data, _ := text.Data()
	address = i.file.Entry &^ 1
	return address, binary.LittleEndian.Uint32(data[address-text.Addr:])
}

// want compares what a record shows, in the form "LINE+ LINE- FUNCTION+ OUTCOME-".
func (i image) want(t *testing.T, record *object.Record, want string) *coverage.Report {
	t.Helper()
	var set coverage.Set
	record.AddTo(&set, coverage.Tree{Root: i.dir})
	report := set.Report()
	if len(report.Files) != 1 || !strings.HasPrefix(report.Files[0].Path, "src/") {
		t.Fatalf("got files %+v", report.Files)
	}
	var got []string
	for _, line := range report.Files[0].LineCounts {
		got = append(got, fmt.Sprintf("%d%c", line.Number, "-+"[line.Count]))
	}
	for _, point := range report.Files[0].Points {
		got = append(got, fmt.Sprintf("%s%c", point.Name, "-+"[point.Count]))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
	return report
}

const branching = `.global start
start: add x0, x0, #1
 cbz x0, 1f
 nop
1: ret
`

func TestOutcomesFollowFromWhereABlockWent(t *testing.T) {
	i := build(t, "aarch64-linux-gnu-gcc", "a.s", branching)
	start, opcode := i.start()
	record, block := i.NewRecord(), i.Block(start, opcode, 100)
	i.want(t, record, "2- 3- 4- 5- taken- not taken-")

	record.Ran(block.Before(start + 4))
	record.Left(block, 0x200) // an exception vector
	i.want(t, record, "2+ 3- 4- 5- taken- not taken-")

	record.Ran(block)
	record.Left(block, start+12)
	record.MayHaveGone(block, object.NotTaken)
	if report := i.want(t, record, "2+ 3+ 4- 5- taken+ not taken-"); len(report.Notes) != 0 {
		t.Errorf("an outcome whose target never ran is in no doubt, yet: %s", report.Notes)
	}
}

func TestOnlyTheProgramsOwnCodeCounts(t *testing.T) {
	i := build(t, "aarch64-linux-gnu-gcc -T high.ld", "a.s", branching)
	start, opcode := i.start()
	record := i.NewRecord()
	record.Ran(i.Block(start, opcode+1, 2))
	record.Ran(i.Block(0x80000, opcode+1, 2))
	record.Ran(i.Block(start+2, opcode, 2))
	i.want(t, record, "2- 3- 4- 5- taken- not taken-")

	beforeMMU := i.Block(0x80000, opcode, 2)
	record.Ran(beforeMMU)
	record.Left(beforeMMU, 0x80008)
	i.want(t, record, "2+ 3+ 4- 5- taken- not taken+")
}

func TestCodeThatMovedIsNamedAndNotCounted(t *testing.T) {
	i := build(t, "aarch64-linux-gnu-gcc", "a.s", branching)
	start, _ := i.start()
	text, _ := i.file.Section(".text").Data()
	all := i.NewRecord()
	for offset := uint64(0); offset < 16; offset += 4 {
		if report := i.want(t, all, "2- 3- 4- 5- taken- not taken-"); len(report.Notes) > 0 {
			t.Errorf("too few blocks for %q", report.Notes)
		}
		record := i.NewRecord()
		record.Ran(record.Block(start+0x5000+offset, binary.LittleEndian.Uint32(text[offset:]), 1))
		all.Merge(record)
	}
	if report := i.want(t, all, "2- 3- 4- 5- taken- not taken-"); !strings.Contains(strings.Join(report.Notes, ""), "ran +0x5000 from") {
		t.Errorf("got notes %q", report.Notes)
	}
}

func TestPredicatedInstructionsShowNothing(t *testing.T) {
	i := build(t, "arm-none-eabi-gcc -mcpu=cortex-m4", "a.s", `.syntax unified; .thumb; .global start
start: cmp r0, #1
 itt eq
 moveq r0, #2
 bxeq lr
 bx lr
`)
	start, opcode := i.start()
	record, block := i.NewRecord(), i.Block(start, opcode, 4)
	record.Ran(block)
	record.Left(block, start+8)
	if report := i.want(t, record, "2+ 3+ 4- 5- 6- taken- not taken+"); !strings.Contains(strings.Join(report.Notes, ""), "src/a.s:4") {
		t.Errorf("got notes %q", report.Notes)
	}
	record.Left(block, 0x1234)
	i.want(t, record, "2+ 3+ 4- 5+ 6- taken+ not taken+")
}

func TestInlinedAndDroppedCode(t *testing.T) {
	const source = `#define PORT (*(volatile int *)0x1000)
static inline void poke(void) {
	PORT = 1;
}
int dropped(int a) {
	poke();
	return a * PORT;
}
void start(void) {
	poke();
	PORT = 2;
	PORT = 3;
}
`
	// The linker moves the lines of dropped code to address 0, where there may be real code.
	for _, flags := range []string{"-gdwarf-5 -Wl,-Ttext=0", "-gdwarf-4 -Wl,-Ttext=0x8000"} {
		i := build(t, "aarch64-linux-gnu-gcc -O1 -ffunction-sections -Wl,--gc-sections "+flags, "a.c", source)
		start, opcode := i.start()
		record := i.NewRecord()
		record.Ran(i.Block(start, opcode, 3))
		i.want(t, record, "3+ 10+ 11- 12- 13- poke+ start+")
	}
}

func TestAUnitThatEndsInsideANumber(t *testing.T) {
	i := build(t, "aarch64-linux-gnu-gcc", "a.c", "void start(void) {}\n")
	data, info := []byte(testenv.Read(t, filepath.Join(i.dir, "a.elf"))), i.file.Section(".debug_info")
	data[info.Offset+info.Size-1] = 0x80
	if _, err := object.Load(testenv.Write(t, i.dir, "b.elf", string(data))); err == nil || !strings.Contains(err.Error(), "damaged debug information") {
		t.Errorf("got %v", err)
	}
}

func TestImagesThatCannotBeMeasured(t *testing.T) {
	i := build(t, "aarch64-linux-gnu-gcc", "a.s", branching)
	testenv.Write(t, i.dir, "b.s", ".section .one, \"ax\"\nnop\n.section .two, \"ax\"\nret\n")
	testenv.Write(t, i.dir, "b.ld", "SECTIONS { OVERLAY 0x1000 : { .one { *(.one) } .two { *(.two) } } }")
	testenv.Run(t, i.dir, "aarch64-linux-gnu-gcc", "-g", "-nostdlib", "-static", "-Wl,--build-id=none", "-T", "b.ld", "b.s", "-o", "b.elf")
	testenv.Run(t, i.dir, "aarch64-linux-gnu-strip", "-g", "a.elf")
	for name, want := range map[string]string{"a.elf": "no debug information", "b.elf": "overlays at 0x1000", "high.ld": "not an ELF"} {
		if _, err := object.Load(filepath.Join(i.dir, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
