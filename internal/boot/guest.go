package boot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/image"
)

// linuxAlignment is the boundary from which a Linux image counts its text offset.
const linuxAlignment = 2 << 20

// guest is the user's image, placed on a board.
type guest struct {
	format      image.Format
	arch        image.Arch
	segments    []Segment
	entry       uint64
	vectorTable *uint64
}

// Fits returns a [Refusal] if the image at path cannot start on the machine.
// It is for emulators that load images themselves.
func Fits(m *hardware.Machine, path string) error {
	if _, err := load(m, path); err != nil {
		return Refusal{fmt.Errorf("%s: %w", path, err)}
	}
	return nil
}

func load(m *hardware.Machine, path string) (*guest, error) {
	img, err := readImage(path, m.CPU.Arch() == image.AArch64)
	if err != nil {
		return nil, err
	}
	g := &guest{format: img.Format, arch: cmp.Or(m.CPU.Arch(), img.Arch)}
	if wanted := m.CPU.Arch(); wanted != "" && img.Arch != wanted && (img.Arch != "" || img.Format == image.ELF) {
		return nil, fmt.Errorf("the image is for %s, but board %s is %s", cmp.Or(img.Arch, "another architecture"), m.Source.Board, wanted)
	}
	if len(img.Segments) == 0 {
		return nil, fmt.Errorf("board %s cannot load a bzImage; boot it on board virt", m.Source.Board)
	}
	base, err := baseOf(m, img)
	if err != nil {
		return nil, err
	}
	for _, s := range img.Segments {
		// Start-up code copies such a segment out of flash, which holds only its initialised part.
		if g.arch == image.ARM && s.Address != s.Virtual {
			s.Size = uint64(s.FileSize)
		}
		if s.Size == 0 {
			continue
		}
		segment := Segment{Name: "the image's segment", Address: base + s.Address, Size: s.Size, Data: s.Data}
		if s.Data == nil {
			segment.File, segment.Offset, segment.FileSize = path, s.Offset, s.FileSize
		}
		if err := refuseOutsideMemory(m, segment); err != nil {
			return nil, fmt.Errorf("%w; link it for this board", err)
		}
		g.segments = append(g.segments, segment)
	}
	if len(g.segments) == 0 {
		return nil, errors.New("the image has nothing to load")
	}
	g.entry = base + img.Entry
	if !img.HasEntry {
		g.entry = g.segments[0].Address
	}
	return g, g.findStart(m)
}

func readImage(path string, unpack bool) (*image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return identify(io.NewSectionReader(file, 0, info.Size()), unpack)
}

// baseOf returns what to add to the image's addresses.
func baseOf(m *hardware.Machine, img *image.Image) (uint64, error) {
	if !img.Relative {
		return 0, nil
	}
	address, known := m.LoadAddress()
	if !known {
		return 0, fmt.Errorf("a %s image does not say where it goes; give an ELF, or set load_address under [machine.boot] in %s",
			img.Format, m.Source.File)
	}
	if img.Format == image.Linux {
		offset := img.Segments[0].Address
		return alignUp(address-min(address, offset), linuxAlignment), nil
	}
	return address, nil
}

// findStart checks that the first instruction that the CPU fetches is the image's.
func (g *guest) findStart(m *hardware.Machine) error {
	if g.arch != image.ARM {
		if !g.holds(g.entry) {
			return fmt.Errorf("the entry point %#x is outside the image, which lies at %s; check ENTRY in its linker script", g.entry, extent(g.segments))
		}
		return nil
	}
	table, known := m.LoadAddress()
	if !known {
		// The platform file has the CPU, which may or may not be a Cortex-M.
		g.vectorTable = &g.segments[0].Address
		return nil
	}
	for _, view := range m.Views(table) {
		if g.holds(view) {
			g.vectorTable = &view
			return nil
		}
	}
	return fmt.Errorf("the image lies at %s, but board %s reads its vector table at %#x; link it there, or change load_address",
		extent(g.segments), m.Source.Board, table)
}

func (g *guest) holds(address uint64) bool {
	return slices.ContainsFunc(g.segments, func(s Segment) bool { return s.span().Holds(address, 1) })
}

// refuseOutsideMemory leaves the check to the emulator where a platform file has the memory.
func refuseOutsideMemory(m *hardware.Machine, s Segment) error {
	if len(m.Memory) == 0 || m.InMemory(s.Address, s.Size) {
		return nil
	}
	banks := make([]string, len(m.Memory))
	for i, bank := range m.Memory {
		banks[i] = bank.Name + " at " + bank.Extent()
	}
	return fmt.Errorf("%s at %s lies outside the RAM and flash of board %s (%s)", s.Name, s.span().Extent(), m.Source.Board, strings.Join(banks, ", "))
}

func alignUp(address, alignment uint64) uint64 {
	return (address + alignment - 1) &^ (alignment - 1)
}
