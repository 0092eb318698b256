// Package starter writes a first verification.toml and scenario for the project in a directory.
package starter

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/inventory"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

const scenarioFile = "boot.scenario"

// Outcome is what Write found and did.
type Outcome struct {
	Found   []string `json:"found"`
	Written []string `json:"written"`
	// Notes say what is left for the user to do.
	Notes []string `json:"notes,omitempty"`
}

// project is what the manifest is written from.
type project struct {
	Outcome
	Setup    [][]string
	Ignore   []string
	Tools    []pinnedTool
	Gates    []draftGate
	Packages []string

	root    string
	sources []string
}

type pinnedTool struct {
	Name, Version string
	Command       []string
}

type draftGate struct {
	Name, Format, Dir string
	Command, Needs    []string
	// Unready says why the gate would not pass yet. It is then written as a comment.
	Unready string
}

// Write looks at the project in root and adds the files that it lacks. It overwrites nothing.
func Write(ctx context.Context, root string) (*Outcome, error) {
	if _, err := os.Lstat(filepath.Join(root, manifest.FileName)); err == nil {
		return nil, result.Errorf(result.BadInput, "%s exists already, and init overwrites nothing", filepath.Join(root, manifest.FileName))
	}
	tree, err := source.List(ctx, source.Scope{Root: root})
	if err != nil {
		return nil, err
	}
	p := &project{root: root, sources: tree.Paths(), Outcome: Outcome{Found: []string{}}}
	if err := p.survey(ctx); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(p.sources, func(name string) bool { return path.Ext(name) == ".scenario" }) {
		if err := p.write(scenarioFile, scenarioText(findImage(root))); err != nil {
			return nil, err
		}
		p.note("edit %s: name your image, and a text that it prints when it has booted", scenarioFile)
	}
	if err := p.write(manifest.FileName, p.manifestText()); err != nil {
		return nil, err
	}
	return &p.Outcome, nil
}

func (p *project) survey(ctx context.Context) error {
	workspaces := inventory.Workspaces(p.sources)
	for _, file := range workspaces {
		add := p.addCargo
		if path.Base(file) == inventory.GoFile {
			add = p.addGo
		}
		if err := add(ctx, path.Dir(file)); err != nil {
			return err
		}
		p.Found = append(p.Found, file)
	}
	// Beside a workspace in the root, a Makefile mostly just calls its tools.
	if !slices.ContainsFunc(workspaces, func(file string) bool { return path.Dir(file) == "." }) {
		if err := p.addMake(ctx); err != nil {
			return err
		}
	}
	packages, err := inventory.Discover(ctx, &manifest.Manifest{Root: p.root}, p.sources)
	for _, pkg := range packages {
		if pkg.Kind == "cargo" {
			p.Packages = append(p.Packages, pkg.Name)
		}
	}
	return err
}

// write makes a file, and fails rather than replace one.
func (p *project) write(name, text string) error {
	file, err := os.OpenFile(filepath.Join(p.root, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return result.Errorf(result.BadInput, "%w", textfile.PathError(name, err))
	}
	p.Written = append(p.Written, name)
	_, err = file.WriteString(text)
	return cmp.Or(err, file.Close())
}
