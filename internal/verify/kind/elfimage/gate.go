// Package elfimage is the gate that checks rules on a linked ELF image: where
// things lie, how much room they take, and what was packaged from it.
package elfimage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Gate holds the rules. Names of sections and symbols may have * and ? in them.
type Gate struct {
	gate.Common
	// Command builds the image, unless a gate that this one needs does.
	Command []string          `toml:"command"`
	ELF     string            `toml:"elf"`
	Regions map[string]Region `toml:"regions"`
	// Sections and Symbols give the region in which each must lie.
	Sections map[string]string `toml:"sections"`
	Symbols  map[string]string `toml:"symbols"`
	Require  []string          `toml:"require"`
	Forbid   []string          `toml:"forbid"`
	Unique   []string          `toml:"unique"`
	// FlashBusy are the functions that run while flash cannot be read.
	FlashBusy []string `toml:"flash_busy"`
	// Indirect gives, for each of those or their callees, why its indirect calls are safe.
	Indirect map[string]string `toml:"indirect"`
	// Binaries are raw or Intel HEX files that must hold exactly the image.
	Binaries []string `toml:"binaries"`
	// Padded lets a binary go on with erased bytes past the image's end.
	Padded bool `toml:"padded"`
}

// Region is a range of the address space.
type Region struct {
	Address hardware.Value `toml:"address"`
	Size    hardware.Size  `toml:"size"`
	// Budget is how much of the region the image may use. The default is all of it.
	Budget *hardware.Size `toml:"budget"`
	RAM    bool           `toml:"ram"`
}

func (r Region) span() span {
	start, _ := r.Address.Uint() // Validate has checked it.
	return span{start, uint64(r.Size)}
}

// Validate implements gate.Kind.
func (g *Gate) Validate(gate.Project) error {
	if g.Command != nil {
		if err := gate.ValidateCommand("command", g.Command); err != nil {
			return err
		}
	}
	switch hasRAM := slices.ContainsFunc(slices.Collect(maps.Values(g.Regions)), func(r Region) bool { return r.RAM }); {
	case g.ELF == "":
		return gate.Invalid("elf", "must name the linked image")
	case len(g.Regions)+len(g.Sections)+len(g.Symbols)+len(g.Require)+len(g.Forbid)+len(g.Unique)+len(g.FlashBusy)+len(g.Binaries) == 0:
		return gate.Invalid("elf", "has no rule to meet; add regions, require, forbid, unique or binaries")
	case len(g.FlashBusy) > 0 && !hasRAM:
		return gate.Invalid("flash_busy", "needs a region with ram = true")
	}
	return cmp.Or(g.validateRegions(), g.validateNames())
}

func (g *Gate) validateRegions() error {
	names := sortedKeys(g.Regions)
	for i, name := range names {
		r, key := g.Regions[name], "regions."+name
		start, err := r.Address.Uint()
		switch {
		case err != nil:
			return gate.Invalid(key+".address", "must be a number, such as 0x0800_0000")
		case r.Size == 0 || start+uint64(r.Size)-1 < start:
			return gate.Invalid(key+".size", `must be a size that fits the address space, such as "64KiB"`)
		case r.Budget != nil && *r.Budget > r.Size:
			return gate.Invalid(key+".budget", "is more than the region's size")
		}
		for _, other := range names[:i] {
			if _, overlap := r.span().intersect(g.Regions[other].span()); overlap {
				return gate.Invalid(key, "overlaps the region %s", other)
			}
		}
	}
	return nil
}

func (g *Gate) validateNames() error {
	for _, list := range []struct {
		key      string
		patterns []string
		places   map[string]string
	}{
		{"sections", sortedKeys(g.Sections), g.Sections}, {"symbols", sortedKeys(g.Symbols), g.Symbols},
		{key: "require", patterns: g.Require}, {key: "forbid", patterns: g.Forbid},
		{key: "unique", patterns: g.Unique}, {key: "flash_busy", patterns: g.FlashBusy},
	} {
		for _, pattern := range list.patterns {
			if _, err := path.Match(pattern, ""); err != nil || pattern == "" || pattern != strings.TrimSpace(pattern) {
				return gate.Invalid(list.key, "has %q, which is not a name or a pattern", pattern)
			}
			region, placed := list.places[pattern]
			if _, declared := g.Regions[region]; placed && !declared {
				return &gate.KeyError{Key: []string{list.key, pattern}, Err: fmt.Errorf(
					"names %q, which is not in regions%s", region, textfile.Suggest(region, sortedKeys(g.Regions)))}
			}
		}
	}
	for _, function := range sortedKeys(g.Indirect) {
		if strings.TrimSpace(g.Indirect[function]) == "" {
			return gate.Invalid("indirect", "must say why the indirect calls of %s stay in RAM", function)
		}
	}
	return nil
}

// Programs implements gate.Kind.
func (g *Gate) Programs() [][]string {
	if g.Command == nil {
		return nil
	}
	return [][]string{g.Command}
}

// Outputs implements gate.Kind.
func (g *Gate) Outputs() []string { return append([]string{g.ELF}, g.Binaries...) }

// Run implements gate.Kind.
func (g *Gate) Run(ctx context.Context, s *gate.Session) error {
	if g.Command != nil {
		out, err := s.Exec(ctx, gate.Command{Args: g.Command})
		if err = cmp.Or(err, out.Err()); err != nil {
			return err
		}
	}
	file, err := open(s, g.ELF)
	if err != nil {
		return err
	}
	defer file.Close()
	img, err := readProgram(file)
	if err != nil {
		return result.Errorf(result.NotVerified, "%s: %w", g.ELF, err)
	}

	g.checkLayout(s, img)
	g.checkSymbols(s, img)
	g.checkFlashBusy(s, img)
	for _, name := range g.Binaries {
		problem := ""
		if err := g.checkBinary(s, img, name); err != nil {
			problem = err.Error()
		}
		s.AddCase("binary", problem)
	}

	summary := []string{fmt.Sprintf("rules: %d", len(s.Record.Cases))}
	for _, b := range s.Record.Budgets {
		summary = append(summary, fmt.Sprintf("%s: %d of %d bytes", b.Name, b.Used, b.Limit))
	}
	s.Record.Summary = strings.Join(summary, ", ")
	return s.CaseFailure()
}

// open returns a file that was made in this run, and keeps what is judged with the receipt.
func open(s *gate.Session, name string) (*os.File, error) {
	file, err := s.Input(name)
	if err != nil {
		return nil, err
	}
	if s.Fresh(name) == nil { // Input has kept it otherwise.
		if _, err := s.Keep(name); err != nil {
			return nil, err
		}
	}
	return os.Open(file)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// listed joins the first few of a rule's violations.
func listed(problems []string) string { return textfile.Some(problems, 5, "; ") }
