// Package gate is the contract between the runner and the kinds of gate: the
// keys that all gates share, and the session in which one gate runs.
package gate

import (
	"context"
	"fmt"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Kind is one gate of a manifest. It is a pointer to a struct that embeds
// Common and adds its own keys as fields with toml tags.
type Kind interface {
	// Keys returns the keys that all gates share. Common provides it.
	Keys() *Common
	// Validate checks the kind's own keys and touches no file. It reports with Invalid.
	Validate(Project) error
	// Programs returns the commands that Run will start, or their first words.
	// They decide which pinned tools are checked before the gate runs.
	Programs() [][]string
	// Outputs returns the patterns of the files that the kind's own keys name as
	// made in the run. Like artifacts, they are no source.
	Outputs() []string
	// Run does the work and describes it in the session's Record. The gate
	// passes if Run returns nil, no case failed and every artifact is fresh.
	Run(context.Context, *Session) error
}

// Common has the keys that every gate takes.
type Common struct {
	Kind        string            `toml:"kind"`
	Dir         string            `toml:"dir"`
	Needs       []string          `toml:"needs"`
	Timeout     textfile.Duration `toml:"timeout"`
	Tools       []string          `toml:"tools"`
	Artifacts   []string          `toml:"artifacts"`
	Incremental bool              `toml:"incremental"`
	Setting
}

// Setting is where commands run. The manifest has one for the whole run, which
// a gate or a tool may override.
type Setting struct {
	// Wrapper is nil to inherit the run's, and empty for none.
	Wrapper *[]string         `toml:"wrapper"`
	Env     map[string]string `toml:"env"`
	Network *bool             `toml:"network"`
}

// Keys implements Kind.
func (c *Common) Keys() *Common { return c }

// Programs implements Kind for a gate that starts no process.
func (c *Common) Programs() [][]string { return nil }

// Outputs implements Kind for a gate that names no file of its own.
func (c *Common) Outputs() []string { return nil }

// Project is what a gate may refer to while it is validated.
type Project struct {
	Gates []string
	Areas []string
}

// KeyError is a fault in one key of a gate.
type KeyError struct {
	Key []string // below the gate's table
	Err error
}

func (e *KeyError) Error() string { return strings.Join(e.Key, ".") + " " + e.Err.Error() }
func (e *KeyError) Unwrap() error { return e.Err }

// Invalid reports a fault in a key such as "command" or "accept.0.reason", so
// that the message can give its line. The text follows the key's name.
func Invalid(key, format string, args ...any) error {
	return &KeyError{Key: strings.Split(key, "."), Err: fmt.Errorf(format, args...)}
}

// ValidateCommand checks that a key holds a program and its arguments.
func ValidateCommand(key string, args []string) error {
	if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
		return Invalid(key, `must list a program and its arguments, such as ["make", "check"]`)
	}
	if len(args) == 1 && strings.Contains(args[0], " ") && !strings.Contains(args[0], "/") {
		return Invalid(key, `is not split by a shell; write each word apart, or use ["sh", "-c", %q]`, args[0])
	}
	return nil
}
