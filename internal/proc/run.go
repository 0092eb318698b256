package proc

import (
	"bytes"
	"context"
	"fmt"
	"strings"
)

// Run runs a process to its end. If ctx ends first, the process is stopped and
// the error is the context's cause. An exit code is never an error.
func Run(ctx context.Context, spec Spec) (Status, error) {
	if ctx.Err() != nil {
		return Status{Code: 1}, context.Cause(ctx)
	}
	p, err := Start(spec)
	if err != nil {
		return Status{Code: 1}, err
	}
	select {
	case <-p.Done():
		return p.Wait()
	case <-ctx.Done():
		status, _ := p.Stop()
		return status, context.Cause(ctx)
	}
}

// ExitError is the failure of a process that Output ran.
type ExitError struct {
	Args   []string
	Status Status
	Stderr string // its end
}

func (e *ExitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("`%s` %v: %s", Quote(e.Args), e.Status, e.Stderr), ": ")
}

// Output runs a query and returns its standard output. Any exit code but 0 is an *ExitError.
func Output(ctx context.Context, spec Spec) ([]byte, error) {
	var stdout bytes.Buffer
	var stderr Tail
	spec.Stdout, spec.Stderr = &stdout, &stderr
	status, err := Run(ctx, spec)
	if err == nil && status.Code != 0 {
		err = &ExitError{Args: spec.Args, Status: status, Stderr: stderr.String()}
	}
	return stdout.Bytes(), err
}

// Tail is a writer that keeps the last 2 KiB, for messages.
type Tail struct{ kept []byte }

func (t *Tail) Write(p []byte) (int, error) {
	const limit = 2 << 10
	t.kept = append(t.kept, p[max(0, len(p)-limit):]...)
	t.kept = t.kept[max(0, len(t.kept)-limit):]
	return len(p), nil
}

func (t *Tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "")) }

// Quote returns args as a command line that a POSIX shell reads back unchanged.
func Quote(args []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,./:@%"
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; arg == "" || strings.Trim(arg, plain) != "" {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
