package starter

import (
	"encoding/json"
	"fmt"
	"strings"
)

// These files are not made with text/template, whose use anywhere keeps the
// linker from dropping unused methods, which adds megabytes to the program.

func scenarioText(image guestImage) string {
	return "# Run this with `voln-vp test`. `voln-vp boards` lists the boards.\n" + fmt.Sprintf(`board %s
kernel %q

# Change this to a text that your image prints once it has booted.
expect "ready"
`, image.Board, image.Path)
}

const (
	laterScenarios = "# Once `voln-vp test` passes, boot the image in every run too. Make the gate" + `
# need the one that builds the image.
# [gates.scenarios]
# kind = "scenarios"
`
	onlyScenarios = `[gates.scenarios]
kind = "scenarios"
incremental = true  # no gate builds the image, so one from before the run is accepted
`
	mainArea = `[areas.main]
packages = %s
assumptions = []  # what the checks take for granted
gaps = []         # what they do not show

# [[areas.main.claims]]
# id = "rejects-bad-input"
# text = "Input that is out of range is rejected."
# evidence = ["test:rejects_bad_input"]  # GATE or GATE:CASE
`
)

func (p *project) manifestText() string {
	sections := []string{"# `voln-vp verify` runs these gates and writes a receipt.\nversion = 1\n"}
	add := func(format string, args ...any) { sections = append(sections, fmt.Sprintf(format, args...)) }
	if len(p.Setup) > 0 {
		add("[run]\nsetup = %s  # `voln-vp verify --setup`; gates run offline\n", tomlList(p.Setup, tomlStrings))
	}
	if len(p.Ignore) > 0 {
		add("[source]\n# Untracked build output. Any other file that changes during a run fails it.\nignore = %s\n", tomlStrings(p.Ignore))
	}
	for _, tool := range p.Tools {
		add("[tools.%s]\ncommand = %s\nversion = %s\n", tool.Name, tomlStrings(tool.Command), tomlString(tool.Version))
	}
	for _, g := range p.Gates {
		add("%s", g.text())
	}
	if len(p.Gates) > 0 {
		add(laterScenarios)
	} else {
		add(onlyScenarios)
	}
	packages := p.Packages
	if len(packages) == 0 {
		packages = []string{"."}
	}
	add(mainArea, tomlStrings(packages))
	return strings.Join(sections, "\n")
}

func (g draftGate) text() string {
	lines := []string{"[gates." + g.Name + "]"}
	if g.Format == "" {
		lines = append(lines, `kind = "command"`)
	} else {
		lines = append(lines, `kind = "tests"`, "format = "+tomlString(g.Format))
	}
	lines = append(lines, "command = "+tomlStrings(g.Command))
	if g.Dir != "" {
		lines = append(lines, "dir = "+tomlString(g.Dir))
	}
	if len(g.Needs) > 0 {
		lines = append(lines, "needs = "+tomlStrings(g.Needs))
	}
	if g.Unready != "" {
		return "# Left out because " + g.Unready + ".\n# " + strings.Join(lines, "\n# ") + "\n"
	}
	return strings.Join(lines, "\n") + "\n"
}

// tomlString spells a string as JSON does, which is also TOML's spelling.
func tomlString(value string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Every string has a spelling.
	return strings.TrimSuffix(text.String(), "\n")
}

func tomlStrings(values []string) string { return tomlList(values, tomlString) }

func tomlList[T any](values []T, spell func(T) string) string {
	spelt := make([]string, len(values))
	for i, value := range values {
		spelt[i] = spell(value)
	}
	return "[" + strings.Join(spelt, ", ") + "]"
}
