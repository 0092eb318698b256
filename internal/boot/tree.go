package boot

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/devicetree"
	"github.com/voln-vp/voln-vp/internal/hardware"
)

// initrdAlignment suits every page size of AArch64.
const initrdAlignment = 64 << 10

// addTreeAndInitrd places both, and returns the device tree's address.
func (h *Handoff) addTreeAndInitrd(m *hardware.Machine, in Inputs) (uint64, error) {
	if m.Boot.PSCI == nil && in.DTB == "" && in.Initrd == "" && in.Append == "" {
		return 0, nil
	}
	address, known := m.TreeAddress()
	if !known {
		return 0, fmt.Errorf("board %s passes no device tree, initrd or command line; leave them out, or set dtb_address under [machine.boot] in %s",
			m.Source.Board, m.Source.File)
	}
	tree, origin, err := readTree(m, in.DTB)
	if err != nil {
		return 0, err
	}
	if ram := m.UsableRAM(); len(ram) > 0 {
		if err := tree.SetMemory(ram); err != nil {
			return 0, fmt.Errorf("%s: %w", origin, err)
		}
	}
	if psci := m.Boot.PSCI; psci != nil {
		tree.Reserve(devicetree.Span{Address: psci.Address, Size: uint64(psci.Size)})
	}
	// Firmware seeds the kernel's generator. A fixed seed keeps runs repeatable.
	tree.SetRandomSeed(bytes.Repeat([]byte("voln-vp "), 8))
	if in.Append != "" {
		tree.SetCommandLine(in.Append)
		h.say("command line %q", in.Append)
	}
	if in.Initrd != "" {
		initrd, err := placeInitrd(m, in.Initrd, address)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", in.Initrd, err)
		}
		tree.SetInitrd(devicetree.Span{Address: initrd.Address, Size: initrd.Size})
		h.Segments = append(h.Segments, initrd)
		h.say("initrd %s at %s", filepath.Base(in.Initrd), initrd.span().Extent())
	}
	blob, err := tree.Marshal()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", origin, err)
	}
	segment := inMemory("the device tree", address, blob)
	h.Segments = append(h.Segments, segment)
	h.say("device tree %s at %s", origin, segment.span().Extent())
	return address, refuseOutsideMemory(m, segment)
}

// readTree returns the user's device tree, or else the board's own.
func readTree(m *hardware.Machine, path string) (tree *devicetree.Tree, origin string, err error) {
	if path == "" {
		if !m.Described() {
			return nil, "", fmt.Errorf("board %s has no device tree of its own to carry an initrd or command line; give a dtb", m.Source.Board)
		}
		return m.DeviceTree().Flatten(), "derived from the board", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	if tree, err = devicetree.Read(file); err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	return tree, filepath.Base(path), nil
}

// placeInitrd puts it just below the device tree, far from the kernel.
func placeInitrd(m *hardware.Machine, path string, tree uint64) (Segment, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Segment{}, err
	}
	size := uint64(info.Size())
	if size > tree {
		return Segment{}, fmt.Errorf("its %d bytes do not fit below the device tree at %#x; shrink it, or raise dtb_address under [machine.boot]", size, tree)
	}
	segment := Segment{Name: "the initrd", Address: (tree - size) &^ (initrdAlignment - 1), Size: size, File: path, FileSize: info.Size()}
	return segment, refuseOutsideMemory(m, segment)
}
