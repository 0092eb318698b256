package elfimage

import (
	"debug/elf"
	"strings"

	"github.com/voln-vp/voln-vp/internal/isa"
)

// veneerTargets returns where f may lead, if f is the stub that a linker makes
// for a call out of range. A direct call from RAM to flash is nearly always
// one, and the stub itself lies in RAM. GNU ld calls it __NAME_veneer, and LLD
// __KINDThunk_NAME.
func (c *callGraph) veneerTargets(f symbol) (targets []uint64) {
	name, ok := strings.CutPrefix(f.name, "__")
	if !ok {
		return nil
	}
	if _, lld, isThunk := strings.Cut(name, "Thunk_"); isThunk {
		name = lld
	} else if name, ok = strings.CutSuffix(name, "_veneer"); !ok {
		return nil
	}
	// On AArch64 the veneer of a static function has no name in it.
	if from, to := c.code.Range(f.start, f.start+f.size); c.program.file.Machine == elf.EM_AARCH64 {
		if target, ok := pageJump(c.code[from:to]); ok {
			return []uint64{target}
		}
	}
	for _, s := range c.program.symbols {
		if s.name == name && s.defined {
			targets = append(targets, s.start)
		}
	}
	return targets
}

// pageJump reads "adrp x16, PAGE; add x16, x16, #OFFSET; br x16".
func pageJump(code isa.Code) (target uint64, ok bool) {
	const (
		adrpMask, adrpX16 = 0x9f00001f, 0x90000010
		addMask, addX16   = 0xffc003ff, 0x91000210
		brX16             = 0xd61f0200
	)
	if len(code) < 3 || code[0].Bits&adrpMask != adrpX16 || code[1].Bits&addMask != addX16 || code[2].Bits != brX16 {
		return 0, false
	}
	high, low := code[0].Bits>>5&0x7ffff, code[0].Bits>>29&3
	pages := int64(int32((high<<2|low)<<11) >> 11) // 21 bits, signed
	return code[0].Address&^0xfff + uint64(pages<<12) + uint64(code[1].Bits>>10&0xfff), true
}
