package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// notFound is the exit code with which shells and env report a missing program.
const notFound = 127

// Shell starts commands in one directory, environment and wrapper.
type Shell struct {
	Root    string // the project root, absolute
	Dir     string // the working directory, absolute
	Wrapper []string
	Env     map[string]string // added to our own environment
}

// NewShell applies settings in order, each over those before it. Unless one
// allows the network, Cargo, rustup and Go are told not to use it.
func NewShell(root, dir string, settings ...Setting) Shell {
	sh := Shell{Root: root, Dir: resolve(root, dir), Env: map[string]string{}}
	network := false
	for _, setting := range settings {
		if setting.Wrapper != nil {
			sh.Wrapper = *setting.Wrapper
		}
		if setting.Network != nil {
			network = *setting.Network
		}
	}
	if !network {
		// GONOPROXY too, since Go fetches the modules that it lists without the proxy.
		sh.Env = map[string]string{"CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0", "GOPROXY": "off", "GONOPROXY": "none"}
	}
	for _, setting := range settings {
		maps.Copy(sh.Env, setting.Env)
	}
	return sh
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Resolve makes a path absolute against the working directory.
func (sh Shell) Resolve(path string) string { return resolve(sh.Dir, path) }

// Getenv returns a variable as it is handed to the wrapper.
func (sh Shell) Getenv(name string) string {
	value, _ := sh.LookupEnv(name)
	return value
}

// LookupEnv is Getenv, and reports whether the variable is set.
func (sh Shell) LookupEnv(name string) (string, bool) {
	if value, ok := sh.Env[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

// Spec describes the process that runs args inside the wrapper.
func (sh Shell) Spec(args []string) proc.Spec {
	spec := proc.Spec{Args: slices.Concat(sh.Wrapper, args), Dir: sh.Dir, Env: append(os.Environ(), "PWD="+sh.Dir), MayStartDaemons: true}
	if len(sh.Wrapper) > 0 && strings.Contains(sh.Wrapper[0], "/") {
		// One wrapper serves gates in many directories.
		spec.Args[0] = resolve(sh.Root, sh.Wrapper[0])
	}
	for _, name := range slices.Sorted(maps.Keys(sh.Env)) {
		spec.Env = append(spec.Env, name+"="+sh.Env[name])
	}
	return spec
}

// Query returns what a command prints, and leaves no record of it.
func (sh Shell) Query(ctx context.Context, args ...string) ([]byte, error) {
	if err := sh.checkDir(); err != nil {
		return nil, err
	}
	out, err := proc.Output(ctx, sh.Spec(args))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && sh.lacksProgram(exit.Status) {
		err = result.Errorf(result.MissingTool, "%w", err)
	}
	return out, err
}

func (sh Shell) lacksProgram(status proc.Status) bool {
	return len(sh.Wrapper) > 0 && status.Code == notFound
}

func (sh Shell) checkDir() error {
	if info, err := os.Stat(sh.Dir); err != nil || !info.IsDir() {
		return result.Errorf(result.NotVerified, "dir: %s is not a directory", sh.Relative(sh.Dir))
	}
	return nil
}

// Relative returns path as evidence shows it: from the project root, if it lies below it.
func (sh Shell) Relative(path string) string {
	if rel, err := filepath.Rel(sh.Root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// Environ returns the environment as commands see it, inside the wrapper.
func (sh Shell) Environ(ctx context.Context) (map[string]string, error) {
	entries := sh.Spec([]string{"env"}).Env
	if len(sh.Wrapper) > 0 {
		// The first NUL parts the listing from any greeting of the wrapper.
		out, err := sh.Query(ctx, "sh", "-c", `printf '\0'; exec env -0`)
		if err != nil {
			return nil, fmt.Errorf("read the wrapper's environment: %w", err)
		}
		_, out, _ = bytes.Cut(out, []byte{0})
		entries = strings.Split(string(out), "\x00")
	}
	env := map[string]string{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env, nil
}
