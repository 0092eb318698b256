package image

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Symbol is a named function or object, at its virtual address.
type Symbol struct {
	Name          string
	Address, Size uint64
}

// Location is a place inside a function.
type Location struct {
	Function string
	Offset   uint64
}

// String writes the location as debuggers do: main+0x1c.
func (l Location) String() string {
	if l.Offset == 0 {
		return l.Function
	}
	return fmt.Sprintf("%s+%#x", l.Function, l.Offset)
}

// Symbols is an image's symbol table. A nil one is valid and empty.
type Symbols struct {
	all  []Symbol
	code []Symbol // In address order, and none of size zero.
}

// ErrNoSymbol is wrapped by Lookup's error when nothing has the name.
var ErrNoSymbol = errors.New("no such symbol")

// ReadSymbols reads the symbol table of file. That of a stripped ELF, or of
// any other format, is empty.
func ReadSymbols(file io.ReaderAt) (*Symbols, error) {
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := file.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("reading the header: %w", err)
	}
	if string(magic) != elf.ELFMAG {
		return &Symbols{}, nil
	}
	parsed, err := openELF(file)
	if err != nil {
		return nil, err
	}
	entries, err := parsed.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("damaged ELF symbol table: %w", err)
	}
	table := &Symbols{}
	var labels []Symbol
	for _, entry := range entries {
		kind := elf.ST_TYPE(entry.Info)
		// Names that start with $ only mark where code and data alternate.
		if entry.Name == "" || entry.Name[0] == '$' || entry.Section == elf.SHN_UNDEF || kind > elf.STT_FUNC {
			continue
		}
		symbol := Symbol{Name: entry.Name, Address: entry.Value, Size: entry.Size}
		if kind == elf.STT_FUNC && parsed.Machine == elf.EM_ARM {
			symbol.Address &^= 1 // The Thumb bit.
		}
		table.all = append(table.all, symbol)
		switch room := codeAfter(parsed, entry.Section, symbol.Address); {
		case kind == elf.STT_OBJECT || room == 0:
		case symbol.Size > 0:
			table.code = append(table.code, symbol)
		default:
			labels = append(labels, Symbol{Name: symbol.Name, Address: symbol.Address, Size: room})
		}
	}
	table.index(labels)
	return table, nil
}

// codeAfter returns how many bytes of an executable section lie at and after address.
func codeAfter(file *elf.File, index elf.SectionIndex, address uint64) uint64 {
	if int(index) >= len(file.Sections) {
		return 0
	}
	section := file.Sections[index]
	if section.Flags&elf.SHF_EXECINSTR == 0 || address-section.Addr >= section.Size {
		return 0
	}
	return section.Size - (address - section.Addr)
}

// index sorts the functions and adds the assembly labels that lie outside them.
func (s *Symbols) index(labels []Symbol) {
	byAddress := func(a, b Symbol) int { return cmp.Compare(a.Address, b.Address) }
	slices.SortStableFunc(s.code, byAddress)
	labels = slices.DeleteFunc(labels, func(label Symbol) bool {
		_, inside := s.containing(label.Address)
		return inside
	})
	s.code = append(s.code, labels...)
	slices.SortStableFunc(s.code, byAddress)
}

func (s *Symbols) containing(address uint64) (Symbol, bool) {
	after := sort.Search(len(s.code), func(i int) bool { return s.code[i].Address > address })
	if after == 0 {
		return Symbol{}, false
	}
	symbol := s.code[after-1]
	return symbol, address-symbol.Address < symbol.Size
}

// Empty reports whether the image names nothing.
func (s *Symbols) Empty() bool { return s == nil || len(s.all) == 0 }

// Locate returns the function that holds a virtual address, demangled.
func (s *Symbols) Locate(address uint64) (Location, bool) {
	if s == nil {
		return Location{}, false
	}
	symbol, found := s.containing(address)
	if !found {
		return Location{}, false
	}
	return Location{Function: Demangle(symbol.Name), Offset: address - symbol.Address}, true
}

// Lookup finds a symbol by its linker name or its demangled one. A name that
// stands for several addresses, as static variables' can, is an error.
func (s *Symbols) Lookup(name string) (Symbol, error) {
	if s.Empty() {
		return Symbol{}, fmt.Errorf("%w %q: the image has no symbol table; give an ELF that is not stripped", ErrNoSymbol, name)
	}
	// A mangled name holds its last identifier as it is, so few need demangling.
	identifier := name[strings.LastIndexByte(name, ':')+1:]
	var match *Symbol
	for i, symbol := range s.all {
		if symbol.Name != name && (!strings.Contains(symbol.Name, identifier) || Demangle(symbol.Name) != name) {
			continue
		}
		if match != nil && match.Address != symbol.Address {
			return Symbol{}, fmt.Errorf("symbol %q is at both %#x and %#x; give the address", name, match.Address, symbol.Address)
		}
		match = &s.all[i]
	}
	if match == nil {
		return Symbol{}, fmt.Errorf("%w %q in the image", ErrNoSymbol, name)
	}
	return *match, nil
}

// Demangle returns a C++ or Rust name as its source spells it, without
// parameters or hash. Any other name comes back unchanged.
func Demangle(name string) string {
	return demangle.Filter(name, demangle.NoParams)
}
