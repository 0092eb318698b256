package proof

import (
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// options lists those of a prover's options that leave a proof as strong as it
// was. Listing these, and not the ones that weaken, makes a new option fail safe.
type options struct {
	prover string
	// switches take no value, and valued take one.
	switches, valued []string
	// values restricts what some of valued may be given.
	values map[string][]string
	// operand reports whether a word that is no option may stand by itself.
	operand func(word string) bool
}

// check refuses the first of args that is not listed. source says where they come from.
func (o options) check(source string, args []string) error {
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		name, value, attached := strings.Cut(word, "=")
		if len(word) > 2 && word[0] == '-' && word[1] != '-' {
			name, value, attached = word[:2], strings.TrimPrefix(word[2:], "="), true
		}
		switch {
		case !strings.HasPrefix(word, "-") && o.operand != nil && o.operand(word), slices.Contains(o.switches, word):
			continue
		case name == "--unwind" || name == "--harness" || name == "--function":
			return result.Errorf(result.NotVerified, "%s, from %s, is the gate's own to give; use its keys harnesses and unwind", name, source)
		case !slices.Contains(o.valued, name):
		case !attached && (len(args) == 0 || strings.HasPrefix(args[0], "-")):
			return result.Errorf(result.NotVerified, "%s, from %s, needs a value", word, source)
		default:
			if !attached {
				value, word, args = args[0], word+" "+args[0], args[1:]
			}
			if allowed, restricted := o.values[name]; !restricted || slices.Contains(allowed, value) {
				continue
			}
		}
		return result.Errorf(result.NotVerified, "%s, from %s, weakens the proof or is not known to leave %s's checks and report whole; remove it", word, source, o.prover)
	}
	return nil
}

// optionsOf returns a command from its first option on. What comes before names the program.
func optionsOf(command []string) []string {
	if at := slices.IndexFunc(command, func(word string) bool { return strings.HasPrefix(word, "-") }); at >= 0 {
		return command[at:]
	}
	return nil
}
