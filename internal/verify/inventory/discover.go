package inventory

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
)

// The files that make a directory a workspace.
const (
	CargoFile = "Cargo.toml"
	GoFile    = "go.mod"
)

// Discover returns the packages of a project's Cargo workspaces, Go modules and declared directories.
func Discover(ctx context.Context, m *manifest.Manifest, sources []string) ([]result.Package, error) {
	ctx, cancel := gate.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	workspaces := Workspaces(sources)
	if declared := m.Inventory.Workspaces; declared != nil {
		workspaces = nil
		for _, dir := range *declared {
			found, _ := doublestar.Glob(os.DirFS(m.Shell(dir).Dir), "{"+CargoFile+","+GoFile+"}")
			if len(found) == 0 {
				return nil, result.Errorf(result.NotVerified, "%w", m.Errorf([]string{"inventory", "workspaces"}, "%s has no %s or %s", dir, CargoFile, GoFile))
			}
			for _, name := range found {
				workspaces = append(workspaces, path.Join(dir, name))
			}
		}
	}
	var packages []result.Package
	for _, file := range workspaces {
		list := cargoPackages
		if path.Base(file) == GoFile {
			list = goPackages
		}
		found, err := list(ctx, m.Shell(path.Dir(file)))
		if err != nil {
			return nil, fmt.Errorf("list the packages of %s: %w", file, err)
		}
		packages = append(packages, found...)
	}
	for _, pattern := range m.Inventory.Directories {
		found := directories(m.Root, pattern)
		if len(found) == 0 {
			return nil, result.Errorf(result.NotVerified, "%w", m.Errorf([]string{"inventory", "directories"}, "%q matches no directory", pattern))
		}
		packages = append(packages, found...)
	}
	slices.SortStableFunc(packages, func(a, b result.Package) int { return strings.Compare(a.Dir, b.Dir) })
	return slices.Compact(packages), nil
}

// Workspaces picks from a project's files every go.mod and the outermost Cargo.toml
// files, but for those of fixtures, of others' code and of projects with their own manifest.
func Workspaces(sources []string) []string {
	has := func(dir, name string) bool {
		_, found := slices.BinarySearch(sources, path.Join(dir, name))
		return found
	}
	var workspaces []string
	for _, file := range sources {
		name := path.Base(file)
		if name != CargoFile && name != GoFile {
			continue
		}
		ours := true
		for dir := path.Dir(file); ours && dir != "."; dir = path.Dir(dir) {
			ours = !slices.Contains([]string{"testdata", "fixtures", "vendor", "third_party", "node_modules"}, path.Base(dir)) &&
				!strings.HasPrefix(path.Base(dir), ".") && !has(dir, manifest.FileName) &&
				(name == GoFile || !has(path.Dir(dir), CargoFile))
		}
		if ours {
			workspaces = append(workspaces, file)
		}
	}
	return workspaces
}

func cargoPackages(ctx context.Context, sh gate.Shell) ([]result.Package, error) {
	out, err := sh.Query(ctx, "cargo", "metadata", "--no-deps", "--format-version=1")
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Packages []struct {
			Name     string `json:"name"`
			Manifest string `json:"manifest_path"`
		} `json:"packages"`
	}
	// The document is one line, which may follow a wrapper's greeting.
	if err := json.NewDecoder(bytes.NewReader(out[max(0, bytes.Index(out, []byte(`{"packages"`))):])).Decode(&metadata); err != nil {
		return nil, fmt.Errorf("cargo metadata: %w", err)
	}
	var packages []result.Package
	for _, p := range metadata.Packages {
		packages = append(packages, result.Package{Name: p.Name, Kind: "cargo", Dir: fromRoot(sh.Root, filepath.Dir(p.Manifest))})
	}
	return packages, nil
}

func goPackages(ctx context.Context, sh gate.Shell) ([]result.Package, error) {
	const mark = "package\t"
	sh.Env["GOWORK"] = "off" // Each module is listed by itself.
	out, err := sh.Query(ctx, "go", "list", "-e", "-find", "-f", mark+"{{.ImportPath}}\t{{.Dir}}", "./...")
	var packages []result.Package
	for line := range strings.SplitSeq(string(out), "\n") {
		if fields, ok := strings.CutPrefix(line, mark); ok {
			name, dir, _ := strings.Cut(fields, "\t")
			packages = append(packages, result.Package{Name: name, Kind: "go", Dir: fromRoot(sh.Root, dir)})
		}
	}
	return packages, err
}

// fromRoot makes dir relative, though tools may report it with links resolved.
func fromRoot(root, dir string) string {
	resolved := func(name string) string {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			return target
		}
		return name
	}
	rel, err := filepath.Rel(resolved(root), resolved(dir))
	if err != nil {
		return dir
	}
	return filepath.ToSlash(rel)
}

// directories returns each directory that a pattern matches as a package. A wildcard matches no hidden one.
func directories(root, pattern string) []result.Package {
	var packages []result.Package
	// A directory that cannot be read matches nothing, which the caller reports.
	_ = doublestar.GlobWalk(os.DirFS(root), path.Clean(pattern), func(dir string, entry fs.DirEntry) error {
		if entry.IsDir() {
			packages = append(packages, result.Package{Name: dir, Kind: "directory", Dir: dir})
		}
		return nil
	}, doublestar.WithNoHidden())
	return packages
}
