// Package manpage writes voln-vp(1) from the commands themselves, so that it cannot fall behind them.
package manpage

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// ending has the sections that belong to no command.
//
//go:embed ending.roff
var ending string

// Page returns the roff source of a page for root and all commands below it.
func Page(root *cobra.Command) string {
	var p page
	version, _, _ := strings.Cut(root.Version, " ")
	fmt.Fprintf(&p, ".TH %s 1 \"\" \"%s\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n", escape(strings.ToUpper(root.Name())), escape(version))
	fmt.Fprintf(&p, ".SH NAME\n%s \\- %s\n", escape(root.Name()), escape(root.Short))
	fmt.Fprintf(&p, ".SH SYNOPSIS\n.B %s\n.I COMMAND\n.RI [ ARGUMENT ...]\n", escape(root.Name()))
	p.example(root.Example)
	p.WriteString(".SH OPTIONS\n")
	p.flags(root)
	p.WriteString(".SH COMMANDS\n")
	p.commands(root)
	return p.String() + ending
}

type page struct{ strings.Builder }

func (p *page) commands(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		if cmd.Runnable() {
			fmt.Fprintf(p, ".SS %s %s\n", escape(parent.CommandPath()), escape(cmd.Use))
			p.text(cmp.Or(cmd.Long, cmd.Short+"."))
			p.example(cmd.Example)
			p.flags(cmd)
		}
		p.commands(cmd)
	}
}

// text writes paragraphs. One that is indented keeps its lines.
func (p *page) text(text string) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") || strings.Contains("\n"+paragraph, "\n\t") {
			p.example(paragraph)
		} else {
			fmt.Fprintf(p, ".PP\n%s\n", escape(paragraph))
		}
	}
}

func (p *page) example(text string) {
	if text != "" {
		fmt.Fprintf(p, ".PP\n.EX\n%s\n.EE\n.nh\n", escape(text))
	}
}

func (p *page) flags(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		value, usage := pflag.UnquoteUsage(flag)
		fmt.Fprintf(p, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", escape(names), escape(value), escape(usage))
	})
}

// escape keeps text from being read as requests, and keeps what users copy in ASCII.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "\t", "    ", "\n.", "\n\\&.").Replace("\n" + text)[1:]
}
