package starter

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/tool"
)

func (p *project) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// pin adds a tool at the version that it has now.
func (p *project) pin(ctx context.Context, dir, name string, command ...string) error {
	if slices.ContainsFunc(p.Tools, func(t pinnedTool) bool { return t.Name == name }) {
		return nil
	}
	out, err := gate.NewShell(p.root, dir).Query(ctx, command...)
	p.Tools = append(p.Tools, pinnedTool{Name: name, Command: command, Version: tool.Version(string(out))})
	return err
}

// add adds a gate under a name that no other has, and returns that name.
func (p *project) add(g draftGate) string {
	if g.Dir == "." {
		g.Dir = ""
	} else {
		g.Name += "-" + regexp.MustCompile(`[^A-Za-z0-9_]+`).ReplaceAllString(g.Dir, "-")
	}
	for slices.ContainsFunc(p.Gates, func(other draftGate) bool { return strings.EqualFold(other.Name, g.Name) }) {
		g.Name += "-" + g.Command[0]
	}
	if p.Gates = append(p.Gates, g); g.Unready != "" {
		p.note("the gate %s is commented out: %s", g.Name, g.Unready)
	}
	return g.Name
}

// addFormat adds a formatter's check, as a comment unless the project passes it now.
func (p *project) addFormat(ctx context.Context, dir string, command ...string) {
	g := draftGate{Name: "format", Dir: dir, Command: command}
	if _, err := gate.NewShell(p.root, dir).Query(ctx, command...); err != nil {
		g.Unready = "it does not pass yet"
	}
	p.add(g)
}

// addTests adds a tests gate, as a comment unless a file below dir with the suffix holds the sign of a test.
func (p *project) addTests(g draftGate, suffix, sign string) {
	if !slices.ContainsFunc(p.sources, func(name string) bool {
		if !strings.HasSuffix(name, suffix) || g.Dir != "." && !strings.HasPrefix(name, g.Dir+"/") {
			return false
		}
		text, _ := os.ReadFile(filepath.Join(p.root, name))
		return bytes.Contains(text, []byte(sign))
	}) {
		g.Unready = "there is no test yet, and a run without tests fails"
	}
	p.add(g)
}

func (p *project) addCargo(ctx context.Context, dir string) error {
	if err := p.pin(ctx, dir, "rustc", "rustc", "--version"); err != nil {
		return err
	}
	if err := p.pin(ctx, dir, "cargo", "cargo", "--version"); err != nil {
		return err
	}
	fetch := []string{"cargo", "fetch", "--locked"}
	lock := path.Join(dir, "Cargo.lock")
	if _, err := os.Stat(filepath.Join(p.root, lock)); err != nil {
		// Written during a run, the lock file would be source drift.
		if _, err := gate.NewShell(p.root, dir).Query(ctx, "cargo", "generate-lockfile"); err == nil {
			p.Written = append(p.Written, lock)
		} else {
			fetch = fetch[:2]
			p.note("run `voln-vp verify --setup` first: it fetches the dependencies and writes %s", lock)
		}
	}
	if dir != "." {
		fetch = append(fetch, "--manifest-path", path.Join(dir, "Cargo.toml"))
	}
	p.Setup, p.Ignore = append(p.Setup, fetch), append(p.Ignore, "/"+path.Join(dir, "target")+"/")
	p.addFormat(ctx, dir, "cargo", "fmt", "--all", "--check")
	build := p.add(draftGate{Name: "build", Dir: dir, Command: []string{"cargo", "build", "--workspace", "--locked"}})
	p.addTests(draftGate{
		Name: "test", Format: "libtest", Dir: dir, Needs: []string{build}, Command: []string{"cargo", "test", "--workspace", "--locked"},
	}, ".rs", "test]")
	return nil
}

func (p *project) addGo(ctx context.Context, dir string) error {
	if err := p.pin(ctx, dir, "go", "go", "version"); err != nil {
		return err
	}
	download := []string{"go", "mod", "download"}
	if dir != "." {
		download = []string{"go", "-C", dir, "mod", "download"}
	}
	p.Setup, p.Packages = append(p.Setup, download), append(p.Packages, "./"+path.Join(dir, "..."))
	p.addFormat(ctx, dir, "sh", "-c", "files=$(gofmt -l .) && echo \"$files\" && test -z \"$files\"")
	vet := p.add(draftGate{Name: "vet", Dir: dir, Command: []string{"go", "vet", "./..."}})
	p.addTests(draftGate{
		Name: "test", Format: "go-test", Dir: dir, Needs: []string{vet}, Command: []string{"go", "test", "-json", "-count=1", "./..."},
	}, "_test.go", "\nfunc Test")
	return nil
}
