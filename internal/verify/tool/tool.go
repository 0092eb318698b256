// Package tool finds out which program a pinned tool is, and whether it has the pinned version.
package tool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
)

// timeout is long because a wrapper may first have to build its environment.
const timeout = 10 * time.Minute

// insideWrapper names and hashes the program where the wrapper finds it, which
// may be another file system. Its NULs part the tool's words from the wrapper's.
const insideWrapper = `path=$(command -v "$1") || exit 127
path=$(readlink -f "$path" 2>/dev/null)
printf '\0%s\0%.64s\0' "$path" "$(sha256sum 2>/dev/null <"$path")"
printf '\0' >&2
exec "$@"`

// Identify runs a tool's command in sh and compares what it prints with the pin.
// The record is filled either way.
func Identify(ctx context.Context, name string, pin manifest.Tool, sh gate.Shell, binaries *gate.Binaries) (result.Tool, error) {
	ctx, cancel := gate.WithTimeout(ctx, timeout)
	defer cancel()
	record := result.Tool{Name: name, Command: pin.Command, Wrapper: sh.Wrapper, Version: pin.Version, Outcome: result.Pass}
	output, err := ask(ctx, &record, sh, binaries)
	if err == nil {
		var matches bool
		if record.Reported, matches = Match(output, pin.Version); !matches {
			err = result.Errorf(result.NotVerified, "the manifest pins version %s, but `%s` reports %q", pin.Version, proc.Quote(pin.Command), record.Reported)
		}
	}
	if err != nil {
		record.Outcome, record.Reason, err = result.Fail, err.Error(), fmt.Errorf("tool %s: %w", name, err)
	}
	return record, err
}

// ask sets the record's binary, and returns what the tool printed: on stdout or, failing that, on stderr.
func ask(ctx context.Context, record *result.Tool, sh gate.Shell, binaries *gate.Binaries) (string, error) {
	args, wrapped := record.Command, len(sh.Wrapper) > 0
	if wrapped {
		args = slices.Concat([]string{"sh", "-c", insideWrapper, "sh"}, args)
	}
	spec := sh.Spec(args)
	program, err := spec.Find()
	if err != nil {
		return "", err
	}
	var stdout, stderr head
	spec.Stdout, spec.Stderr = &stdout, &stderr
	status, err := proc.Run(ctx, spec)
	if err != nil {
		return "", err
	}
	out, diagnostics := stdout.String(), stderr.String()
	if parts := strings.SplitN(out, "\x00", 4); wrapped && len(parts) == 4 {
		if out = parts[3]; parts[2] != "" {
			record.Binary = &result.HashedFile{Path: parts[1], SHA256: parts[2]}
		}
		diagnostics = diagnostics[strings.IndexByte(diagnostics, 0)+1:]
	} else if !wrapped {
		record.Binary = binaries.Identify(behindRustup(ctx, sh, program))
	}
	diagnostics = strings.TrimSpace(diagnostics)
	switch {
	case status.Code == 127 && wrapped:
		return "", result.Errorf(result.MissingTool, "%s was not found inside the wrapper `%s`", record.Command[0], proc.Quote(sh.Wrapper))
	case status.Code == 127 || status.Code != 0 && (strings.Contains(diagnostics, "no such command") || strings.Contains(diagnostics, "is not installed")):
		// The words are those of Cargo for a plug-in, and of rustup for a component.
		return "", result.Errorf(result.MissingTool, "`%s` is not installed: %.300s", proc.Quote(record.Command), diagnostics)
	case status.Code != 0:
		return "", result.Errorf(result.NotVerified, "`%s` %v: %.300s", proc.Quote(record.Command), status, diagnostics)
	}
	return cmp.Or(strings.TrimSpace(out), diagnostics), nil
}

// behindRustup returns the program that rustup's proxy would run, since the proxy is the same for every version.
func behindRustup(ctx context.Context, sh gate.Shell, program string) string {
	rustup := filepath.Join(filepath.Dir(program), "rustup")
	proxy, err := os.Stat(program)
	if manager, statErr := os.Stat(rustup); err != nil || statErr != nil || !os.SameFile(proxy, manager) {
		return program
	}
	out, err := sh.Query(ctx, rustup, "which", filepath.Base(program))
	if err != nil {
		return program
	}
	return strings.TrimSpace(string(out))
}

// head keeps the first 64 KiB that are written to it.
type head struct{ kept bytes.Buffer }

func (h *head) Write(p []byte) (int, error) {
	h.kept.Write(p[:min(len(p), 64<<10-h.kept.Len())])
	return len(p), nil
}

func (h *head) String() string { return h.kept.String() }
