package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

func TestImportsRunDownTheArchitectureTable(t *testing.T) {
	page := testenv.Read(t, filepath.Join(testenv.Root(), "docs", "architecture.md"))
	_, table, _ := strings.Cut(page, "| Packages |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for i, row := range strings.Split(table, "\n") {
		names, _, _ := strings.Cut(row, " | ")
		for _, name := range regexp.MustCompile(`\w+`).FindAllString(names, -1) {
			rows[name] = i
		}
	}
	row := func(path string) (int, bool) {
		path, isOurs := strings.CutPrefix(path, "github.com/voln-vp/voln-vp/")
		name, _, _ := strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
		i, listed := rows[name]
		if isOurs && !listed {
			t.Fatalf("the table lacks %s", name)
		}
		return i, isOurs
	}

	graph := testenv.Run(t, testenv.Root(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/voln-vp")
	for line := range strings.Lines(graph) {
		packages := strings.Fields(line)
		from, isOurs := row(packages[0])
		for _, imported := range packages[1:] {
			if to, known := row(imported); isOurs && known && to < from {
				t.Errorf("%s imports %s, from a row above it", packages[0], imported)
			}
		}
	}
}
