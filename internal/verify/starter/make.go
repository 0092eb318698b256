package starter

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

func (p *project) addMake(ctx context.Context) error {
	at := slices.IndexFunc(p.sources, func(name string) bool { return name == "GNUmakefile" || name == "makefile" || name == "Makefile" })
	if at < 0 {
		return nil
	}
	p.Found = append(p.Found, p.sources[at])
	if err := p.pin(ctx, ".", "make", "make", "--version"); err != nil {
		return err
	}
	// Make prints its rules and builds nothing.
	database, err := gate.NewShell(p.root, ".", gate.Setting{Env: map[string]string{"LC_ALL": "C"}}).Query(ctx, "make", "--print-data-base", "--dry-run")
	if err != nil {
		return fmt.Errorf("read the Makefile: %w", err)
	}
	rules := readDatabases(string(database))
	if compiler := strings.Fields(rules.compiler); len(compiler) == 1 && p.pin(ctx, ".", "cc", compiler[0], "--version") != nil {
		p.Tools = p.Tools[:len(p.Tools)-1] // Make names a compiler whether the project uses one or not.
	}

	p.Ignore = append(p.Ignore, "*.o")
	if regexp.MustCompile(`\s-MM?D\b`).Match(database) {
		p.Ignore = append(p.Ignore, "*.d")
	}
	if regexp.MustCompile(`-Map\b`).Match(database) {
		p.Ignore = append(p.Ignore, "*.map")
	}
	for _, output := range rules.outputs {
		// A target that is a directory of the project, such as test, is a verb.
		if info, err := os.Stat(filepath.Join(p.root, output)); (err != nil || !info.IsDir()) && path.Ext(output) != ".o" {
			p.ignore("/" + source.Literal(output))
		}
	}
	for _, output := range rules.innerOutputs {
		if path.Ext(output) != ".o" && !slices.ContainsFunc(p.sources, func(name string) bool { return strings.Contains("/"+name, "/"+output+"/") }) {
			p.ignore("**/" + source.Literal(output))
		}
	}
	for _, dir := range rules.directories {
		p.ignore("/" + source.Literal(dir))
	}
	build := p.add(draftGate{Name: "build", Dir: ".", Command: rules.remake()})
	for _, target := range []string{"test", "check"} {
		if slices.Contains(rules.targets, target) {
			p.add(draftGate{Name: target, Dir: ".", Needs: []string{build}, Command: rules.remake(target)})
			p.note(`the gate %s trusts make's exit code; as kind = "tests" with a format, it would also fail when no test ran`, target)
		}
	}
	return nil
}

func (p *project) ignore(pattern string) {
	if !slices.Contains(p.Ignore, pattern) {
		p.Ignore = append(p.Ignore, pattern)
	}
}

// makeRules is what a Makefile says it makes.
type makeRules struct {
	targets      []string
	outputs      []string // the files among the targets, and those that recipes name as output
	innerOutputs []string // those of the Makefiles that it calls, each from its own directory
	directories  []string // the targets whose recipe is a mkdir
	compiler     string
}

// remake returns the command that builds afresh. The directories are made for
// it, since a plain mkdir fails when it is run again.
func (r makeRules) remake(targets ...string) []string {
	command := []string{"make", "--always-make"}
	if len(r.directories) == 0 {
		return append(command, targets...)
	}
	for _, dir := range r.directories {
		command = append(command, "--old-file", dir)
	}
	return []string{"sh", "-c", "mkdir -p " + proc.Quote(r.directories) + " && " + proc.Quote(append(command, targets...))}
}

// readDatabases reads what GNU Make prints of itself and, before that, of each Make that it calls.
func readDatabases(text string) (rules makeRules) {
	var inner []string
	for database := range strings.SplitSeq(text, "\n# Finished Make data base") {
		if strings.Contains(database, filesHeading) {
			inner = append(inner, rules.outputs...)
			rules = readRules(database)
		}
	}
	rules.innerOutputs = inner
	return rules
}

const filesHeading = "\n# Files\n"

// readRules reads one database, in which a blank line ends each rule.
func readRules(database string) (rules makeRules) {
	if match := regexp.MustCompile(`(?m)^CC :?= ([^$\n]+)$`).FindStringSubmatch(database); match != nil {
		rules.compiler = match[1]
	}
	_, files, _ := strings.Cut(database, filesHeading)
	head := regexp.MustCompile(`(?m)^([^#\s.][^\s:%]*):`)
	written := regexp.MustCompile(`(?m)^\t.*?(?:\s-o\s*|\s>\s*)([\w./-]+)(?:\s|$)`)
	onlyMkdir := regexp.MustCompile(`recipe to execute.*\n\t@?mkdir (?:-p )?\S+\s*$`)
	for rule := range strings.SplitSeq(files, "\n\n") {
		match := head.FindStringSubmatch(rule)
		if match == nil || strings.Contains(rule, "# Not a target") && !strings.Contains(rule, "recipe to execute") {
			continue
		}
		rules.targets = append(rules.targets, match[1])
		switch {
		case strings.Contains(rule, "#  Phony target") || slices.Contains([]string{"all", "check", "clean", "install", "test"}, match[1]):
		case onlyMkdir.MatchString(rule) && filepath.IsLocal(match[1]):
			rules.directories = append(rules.directories, match[1])
		case strings.Contains(rule, "recipe to execute"):
			rules.outputs = append(rules.outputs, match[1])
		}
		for _, output := range written.FindAllStringSubmatch(rule, -1) {
			rules.outputs = append(rules.outputs, path.Clean(output[1]))
		}
	}
	rules.outputs = slices.DeleteFunc(rules.outputs, func(name string) bool { return !filepath.IsLocal(name) })
	slices.Sort(rules.outputs)
	slices.Sort(rules.directories)
	return rules
}
