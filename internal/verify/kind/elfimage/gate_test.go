package elfimage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

type target struct{ prefix, flags string }

var (
	thumb   = target{"arm-none-eabi-", "-mcpu=cortex-m4 -mthumb"}
	targets = map[string]target{
		"Thumb":     thumb,
		"Thumb v6M": {"arm-none-eabi-", "-mcpu=cortex-m0 -mthumb"},
		"AArch64":   {"aarch64-linux-gnu-", "-fno-pie -no-pie"},
		"RV64":      {"riscv64-unknown-elf-", "-march=rv64imac -mabi=lp64"},
		"RV32":      {"riscv64-unknown-elf-", "-march=rv32i -mabi=ilp32"},
	}
)

const regions = `
regions.flash = { address = 0x0800_0000, size = "64KiB" }
regions.ram = { address = 0x2000_0000, size = "16KiB", ram = true }`

// check builds testdata/image.c, runs then in the directory of a.elf, and applies the rules.
func (tg target) check(t *testing.T, flags, then, rules string) *result.Gate {
	t.Helper()
	testenv.Tool(t, tg.prefix+"gcc")
	script := fmt.Sprintf(`set -e
objcopy=%[1]sobjcopy
%[1]sgcc %s -O2 -nostdlib -static -Wl,--build-id=none %s -T image.ld image.c -o "$VOLN_VP_OUT/a.elf"
cd "$VOLN_VP_OUT"
%s`, tg.prefix, tg.flags, flags, then)
	return verifytest.Gate(t, "kind = 'image'\ncommand = ['sh', 'build.sh']\nelf = '${VOLN_VP_OUT}/a.elf'\n"+rules, verifytest.Files{
		"build.sh": script, "image.c": testenv.Read(t, "testdata/image.c"), "image.ld": testenv.Read(t, "testdata/image.ld"),
		"twin.c":    "static volatile int counter; int peek(void) { return counter; }\n",
		"runs_on.S": `.section .ramfunc, "ax"` + "\n.syntax unified\n.globl entry\nentry: cbz r0, 1f\n bx lr\n1: nop\n.type next, %function\nnext: b.w _start\n.size next, . - next\n",
	})
}

func TestFlashBusyCodeStaysInRAM(t *testing.T) {
	const rules = "flash_busy = ['erase']" + regions
	// With RAM this near to flash, the linker needs no veneer.
	near := strings.Replace(rules, "0x2000_0000", "0x0801_0000", 1)
	for name, tg := range targets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verifytest.Want(t, tg.check(t, "", "", rules), "")
			verifytest.Want(t, tg.check(t, "-DLEAF_PLACE=", "", rules), "erase -> wait -> leaf lies in flash")
			verifytest.Want(t, tg.check(t, "-DLEAF_PLACE= -Wl,--defsym=ram_start=0x08010000", "", near), "erase -> wait -> leaf lies in flash")
			verifytest.Want(t, tg.check(t, "-DINDIRECT", "", rules), "erase makes an indirect call or jump at erase+0x")
		})
	}
}

func TestAnExplainedIndirectCallIsStillReported(t *testing.T) {
	g := thumb.check(t, "-DINDIRECT", "", "flash_busy = ['erase']\nindirect.erase = 'the hook is in RAM'"+regions)
	verifytest.Want(t, g, "")
	if !slices.ContainsFunc(g.Notes, func(n result.Note) bool { return n.Topic == "indirect call" && n.Text == "the hook is in RAM" }) {
		t.Errorf("the notes are %+v", g.Notes)
	}
}

func TestBudgetsCountWhatRunsAndWhatIsStored(t *testing.T) {
	// binutils' size is the reference: flash holds text and data, and RAM data, bss and .ramfunc.
	const measure = `set -- $(arm-none-eabi-size a.elf | tail -n 1) $(arm-none-eabi-size -A a.elf | grep ramfunc)
echo "$(($1 + $2)) $(($2 + $3 + $8))"; exit 1`
	g := thumb.check(t, "", "", regions)
	verifytest.Want(t, g, "")
	flash, ram := g.Budgets[0].Used, g.Budgets[1].Used
	verifytest.Want(t, thumb.check(t, "", measure, regions), fmt.Sprintf("\n%d %d", flash, ram))

	budget := func(limit uint64) string {
		return strings.Replace(regions, `"64KiB"`, fmt.Sprintf(`"64KiB", budget = %d`, limit), 1)
	}
	verifytest.Want(t, thumb.check(t, "", "", budget(flash)), "")
	verifytest.Want(t, thumb.check(t, "", "", budget(flash-1)), "1 over the budget")
}

