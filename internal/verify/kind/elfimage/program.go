package elfimage

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/voln-vp/voln-vp/internal/image"
)

// span is a range of addresses. It has a size and not an end, which could be 2^64.
type span struct{ start, size uint64 }

func (s span) holds(inner span) bool {
	offset := inner.start - s.start
	return inner.start >= s.start && offset <= s.size && inner.size <= s.size-offset
}

func (s span) has(address uint64) bool { return s.holds(span{address, 1}) }

func (s span) intersect(other span) (span, bool) {
	if other.start < s.start {
		s, other = other, s
	}
	if other.size == 0 || !s.has(other.start) {
		return span{}, false
	}
	return span{other.start, min(other.size, s.size-(other.start-s.start))}, true
}

func (s span) String() string {
	if s.size <= 1 {
		return fmt.Sprintf("%#x", s.start)
	}
	return fmt.Sprintf("%#x-%#x", s.start, s.start+s.size-1)
}

// program is what the rules need of an ELF file.
type program struct {
	file     *elf.File
	sections []section // those that take memory
	symbols  []symbol  // empty for a stripped file
}

type section struct {
	*elf.Section
	run span // where the program sees it
	// load is where its bytes are stored. It is empty for one that has none, such as .bss.
	load span
}

type symbol struct {
	span
	name      string
	demangled string
	original  string // the name of what the symbol is a compiler's copy of
	defined   bool
	function  bool
	code      bool // it lies in an executable section
	label     bool // it has no size of its own
}

func readProgram(file *os.File) (*program, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if img, err := image.Read(file, info.Size()); err != nil {
		return nil, err
	} else if img.Format != image.ELF {
		return nil, errors.New("not an ELF file; give the linker's output")
	}
	parsed, err := elf.NewFile(file)
	if err != nil {
		return nil, err
	}

	p := &program{file: parsed}
	for _, s := range parsed.Sections {
		threadZeroes := s.Flags&elf.SHF_TLS != 0 && s.Type == elf.SHT_NOBITS // only a template: it takes no room
		if s.Flags&elf.SHF_ALLOC != 0 && s.Size > 0 && !threadZeroes {
			p.sections = append(p.sections, section{s, span{s.Addr, s.Size}, loadSpan(parsed, s)})
		}
	}
	if len(p.sections) == 0 {
		return nil, errors.New("it has no section headers; give the linker's output before it is stripped")
	}

	entries, err := parsed.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("damaged symbol table: %w", err)
	}
	for _, e := range entries {
		kind := elf.ST_TYPE(e.Info)
		// Names that start with $ only mark where code and data alternate.
		if e.Name == "" || e.Name[0] == '$' || kind == elf.STT_FILE || kind == elf.STT_SECTION {
			continue
		}
		s := symbol{
			span: span{e.Value, e.Size}, name: e.Name, demangled: image.Demangle(e.Name), original: originalName(e.Name),
			defined: e.Section != elf.SHN_UNDEF, function: kind == elf.STT_FUNC,
			code: kind != elf.STT_OBJECT && int(e.Section) < len(parsed.Sections) && parsed.Sections[e.Section].Flags&elf.SHF_EXECINSTR != 0,
		}
		if s.function && parsed.Machine == elf.EM_ARM {
			s.start &^= 1 // the Thumb bit
		}
		p.symbols = append(p.symbols, s)
	}
	return p, nil
}

func loadSpan(file *elf.File, s *elf.Section) span {
	if s.Type == elf.SHT_NOBITS {
		return span{}
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && (span{segment.Off, segment.Filesz}).holds(span{s.Offset, s.Size}) {
			return span{segment.Paddr + (s.Offset - segment.Off), s.Size}
		}
	}
	return span{s.Addr, s.Size}
}

// matching returns the symbols that a pattern names, by the linker's name or
// the source's. The copies that a compiler makes of f, such as f.part.0, count as f.
func (p *program) matching(pattern string) (found []symbol) {
	for _, s := range p.symbols {
		if matches(pattern, s.name) || matches(pattern, s.demangled) || matches(pattern, s.original) {
			found = append(found, s)
		}
	}
	return found
}

// originalName drops the suffix of a compiler's copy, or of a shared library's version.
func originalName(name string) string {
	name, _, _ = strings.Cut(name, "@")
	for _, suffix := range []string{".part.", ".isra.", ".constprop.", ".cold", ".lto_priv.", ".llvm."} {
		name, _, _ = strings.Cut(name, suffix)
	}
	// GCC numbers a function's static variables.
	if stem := strings.TrimRight(name, "0123456789"); len(stem) < len(name) && len(stem) > 1 {
		if before, numbered := strings.CutSuffix(stem, "."); numbered {
			name = before
		}
	}
	return image.Demangle(name)
}

func matches(pattern, name string) bool {
	// To path.Match a slash is special, and in a symbol it is not.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched || pattern == name
}
