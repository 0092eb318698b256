package hardware

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// OptionEL is the option that, set to 1, has the secure monitor enter the
// guest at EL1 rather than EL2. Every other option is for the board's models.
const OptionEL = "el"

// Config holds the value of each of a board's options.
type Config map[string]string

// String lists the options in name order, as they are typed.
func (c Config) String() string {
	pairs := make([]string, 0, len(c))
	for _, name := range slices.Sorted(maps.Keys(c)) {
		pairs = append(pairs, name+"="+c[name])
	}
	return strings.Join(pairs, " ")
}

// Configure checks the user's choices and adds the defaults of the other options.
func (m *Machine) Configure(chosen map[string]string) (Config, error) {
	config := make(Config, len(m.Options))
	for name, option := range m.Options {
		config[name] = string(option.Default)
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		option, known := m.Options[name]
		switch {
		case len(m.Options) == 0:
			return nil, fmt.Errorf("board %s has no options, so %s cannot be set", m.Source.Board, name)
		case !known:
			return nil, fmt.Errorf("board %s has no option %q%s", m.Source.Board, name, textfile.Suggest(name, slices.Sorted(maps.Keys(m.Options))))
		case !option.accepts(Value(chosen[name])):
			return nil, fmt.Errorf("option %s of board %s takes %s, not %q", name, m.Source.Board, option.choices(), chosen[name])
		}
		config[name] = chosen[name]
	}
	return config, nil
}

func (o Option) accepts(value Value) bool {
	return len(o.Values) == 0 || slices.Contains(o.Values, value)
}

func (o Option) choices() string {
	words := make([]string, len(o.Values))
	for i, value := range o.Values {
		words[i] = string(value)
	}
	return strings.Join(words, " or ")
}
