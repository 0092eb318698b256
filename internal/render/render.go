// Package render writes the files that derive from a board, for use without voln-vp's own runner.
package render

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/backend/qemu"
	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// listName is the file that records what was rendered into a directory, and so may be replaced.
const listName = ".rendered"

// Request says what to render.
type Request struct {
	Machine *hardware.Machine
	// Inputs, if they hold an image, make the Renode script boot it.
	Inputs boot.Inputs
	Config hardware.Config
	// Program and Root let Renode start voln-vp, in the project, to serve the Go models.
	Program, Root string
}

// file is a derived file, by its name in the output directory.
type file struct {
	name  string
	write func(io.Writer) error
}

func textFile(name, text string) file {
	return file{name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

// Write renders into dir, and returns the paths of the files. It replaces only
// files that it wrote itself.
func (r Request) Write(dir string) ([]string, error) {
	files, err := r.files()
	if err != nil {
		return nil, result.Errorf(result.BadInput, "%w", err)
	}
	if len(files) == 0 {
		return nil, result.Errorf(result.Unresolved, "%s has no [machine] table to derive files from", r.Machine.Source.File)
	}
	listed, _ := os.ReadFile(filepath.Join(dir, listName)) // With no list, nothing there is ours.
	ours := strings.FieldsFunc(string(listed), func(r rune) bool { return r == '\n' })
	var paths []string
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if existing, err := os.Stat(path); err == nil && (!slices.Contains(ours, f.name) || r.reads(existing)) {
			return nil, result.Errorf(result.BadInput, "%s is your file, and would be replaced; choose another --output", path)
		}
		paths, ours = append(paths, path), append(ours, f.name)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, result.Errorf(result.BadInput, "--output: %w", err)
	}
	slices.Sort(ours)
	list := textFile(listName, strings.Join(slices.Compact(ours), "\n")+"\n")
	for _, f := range append([]file{list}, files...) {
		if err := evidence.Replace(filepath.Join(dir, f.name), f.write); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// reads reports whether a file is one of the inputs, or part of the board.
func (r Request) reads(file os.FileInfo) bool {
	sources := append(r.Machine.Files(), r.Inputs.Kernel, r.Inputs.Firmware, r.Inputs.DTB, r.Inputs.Initrd)
	return slices.ContainsFunc(sources, func(path string) bool {
		source, err := os.Stat(path)
		return err == nil && os.SameFile(source, file)
	})
}

func (r Request) files() ([]file, error) {
	m, name := r.Machine, r.Machine.Source.Board
	var files []file
	if drawing := m.MemoryMap(); drawing != "" {
		files = append(files, textFile("memory-map.txt", drawing))
	}
	if m.Described() {
		tree := m.DeviceTree()
		blob, err := tree.Flatten().Marshal()
		if err != nil {
			return nil, err
		}
		files = append(files, textFile(name+".dts", tree.Source()), textFile(name+".dtb", string(blob)))
	}
	for _, hw := range m.QEMU {
		script := "#!/bin/sh\n# The board in QEMU on its own. Add -kernel FILE and any other arguments.\n" +
			"exec " + proc.Quote(qemu.Standalone(hw)) + " \"$@\"\n"
		files = append(files, textFile(fmt.Sprintf("qemu-%s.sh", hw.Arch), script))
	}
	if !m.HasPlatform() {
		return files, nil
	}
	forRenode, err := r.renodeFiles()
	return append(files, forRenode...), err
}
