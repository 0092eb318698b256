package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/result"
)

// needsCommand runs a command that only groups others. A script that forgets
// the verb has checked nothing, so help alone must not exit with 0.
func needsCommand(cmd *cobra.Command, _ []string) error {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return result.Errorf(result.BadInput, "%s needs one of: %s\nSee '%s --help'.", cmd.Name(), strings.Join(names, ", "), cmd.CommandPath())
}

// refuseEmpty keeps an unset variable in a script from turning a flag off.
func refuseEmpty(cmd *cobra.Command, name string) error {
	if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
		return result.Errorf(result.BadInput, "--%s is empty; is a variable unset?", name)
	}
	return nil
}

// isAmong reports whether path is the same file as one of others.
func isAmong(path string, others []string) bool {
	file, err := os.Stat(path)
	for _, other := range others {
		if info, otherErr := os.Stat(other); cmp.Or(err, otherErr) == nil && os.SameFile(file, info) {
			return true
		}
	}
	return false
}
