package manpage

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestPageHasEachCommandAsText(t *testing.T) {
	run := func(*cobra.Command, []string) {}
	leaf := &cobra.Command{Use: "check DIR", Long: ".voln-vp is 'kept'\n.so a\\b", Example: "  tool check --all", Run: run}
	leaf.Flags().StringP("key", "k", "", "sign with `FILE`")
	group, root := &cobra.Command{Use: "receipt"}, &cobra.Command{Use: "tool", Version: "v1 (commit a)"}
	group.AddCommand(leaf)
	root.AddCommand(group, &cobra.Command{Use: "secret", Hidden: true, Run: run})

	page := Page(root)
	want := `.SS tool receipt check DIR
.PP
\&.voln\-vp is \(aqkept\(aq
\&.so a\eb
.PP
.EX
  tool check \-\-all
.EE
.nh
.TP
\fB\-k, \-\-key\fR \fIFILE\fR
sign with FILE
.SH EXIT STATUS`
	if !strings.Contains(page, want) || strings.Contains(page, "secret") {
		t.Errorf("got:\n%s", page)
	}
}
