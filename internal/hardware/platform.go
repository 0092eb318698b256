package hardware

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// stockPrefix starts the name of a platform that comes with Renode.
const stockPrefix = "platforms/"

// Platform returns the board as a Renode platform description.
//
// With no platform file, it is derived from the tables. A platform file stands
// in for all of them on a board that describes its CPU; on any other board,
// the devices are added to it.
func (m *Machine) Platform() string {
	var r repl
	fmt.Fprintf(&r, "// Board %s, derived from its board.toml. Edit that file, not this one.\n", m.Source.Board)
	file, _ := m.PlatformFile()
	switch {
	case file != "":
		r.entry("using %s", replString(file))
		if m.Described() {
			return r.String()
		}
	case m.Interrupts.Controller == NVIC:
		m.describeCortexM(&r)
	default:
		m.describeCortexA(&r)
	}
	if file == "" {
		for _, bank := range m.Memory {
			describeMemory(&r, bank)
		}
	}
	for _, device := range m.Devices {
		m.describeDevice(&r, device)
	}
	return r.String()
}

// AdoptHandWrittenPlatform makes renode/NAME.repl in the board's directory its
// platform file, if it is there and board.toml names no other.
func (m *Machine) AdoptHandWrittenPlatform() {
	name := filepath.Join("renode", m.Source.Board+".repl")
	if m.Renode.Platform == "" && m.Source.Dir != "" && isFile(m.Source.Path(name)) {
		m.Renode.Platform = name
	}
}

// Described reports whether board.toml itself describes the CPU, and so the
// memory and the interrupt controller too.
func (m *Machine) Described() bool { return m.CPU.Type != "" }

// HasPlatform reports whether there is a machine for Renode to build.
func (m *Machine) HasPlatform() bool { return m.Described() || m.Renode.Platform != "" }

// PlatformFile returns the board's .repl, if it has one: a full path or, for
// one of Renode's stock, a path from Renode's own directory.
func (m *Machine) PlatformFile() (path string, stock bool) {
	name := m.Renode.Platform
	if name == "" {
		return "", false
	}
	path = m.Source.Path(name)
	if strings.HasPrefix(name, stockPrefix) && (m.Source.Dir == "" || !isFile(path)) {
		return name, true
	}
	return path, false
}

// CSharpFiles returns the files that Renode must compile before it loads the platform.
func (m *Machine) CSharpFiles() []string {
	var files []string
	for _, device := range m.Devices {
		if path := m.Source.Path(device.CSharp); device.CSharp != "" && !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	return files
}

// Files returns the user's files, other than board.toml, that make up the
// platform: its .repl, those that this uses, and the devices' scripts.
func (m *Machine) Files() []string {
	files := m.CSharpFiles()
	for _, device := range m.Devices {
		if device.Python != "" {
			files = append(files, m.Source.Path(device.Python))
		}
	}
	if path, stock := m.PlatformFile(); path != "" && !stock {
		files = m.appendPlatformFiles(files, path)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// appendPlatformFiles adds a .repl and the files that it names: beside it, beside
// board.toml or by full path. One that is missing is for Renode to report, with its line.
func (m *Machine) appendPlatformFiles(files []string, path string) []string {
	if slices.Contains(files, path) || !isFile(path) {
		return files
	}
	files = append(files, path)
	if filepath.Ext(path) != ".repl" {
		return files
	}
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		names := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("@; \r\n", r) })
		for i, part := range strings.Split(line, `"`) {
			if quoted := i%2 == 1; quoted {
				names = append(names, part)
			}
		}
		for _, name := range names {
			if filepath.Ext(name) == "" {
				continue
			}
			named := Source{Dir: filepath.Dir(path)}.Path(strings.TrimPrefix(name, "$ORIGIN/"))
			if !isFile(named) {
				named = m.Source.Path(name)
			}
			files = m.appendPlatformFiles(files, named)
		}
	}
	return files
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// SourceOf returns the FILE:LINE in board.toml from which a line of Platform comes.
func (m *Machine) SourceOf(platformLine int) string {
	lines := strings.Split(m.Platform(), "\n")
	var entry, attribute string
	for _, line := range lines[:max(0, min(platformLine, len(lines)))] {
		name, _, _ := strings.Cut(strings.TrimSpace(line), ":")
		if attribute = name; line != "" && line[0] != ' ' && line[0] != '}' {
			entry, attribute = name, ""
		}
	}
	at := key{"cpu"}
	if strings.HasPrefix(entry, "using ") {
		at = key{"renode", "platform"}
	}
	if i := slices.IndexFunc(m.Memory, func(bank Memory) bool { return bank.Name == entry }); i >= 0 {
		at = element("memory", i)
	}
	if i := slices.IndexFunc(m.Devices, func(device Device) bool { return device.Name == entry }); i >= 0 {
		switch at = element("device", i); {
		case attribute == "":
			at = at.with("renode")
		case strings.Contains(attribute, "->"):
			at = at.with("interrupts")
		default:
			at = at.with("properties", attribute)
		}
	}
	return fmt.Sprintf("%s:%d", m.Source.File, m.Source.toml().Line(key{"machine"}.with(at...)...))
}
