// Package adapter runs a project's own backends. An adapter owns its verdict,
// which is passed on as its exit code.
package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Call is one use of an adapter's verb.
type Call struct {
	Backend     *board.Backend
	Board, Verb string
	Root        string
	Args        []string
	Env         []string // added to ours
	Unset       []string // names taken from ours

	// Stdin is set only where a person may type to the adapter.
	Stdin          *os.File
	Stdout, Stderr io.Writer
}

// Command returns the call's command line.
func (c Call) Command() []string { return append([]string{c.Backend.Script(c.Verb)}, c.Args...) }

// Check reports a verb that the manifest lists but that cannot be run.
func (c Call) Check() error {
	if _, err := (proc.Spec{Args: c.Command()}).Find(); err != nil {
		return result.Errorf(result.Unresolved, "%w", c.Backend.File.Errorf([]string{"verbs"}, "the verb %s is listed, but %w", c.Verb, err))
	}
	return nil
}

// Run runs the adapter to its end, and leaves none of its processes behind.
func (c Call) Run(ctx context.Context) error {
	if err := c.Check(); err != nil {
		return err
	}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(c.Unset, name)
	})
	spec := proc.Spec{
		Args:   c.Command(),
		Env:    slices.Concat(inherited, c.Env, []string{"VOLN_VP_ROOT=" + c.Root, "VOLN_VP_BOARD=" + c.Board, "VOLN_VP_VERB=" + c.Verb}),
		Stdout: c.Stdout, Stderr: c.Stderr, MayStartDaemons: true,
	}
	if c.Stdin != nil {
		spec.Stdin, spec.Foreground = c.Stdin, true
	}
	status, err := proc.Run(ctx, spec)
	switch {
	case errors.Is(err, syscall.ENOEXEC), errors.Is(err, syscall.ENOENT):
		return result.Errorf(result.Unresolved, "%s:1: the script names no interpreter that is installed; start it with a line such as #!/bin/sh, with no CR at its end", spec.Args[0])
	case err != nil:
		return fmt.Errorf("the adapter %s: %w", c.Backend.Name, err)
	case status.Code != 0:
		return result.PassOn(result.AdapterFailed, status.Code, "the adapter %s %v", c.Backend.Name, status)
	default:
		return nil
	}
}
