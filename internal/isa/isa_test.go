package isa_test

import (
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/isa"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// Each case is a line for a real assembler, and what it must decode to. The
// labels "before" and "after" surround them, and "far" is a long way back.
const (
	aarch64Cases = `
b far => jump far
bl after => call after
b.ne before => jump? before
b.al after => jump after
cbz x1, after => jump? after
cbnz w1, far => jump? far
tbnz x3, #40, before => jump? before
br x3 => indirect-jump
braa x3, x4 => indirect-jump
blr x3 => indirect-call
blraaz x3 => indirect-call
ret => return
retaa => return
eret => return
.word 0x54000041 =>
csel x0, x1, x2, eq => next
svc #0 => next`
	thumbCases = `
b.n before => jump before
b.w far => jump far
bl far => call far
bl after => call after
bne.n before => jump? before
bgt.w far => jump? far
beq.w after => jump? after
cbz r1, after => jump? after
.word 0xd001d001 =>
bx lr => return
bx r3 => indirect-jump
mov pc, r2 => indirect-jump
blx r3 => indirect-call
pop {r4, pc} => return
pop {r8, pc} => return
ldr pc, [sp], #4 => return
ldr pc, [r1, r2, lsl #2] => indirect-jump
tbb [pc, r0] => table
itte eq; moveq r0, r1; addeq.w r0, r9, #4; bxne lr => next next? next? return?
it lo; bllo after; nop => next call? after next
msr primask, r0; dsb; udf #1; svc #1; udf.w #1; pop {r4}; pld [r0] => next next next next next next next`
	riscvCases = `
jal x0, far => jump far
jal far => call far
c.j before => jump before
c.j after => jump after
bltu a0, a1, before => jump? before
bne a0, a1, after => jump? after
c.beqz a0, before => jump? before
c.bnez a0, after => jump? after
call far => next call far
tail after => next jump after
jalr ra, 8(a5) => indirect-call
c.jalr a5 => indirect-call
c.jr a5 => indirect-jump
ret => return
mret => return
.word 0x00b51463 =>
c.ebreak; c.mv a0, a1; ecall => next next next`
)

func TestDecodesWhatAssemblersWrite(t *testing.T) {
	for name, c := range map[string]struct{ compiler, head, cases string }{
		"aarch64": {"aarch64-linux-gnu-gcc -march=armv8.3-a", "", aarch64Cases},
		"thumb":   {"arm-none-eabi-gcc -mcpu=cortex-m4", ".syntax unified; .thumb", thumbCases},
		"riscv64": {"riscv64-unknown-elf-gcc -march=rv64gc", ".option norelax", riscvCases + "\nc.addiw a0, 1 => next"},
		"riscv32": {"riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32", ".option norelax", riscvCases + "\nc.jal before => call before"},
	} {
		t.Run(name, func(t *testing.T) {
			cases := strings.Split(strings.TrimSpace(c.cases), "\n")
			source := c.head + "\nfar: .skip 0x55554\nbefore:\n"
			for i, line := range cases {
				text, _, _ := strings.Cut(line, "=>")
				source += fmt.Sprintf("case%d: %s\n", i, text)
			}
			file := assemble(t, c.compiler, source+fmt.Sprintf("case%d: after: nop\n", len(cases)))
			code, err := isa.Load(file)
			if err != nil {
				t.Fatal(err)
			}
			symbols, _ := file.Symbols()
			at := map[string]uint64{}
			for _, symbol := range symbols {
				at[symbol.Name] = symbol.Value
			}
			labels := map[uint64]string{at["far"]: "far", at["before"]: "before", at["after"]: "after"}
			for i, line := range cases {
				var got []string
				for in := range code.Between(at[fmt.Sprint("case", i)], at[fmt.Sprint("case", i+1)]) {
					got = append(got, describe(in, labels))
				}
				if _, want, _ := strings.Cut(line, "=>"); strings.Join(got, " ") != strings.TrimSpace(want) {
					t.Errorf("%s: got %s", line, got)
				}
			}
		})
	}
}

func TestRefusesOtherInstructionSets(t *testing.T) {
	if _, err := isa.Load(assemble(t, "arm-none-eabi-gcc", ".arm\nbx lr\n")); !errors.Is(err, isa.ErrUnsupported) {
		t.Errorf("A32: got %v", err)
	}
	if _, err := isa.Load(&elf.File{FileHeader: elf.FileHeader{Machine: elf.EM_X86_64, Data: elf.ELFDATA2LSB}}); !errors.Is(err, isa.ErrUnsupported) {
		t.Errorf("x86: got %v", err)
	}
}

func describe(in isa.Instruction, labels map[uint64]string) string {
	text := []string{"next", "jump", "call", "indirect-jump", "indirect-call", "return", "table"}[in.Flow]
	if in.Conditional {
		text += "?"
	}
	if in.IsDirect() {
		text += " " + labels[in.Target]
	}
	return text
}

func assemble(t *testing.T, compiler, source string) *elf.File {
	t.Helper()
	dir, words := t.TempDir(), strings.Fields(compiler)
	testenv.Write(t, dir, "a.s", source)
	testenv.Run(t, dir, words[0], append(words[1:], "-nostdlib", "-static", "-Wl,-e,0", "a.s", "-o", "a.elf")...)
	file, err := elf.Open(filepath.Join(dir, "a.elf"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}
