// Package devicetree builds device trees, as source and as blobs, and patches
// blobs as boot firmware does.
package devicetree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/u-root/u-root/pkg/dt"
)

// MaxSize is the largest blob that Linux accepts on arm64.
const MaxSize = 2 << 20

// Span is a range of physical memory.
type Span struct{ Address, Size uint64 }

// Tree is a flattened device tree.
type Tree struct{ fdt *dt.FDT }

// Read parses a blob. Its errors do not name the file.
func Read(r io.Reader) (*Tree, error) {
	blob, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if err := checkHeader(blob); err != nil {
		return nil, err
	}
	fdt, err := dt.ReadFDT(bytes.NewReader(blob))
	if err != nil {
		return nil, fmt.Errorf("broken device tree: %w; compile it again with dtc", err)
	}
	tree := &Tree{fdt}
	if fdt.RootNode == nil || !validCells(fdt.RootNode) {
		return nil, errors.New("broken device tree: it needs a root whose #address-cells and #size-cells are 1 or 2")
	}
	return tree, nil
}

func checkHeader(blob []byte) error {
	var header dt.Header
	_, err := binary.Decode(blob, binary.BigEndian, &header)
	switch size := uint64(len(blob)); {
	case bytes.Contains(blob, []byte("/dts-v1/")) && header.Magic != dt.Magic:
		return errors.New("this is device tree source; compile it with `dtc -O dtb`")
	case err != nil || header.Magic != dt.Magic:
		return errors.New("not a device tree blob: it does not start with 0xd00dfeed and a whole header")
	case header.TotalSize > MaxSize:
		return fmt.Errorf("the device tree is over the limit of %d MiB", MaxSize>>20)
	case uint64(header.TotalSize) > size:
		return fmt.Errorf("truncated device tree: it needs %d bytes but has %d", header.TotalSize, size)
	case uint64(header.OffDtStruct)+uint64(header.SizeDtStruct) > size, uint64(header.OffDtStrings)+uint64(header.SizeDtStrings) > size:
		return errors.New("broken device tree: its header points past its end; compile it again with dtc")
	}
	return checkStructure(blob[header.OffDtStruct:])
}

// checkStructure bounds what the parser would take on trust: the lengths of
// properties, which it allocates, and the nesting, on which it recurses.
func checkStructure(block []byte) error {
	const (
		beginNode, endNode, property, end = 1, 2, 3, 9
		maxDepth                          = 64
	)
	for depth := 0; len(block) >= 4 && depth >= 0 && depth <= maxDepth; {
		token, skip := binary.BigEndian.Uint32(block), uint64(4)
		switch {
		case token == beginNode:
			depth++
			skip += uint64(bytes.IndexByte(block[4:], 0) + 1)
		case token == endNode:
			depth--
		case token == property && len(block) >= 12:
			skip += 8 + uint64(binary.BigEndian.Uint32(block[4:]))
		case token == end && depth == 0:
			return nil
		}
		block = block[min((skip+3)&^3, uint64(len(block))):]
	}
	return errors.New("broken device tree: its nodes do not nest and end properly; compile it again with dtc")
}

// Marshal returns the blob.
func (t *Tree) Marshal() ([]byte, error) {
	var blob bytes.Buffer
	if _, err := t.fdt.Write(&blob); err != nil {
		return nil, fmt.Errorf("writing the device tree: %w", err)
	}
	return blob.Bytes(), nil
}

// SetMemory replaces the memory nodes with one that offers the given RAM.
func (t *Tree) SetMemory(ram []Span) error {
	root := t.fdt.RootNode
	root.Children = slices.DeleteFunc(root.Children, func(node *dt.Node) bool {
		return node.Name == "memory" || strings.HasPrefix(node.Name, "memory@")
	})
	addressCells, sizeCells := cellsOf(root)
	var reg []byte
	for _, span := range ram {
		if (addressCells == 1 && span.Address > math.MaxUint32) || (sizeCells == 1 && span.Size > math.MaxUint32) {
			return errors.New("the device tree cannot describe this board's RAM; set its root's #address-cells and #size-cells to 2")
		}
		reg = appendNumber(appendNumber(reg, span.Address, addressCells), span.Size, sizeCells)
	}
	root.Children = append(root.Children, dt.NewNode(fmt.Sprintf("memory@%x", ram[0].Address),
		dt.WithProperty(dt.PropertyString("device_type", "memory"), dt.Property{Name: "reg", Value: reg})))
	return nil
}

// Reserve keeps the guest out of a span, unless the tree already does.
func (t *Tree) Reserve(span Span) {
	if reserved, found := t.fdt.RootNode.LookupChildByName("reserved-memory"); found && validCells(reserved) {
		addressCells, sizeCells := cellsOf(reserved)
		for _, child := range reserved.Children {
			reg, found := child.LookProperty("reg")
			if !found || len(reg.Value) < 4*(addressCells+sizeCells) {
				continue
			}
			address, size := number(reg.Value, addressCells), number(reg.Value[4*addressCells:], sizeCells)
			if address <= span.Address && span.Address+span.Size <= address+size {
				return
			}
		}
	}
	t.fdt.ReserveEntries = append(t.fdt.ReserveEntries, dt.ReserveEntry(span))
}

// SetCommandLine replaces the kernel's command line.
func (t *Tree) SetCommandLine(line string) {
	t.chosen().Update(dt.PropertyString("bootargs", line))
}

// SetInitrd tells the kernel where its initial RAM disk is.
func (t *Tree) SetInitrd(span Span) {
	t.chosen().Update(dt.PropertyU64("linux,initrd-start", span.Address))
	t.chosen().Update(dt.PropertyU64("linux,initrd-end", span.Address+span.Size))
}

// SetRandomSeed gives the kernel entropy to start with.
func (t *Tree) SetRandomSeed(seed []byte) {
	t.chosen().Update(dt.Property{Name: "rng-seed", Value: seed})
}

func (t *Tree) chosen() *dt.Node {
	root := t.fdt.RootNode
	chosen, found := root.LookupChildByName("chosen")
	if !found {
		chosen = dt.NewNode("chosen")
		root.Children = append(root.Children, chosen)
	}
	return chosen
}

// cellsOf returns the widths of the addresses and sizes of a node's children.
func cellsOf(node *dt.Node) (address, size int) {
	read := func(name string, fallback int) int {
		property, found := node.LookProperty(name)
		if !found {
			return fallback
		}
		count, _ := property.AsU32() // A malformed count reads 0, which is not valid either.
		return int(count)
	}
	return read("#address-cells", 2), read("#size-cells", 1)
}

func validCells(node *dt.Node) bool {
	address, size := cellsOf(node)
	return (address == 1 || address == 2) && (size == 1 || size == 2)
}

func appendNumber(to []byte, value uint64, cells int) []byte {
	return append(to, binary.BigEndian.AppendUint64(nil, value)[8-4*cells:]...)
}

func number(from []byte, cells int) uint64 {
	if cells == 1 {
		return uint64(binary.BigEndian.Uint32(from))
	}
	return binary.BigEndian.Uint64(from)
}
