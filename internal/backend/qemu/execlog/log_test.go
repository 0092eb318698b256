package execlog_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/backend/qemu/execlog"
	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// The program is at 0x1000. Its first branch stays in the page, and its second leaves it.
const source = `start: nop
 nop
 b.eq near
 nop
near: b.ne far
 wfi
 .skip 0x1000 - 24
far: ret
`

var opcodes = map[int]string{
	0x1000: "d503201f  nop", 0x1004: "d503201f  nop", 0x1008: "54000040  b.eq", 0x100c: "d503201f  nop",
	0x1010: "54007f81  b.ne", 0x1014: "d503207f  wfi", 0x2000: "d65f03c0  ret", 0x9000: "d65f03c0  ret",
}

// run is what QEMU logs as it translates a block and enters it. A block is named after its address.
func run(start, count int) string {
	text := fmt.Sprintf("translate_block tb:0xa%x, pc:0x%[1]x, tb_code:0xb%[1]x\n----------------\nIN: \n", start)
	for i := range count {
		text += fmt.Sprintf("0x%08x:  %s\n", start+4*i, opcodes[start+4*i])
	}
	return text + "\n" + again(start)
}

func again(start int) string { return fmt.Sprintf("exec_tb tb:0xa%x pc=0x%[1]x\n", start) }

func step(start int) string {
	return fmt.Sprintf("Trace 0: 0xb%x [0000000000000000/%016[1]x/00000061/ff000201] start\n", start)
}

func exit(start, flags int) string {
	return fmt.Sprintf("exec_tb_exit tb:0xa%x flags=0x%x\n", start, flags)
}

func take(name string, address int) string {
	text := fmt.Sprintf("Taking exception 4 [%s] on CPU 0\n", name)
	if address != 0 {
		text += fmt.Sprintf("...with ESR 0x25/0x96000010\n...with ELR 0x%x\n", address)
	}
	return text
}

const lookedUp = "exec_tb_exit tb:(nil) flags=0x0\n"

func load(tb testing.TB) *object.Program {
	tb.Helper()
	dir := tb.TempDir()
	testenv.Write(tb, dir, "a.s", source)
	testenv.Run(tb, dir, "aarch64-linux-gnu-gcc", "-g", "-nostdlib", "-static", "-Wl,-e,0,-Ttext=0x1000,--build-id=none", "a.s", "-o", "a.elf")
	program, err := object.Load(filepath.Join(dir, "a.elf"))
	if err != nil {
		tb.Fatal(err)
	}
	return program
}

func read(program *object.Program, text []byte) (*object.Record, error) {
	log := execlog.New(program)
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		log.Line(line)
	}
	return log.End()
}

// hits lists what was covered, and ends with a question mark if anything is in doubt.
func hits(record *object.Record) string {
	var set coverage.Set
	record.AddTo(&set, coverage.Tree{})
	report := set.Report()
	var words []string
	for _, line := range report.Files[0].LineCounts {
		if line.Count > 0 {
			words = append(words, fmt.Sprint(line.Number))
		}
	}
	for _, point := range report.Files[0].Points {
		if point.Count > 0 {
			words = append(words, fmt.Sprintf("%d:%s", point.Line, point.Name))
		}
	}
	if len(report.Notes) > 0 {
		words = append(words, "?")
	}
	return strings.Join(words, " ")
}

func TestOnlyWhatRanCounts(t *testing.T) {
	program, elsewhere := load(t), run(0x9000, 1)+lookedUp
	for _, c := range []struct{ name, log, want string }{
		{"translated, but stopped before it began", run(0x1000, 3) + exit(0x1000, 3), ""},
		{"a direct exit", run(0x1000, 3) + exit(0x1000, 1) + run(0x1010, 1) + exit(0x1010, 3), "1 2 3 3:taken"},
		{"a target reached another way", run(0x1000, 3) + exit(0x1000, 0) + run(0x100c, 2) + exit(0x100c, 0) + run(0x1014, 1), "1 2 3 4 5 6 3:not taken 5:not taken"},
		{"a fault in the middle", run(0x1000, 3) + take("Data Abort", 0x1004) + elsewhere, "1 2"},
		{"a fault in a block that may end unseen later", run(0x100c, 2) + take("Data Abort", 0x100c) + elsewhere, "4 ?"},
		{"a fault on RISC-V", run(0x1000, 3) + "riscv_cpu_do_interrupt: hart:0, async:0, cause:05, epc:0x0000000000001004, tval:0x0\n", "1 2"},
		{"a fault with no address", run(0x1000, 3) + take("Data Abort", 0) + elsewhere, "1 ?"},
		{"the log ends in a block", run(0x1000, 3), "1 ?"},
		{"asleep in the middle", strings.Replace(run(0x1000, 3), "0x00001004:  d503201f  nop", "0x00001004:  d503207f  wfi", 1), "1 2"},
		{"rewound for I/O", run(0x1000, 3) + run(0x1004, 1) + exit(0x1004, 3), "1"},
		{"an interrupt says where a branch went", run(0x1000, 3) + exit(0x1000, 1) + take("IRQ", 0x1010) + elsewhere, "1 2 3 3:taken"},
		{"a handler is not where a branch went", run(0x1000, 3) + exit(0x1000, 0) + take("IRQ", 0) + run(0x1010, 1) + exit(0x1010, 3), "1 2 3"},
		{"nor is the start after a reset", run(0x1000, 3) + exit(0x1000, 0) + "CPU Reset (CPU 0)\n" + run(0x1010, 1) + exit(0x1010, 3), "1 2 3"},
		{"a new block leaves its page", elsewhere + run(0x1010, 1) + lookedUp + run(0x2000, 1) + lookedUp, "5 8 5:taken"},
		{"an old one may have", elsewhere + run(0x1010, 1) + exit(0x1010, 0) + run(0x1014, 1) + again(0x1010) + lookedUp + run(0x2000, 1) + lookedUp, "5 6 8 5:not taken ?"},
		{"steps", run(0x2000, 1) + step(0x2000) + lookedUp + run(0x1010, 1) + step(0x1010) + step(0x2000) + step(0x1010) + lookedUp + run(0x1014, 1) + step(0x1014), "5 6 8 5:taken 5:not taken"},
		{"the last step leads nowhere", run(0x1008, 1) + step(0x1008) + lookedUp + run(0x1010, 1) + exit(0x1010, 3), "3"},
	} {
		record, err := read(program, []byte(c.log))
		if got := hits(record); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestLogsThatCannotBeFollowed(t *testing.T) {
	program := load(t)
	for log, want := range map[string]string{again(0x1000): "never listed", run(0x1000, 0): "Capstone"} {
		if _, err := read(program, []byte(log)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzLog(f *testing.F) {
	program := load(f)
	f.Add([]byte(run(0x1000, 3) + step(0x1000) + exit(0x1000, 1) + take("IRQ", 0x1010) + run(0x1010, 1) + lookedUp))
	f.Fuzz(func(t *testing.T, text []byte) {
		if record, _ := read(program, text); !bytes.Contains(text, []byte("exec_tb")) && hits(record) != "" {
			t.Errorf("nothing ran, yet %s is covered", hits(record))
		}
	})
}
