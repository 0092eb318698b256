package elfimage

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// checkBinary compares a packaged file with what the ELF stores. Each stored
// byte must be there, and between them only erased or zero bytes.
func (g *Gate) checkBinary(s *gate.Session, p *program, name string) error {
	file, err := open(s, name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	stored := slices.DeleteFunc(slices.Clone(p.sections), func(sec section) bool { return sec.load.size == 0 })
	slices.SortFunc(stored, func(a, b section) int { return cmp.Compare(a.load.start, b.load.start) })

	packaged, err := image.Read(file, info.Size())
	switch {
	case err != nil:
	case len(stored) == 0:
		err = errors.New("the ELF stores no bytes")
	case packaged.Format == image.ELF:
		err = errors.New("it is an ELF file; give a raw binary or Intel HEX")
	case packaged.Format == image.Hex:
		err = g.compare(stored, packaged.Segments, file)
	default:
		// As objcopy writes it: from the lowest stored address.
		whole := image.Segment{Address: stored[0].load.start, Size: uint64(info.Size()), FileSize: info.Size()}
		err = g.compare(stored, []image.Segment{whole}, file)
	}
	if err != nil {
		return fmt.Errorf("%s does not match the ELF: %w", name, err)
	}
	return nil
}

// compare walks both in address order.
func (g *Gate) compare(stored []section, segments []image.Segment, file io.ReaderAt) error {
	first, last := stored[0].load, stored[len(stored)-1].load
	extent := span{first.start, last.start + last.size - first.start}
	want, next := bufio.NewReader(stored[0].Open()), first.start // next is the first address not yet matched

	for _, segment := range segments {
		got := bufio.NewReader(segment.Open(file))
		for address := segment.Address; address-segment.Address < segment.Size; address++ {
			b, err := got.ReadByte()
			switch {
			case err != nil:
				return err
			case len(stored) > 0 && address > next:
				return fmt.Errorf("it lacks the bytes of %s from %#x", stored[0].Name, next)
			case len(stored) > 0 && address == next:
				expected, err := want.ReadByte()
				if err != nil {
					return fmt.Errorf("reading %s: %w", stored[0].Name, err)
				} else if b != expected {
					return fmt.Errorf("at %#x, in %s, it has %#02x and the ELF has %#02x", address, stored[0].Name, b, expected)
				}
				if next++; !stored[0].load.has(next) {
					if stored = stored[1:]; len(stored) > 0 {
						want.Reset(stored[0].Open())
						next = stored[0].load.start
					}
				}
			case b != 0x00 && b != 0xff:
				return fmt.Errorf("at %#x it has %#02x, where the ELF has nothing", address, b)
			case !extent.has(address) && !g.Padded:
				return fmt.Errorf("it has bytes at %#x, outside the image; set padded = true if that is meant", address)
			}
		}
	}
	if len(stored) > 0 {
		return fmt.Errorf("it lacks the bytes of %s from %#x", stored[0].Name, next)
	}
	return nil
}