func TestRules(t *testing.T) {
	const (
		bin    = "$objcopy -O binary a.elf a.bin\n"
		binary = "binaries = ['${VOLN_VP_OUT}/a.bin']"
		poke   = "printf Z | dd of=a.bin bs=1 conv=notrunc status=none seek="
	)
	for _, tt := range []struct{ name, flags, then, rules, cause string }{
		{name: "good", rules: `sections = { ".text" = "flash", ".ram*" = "ram" }
symbols = { erase = "ram", _start = "flash" }
require = ["erase"]
forbid = ["malloc", "__aeabi_*"]
unique = ["counter"]` + regions},
		{name: "outside", flags: "-Wl,--defsym=ram_start=0x20004000", rules: regions, cause: "section .ramfunc at 0x20004000"},
		{name: "stored outside", rules: strings.Replace(regions, `"64KiB"`, "16", 1), cause: ".ramfunc is stored at"},
		{name: "section misplaced", rules: `sections = { ".data" = "flash" }` + regions, cause: ".data lies in ram"},
		{name: "section absent", rules: `sections = { ".dma" = "ram" }` + regions, cause: "no section of that name"},
		{name: "symbol misplaced", rules: `symbols = { _start = "ram" }` + regions, cause: "_start lies in flash"},
		{name: "required", rules: "require = ['watchdog_kick']", cause: "require:watchdog_kick: the image defines no such symbol"},
		{name: "forbidden", rules: "forbid = ['le*']", cause: "the image has leaf"},
		{name: "forbidden copy", then: "$objcopy --redefine-sym leaf=malloc.part.0 a.elf", rules: "forbid = ['malloc']", cause: "malloc.part.0"},
		{name: "demangled", then: "$objcopy --redefine-sym leaf=_ZN4core9panicking5panic17h0123456789abcdefE a.elf", rules: "forbid = ['core::panicking::*']", cause: "core::panicking::panic"},
		{name: "stripped", flags: "-s", rules: "forbid = ['malloc']", cause: "no symbol table"},
		{name: "defined twice", flags: "twin.c", rules: "unique = ['counter']", cause: "more than once"},
		{name: "busy in flash", rules: "flash_busy = ['_start']" + regions, cause: "_start lies in flash"},
		{name: "busy absent", rules: "flash_busy = ['program']" + regions, cause: "no such function"},
		{name: "assembly runs on", flags: "-Wa,-mthumb runs_on.S", rules: "flash_busy = ['entry']" + regions, cause: "entry -> next -> _start"},
		{name: "stale explanation", rules: "flash_busy = ['erase']\nindirect.erase = 'x'" + regions, cause: "makes no indirect call"},
		{name: "not an ELF", then: bin + "mv a.bin a.elf", rules: regions, cause: "not an ELF"},

		{name: "raw", then: bin, rules: binary},
		{name: "erased gaps", then: "$objcopy -O binary --gap-fill 0xff a.elf a.bin", rules: binary},
		{name: "HEX", then: "$objcopy -O ihex a.elf a.bin", rules: binary},
		{name: "padding allowed", then: bin + "truncate -s 1K a.bin", rules: binary + "\npadded = true"},
		{name: "padding", then: bin + "truncate -s +1 a.bin", rules: binary, cause: "outside the image"},
		{name: "changed byte", then: bin + poke + "1", rules: binary, cause: "at 0x8000001, in .text, it has 0x5a"},
		{name: "byte in a gap", then: "$objcopy --change-section-lma .data+64 a.elf\n" + bin + poke + "$(($(wc -c < a.bin) - 8))", rules: binary, cause: "where the ELF has nothing"},
		{name: "short", then: bin + "truncate -s -1 a.bin", rules: binary, cause: "lacks the bytes of .data"},
		{name: "HEX lacks a section", then: "$objcopy -O ihex -R .ramfunc a.elf a.bin", rules: binary, cause: "lacks the bytes of .ramfunc"},
		{name: "HEX moved", then: "$objcopy -O ihex --change-addresses 0x4000 a.elf a.bin", rules: binary, cause: "lacks the bytes of .text"},
		{name: "binary absent", rules: binary, cause: "a.bin is missing"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			verifytest.Want(t, thumb.check(t, tt.flags, tt.then, tt.rules), tt.cause)
		})
	}
}

func TestDebiansOpenSBI(t *testing.T) {
	keys := fmt.Sprintf("kind = 'image'\nincremental = true\ndir = %q\nelf = 'fw_jump.elf'\nregions.ram = { address = 0, size = '2MiB' }\n", testenv.Cached(t, testenv.OpenSBI))
	verifytest.Want(t, verifytest.Gate(t, keys+"binaries = ['fw_jump.bin']", nil), "")
	verifytest.Want(t, verifytest.Gate(t, keys+"binaries = ['fw_dynamic.bin']", nil), "does not match the ELF")
}

func TestAnImageFromAnEarlierBuildIsRefused(t *testing.T) {
	verifytest.Want(t, verifytest.Gate(t, "kind = 'image'\nelf = 'a.elf'\nrequire = ['main']", verifytest.Files{"a.elf": "old"}), "older than this run")
}

func TestBadKeys(t *testing.T) {
	for rules, cause := range map[string]string{
		"":                            "has no rule",
		"forbid = ['[a']":             "not a name or a pattern",
		"flash_busy = ['a']":          "ram = true",
		"regions.a = { size = 4 }":    "address must be a number",
		"regions.a = { address = 4 }": "size must be",
		"regions.a = { address = 0, size = 4, budget = 5 }":         "more than the region's size",
		"regions.a = { address = 0x0800_ffff, size = 4 }" + regions: "overlaps",
		"symbols.main = 'flsh'" + regions:                           `verification.toml:5: `,
		"sections.'.text' = 'flsh'" + regions:                       `did you mean "flash"`,
	} {
		verifytest.WantInvalid(t, "kind = 'image'\nelf = 'a.elf'\n"+rules, cause)
	}
}
