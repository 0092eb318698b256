package receipt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/source"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

// Difference is how a second receipt differs from a first. Times and logs are left out.
type Difference struct {
	Same    bool                `json:"same"`
	Source  []result.FileChange `json:"source"`
	Changes []FactChange        `json:"changes"`
}

// FactChange is one fact that differs. From is empty for a new one, and To for one that is gone.
type FactChange struct {
	Topic string `json:"topic"`
	Name  string `json:"name"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// fact names something that a receipt states.
type fact struct{ topic, name string }

// Diff compares two receipts.
func Diff(from, to *Sealed) Difference {
	d := Difference{Source: append([]result.FileChange{}, source.Compare(from.Index, to.Index)...), Changes: []FactChange{}}
	before, after := facts(&from.Receipt), facts(&to.Receipt)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for f := range all {
		if before[f] != after[f] {
			d.Changes = append(d.Changes, FactChange{Topic: f.topic, Name: f.name, From: before[f], To: after[f]})
		}
	}
	slices.SortFunc(d.Changes, func(a, b FactChange) int { return strings.Compare(a.Topic+" "+a.Name, b.Topic+" "+b.Name) })
	d.Same = len(d.Source)+len(d.Changes) == 0
	return d
}

func (d Difference) String() string {
	if d.Same {
		return "The receipts have the same source, tools and results.\n"
	}
	var text strings.Builder
	for _, c := range d.Source {
		fmt.Fprintf(&text, "source %s: %s\n", c.Path, c.Change)
	}
	for _, c := range d.Changes {
		switch {
		case c.From == "":
			fmt.Fprintf(&text, "%s %s: added: %s\n", c.Topic, c.Name, c.To)
		case c.To == "":
			fmt.Fprintf(&text, "%s %s: removed: %s\n", c.Topic, c.Name, c.From)
		default:
			fmt.Fprintf(&text, "%s %s: %s -> %s\n", c.Topic, c.Name, c.From, c.To)
		}
	}
	return summary.Printable(text.String())
}

type factSheet map[fact]string

// add keeps every value of a name that is stated more than once.
func (sheet factSheet) add(topic, name, value string) {
	f := fact{topic, name}
	if sheet[f] != "" {
		value = sheet[f] + ", " + value
	}
	sheet[f] = value
}

func facts(r *result.Receipt) factSheet {
	sheet := factSheet{}
	sheet.add("run", "outcome", summary.Verdict(r))
	sheet.add("run", "selection", strings.Join(r.Selection.Names, " "))
	sheet.add("run", "voln-vp", r.Verifier.Version)
	sheet.add("run", "host", r.Verifier.OS+"/"+r.Verifier.Arch)
	if r.Source.Git != nil {
		sheet.add("git", "commit", r.Source.Git.Commit)
	}
	if r.Signer != nil {
		sheet.add("run", "signer", r.Signer.KeyID)
	}
	for _, lock := range r.Locks {
		sheet.add("lock", lock.Path, lock.SHA256)
	}
	for _, tool := range r.Tools {
		sheet.add("tool", tool.Name, tool.Reported)
		if tool.Binary != nil {
			sheet.add("tool", tool.Name+" binary", tool.Binary.SHA256)
		}
	}
	for i := range r.Gates {
		sheet.addGate(&r.Gates[i])
	}
	for _, area := range r.Areas {
		for _, p := range area.Packages {
			sheet.add("package", p.Name, "in "+area.Name)
		}
		for _, claim := range area.Claims {
			sheet.add("claim", claim.ID, string(claim.State))
			sheet.add("claim", claim.ID+" text", claim.Text)
			sheet.add("claim", claim.ID+" evidence", strings.Join(claim.Evidence, ", "))
		}
		for _, text := range area.Assumptions {
			sheet.add("assumption", fmt.Sprintf("%q", text), "in "+area.Name)
		}
		for _, text := range area.Gaps {
			sheet.add("gap", fmt.Sprintf("%q", text), "in "+area.Name)
		}
	}
	return sheet
}

func (sheet factSheet) addGate(g *result.Gate) {
	sheet.add("gate", g.Name, g.Verdict())
	for _, command := range g.Commands {
		// Kinds hand their tools paths in the receipt, which differ from run to run.
		if line := proc.Quote(slices.Concat(command.Wrapper, command.Args)); !strings.Contains(line, "/gates/"+g.Name+"/out") {
			sheet.add("command", g.Name, line)
		}
	}
	for _, c := range g.Cases {
		sheet.add("case", g.Name+":"+strings.TrimPrefix(c.Suite+"."+c.Name, "."), string(c.Outcome))
	}
	for _, q := range g.Qualifications {
		sheet.add("qualification", g.Name+":"+q.Case, summary.Qualification(q))
	}
	for _, artifact := range g.Artifacts {
		sheet.add("artifact", g.Name+":"+artifact.Path, artifact.SHA256)
	}
	for _, figures := range g.Coverage {
		sheet.add("coverage", strings.TrimSuffix(g.Name+":"+figures.Area, ":"), summary.Coverage(figures))
	}
	for _, budget := range g.Budgets {
		sheet.add("budget", g.Name+":"+budget.Name, summary.Budget(budget))
	}
}
