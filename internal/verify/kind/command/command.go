// Package command is the gate that passes when a command exits with 0.
package command

import (
	"context"

	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Gate runs a formatter, a linter or a build.
type Gate struct {
	gate.Common
	Command []string `toml:"command"`
}

// Validate implements gate.Kind.
func (g *Gate) Validate(gate.Project) error { return gate.ValidateCommand("command", g.Command) }

// Programs implements gate.Kind.
func (g *Gate) Programs() [][]string { return [][]string{g.Command} }

// Run implements gate.Kind.
func (g *Gate) Run(ctx context.Context, s *gate.Session) error {
	out, err := s.Exec(ctx, gate.Command{Args: g.Command})
	if err != nil {
		return err
	}
	return out.Err()
}
