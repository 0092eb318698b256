package renode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// assembly is C# that Renode has compiled.
type assembly struct {
	source  string
	code    []byte
	version string // of the Renode that compiled it
}

// compileError is what the compiler said of a source that it refused.
type compileError string

func (e compileError) Error() string { return string(e) }

// compile returns source as an assembly, from the cache if it is there.
// name stands for the source in messages.
func compile(ctx context.Context, in Install, name, source string) (assembly, error) {
	cached := cacheEntry("assembly", in.identity, source)
	if stored, ok := cached.load(); ok {
		version, code, _ := bytes.Cut(stored, []byte{0})
		return assembly{source: source, code: code, version: string(version)}, nil
	}
	h, err := newHome()
	if err != nil {
		return assembly{}, err
	}
	defer h.remove()
	if err := os.WriteFile(h.path(sourceFile), []byte(source), 0o600); err != nil {
		return assembly{}, err
	}
	var output bytes.Buffer
	status, err := proc.Run(ctx, proc.Spec{
		Args: plainCommand(in.Launcher, nil, "quit"),
		Env:  h.environ(in), Dir: neutralDir, Stdout: &output, Stderr: &output,
	})
	if err != nil {
		return assembly{}, err
	}
	said := strings.ReplaceAll(output.String(), h.path(sourceFile), name)
	code, err := os.ReadFile(h.compiled(source))
	if err != nil {
		if errs := regexp.MustCompile(`(?m)^.*\berror CS\d+:[^\r\n]*`).FindAllString(said, 10); errs != nil {
			return assembly{}, compileError(strings.Join(errs, "\n"))
		}
		var tail proc.Tail
		fmt.Fprint(&tail, said)
		return assembly{}, result.PassOn(result.EmulatorFailed, status.Code, "Renode (%s) %v before it had compiled %s: %s", in.Launcher, status, name, tail.String())
	}
	a := assembly{source: source, code: nameAfter(source, code), version: "Renode"}
	if found := regexp.MustCompile(`Renode, version ([^\r\n]+)`).FindStringSubmatch(said); found != nil {
		a.version += " " + found[1]
	}
	// A Renode that died may have written only a part.
	if status.Code == 0 {
		cached.store(append([]byte(a.version+"\x00"), a.code...))
	}
	return a, nil
}

// nameAfter replaces the random name that Renode gives an assembly with one
// that follows from its source, since a snapshot refers to its types by that name.
func nameAfter(source string, code []byte) []byte {
	const nameLength = 36
	random := regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.dll`)
	return random.ReplaceAllLiteral(code, []byte(digest(source)[:nameLength]+".dll"))
}

// compileHost compiles our own C#, which only an unsuitable Renode refuses.
func compileHost(ctx context.Context, in Install, source string) (assembly, error) {
	host, err := compile(ctx, in, "voln-vp's host", source)
	if refused, ok := errors.AsType[compileError](err); ok {
		first, _, _ := strings.Cut(string(refused), "\n")
		return assembly{}, result.Errorf(result.MissingTool, "%s is a Renode that voln-vp cannot drive (%s); %s", in.Launcher, first, howToInstall())
	}
	return host, err
}

// compileFile compiles a user's peripheral.
func compileFile(ctx context.Context, in Install, path string) (assembly, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return assembly{}, result.Errorf(result.Unresolved, "%w", err)
	}
	compiled, err := compile(ctx, in, path, string(source))
	if _, ok := errors.AsType[compileError](err); ok {
		return assembly{}, result.Errorf(result.Unresolved, "%s does not compile:\n%w", filepath.Base(path), err)
	}
	return compiled, err
}

// neutralDir is where Renode starts, since its Monitor refuses a directory whose name has a semicolon.
const neutralDir = "/"

// plainCommand has Renode's own Monitor, which opens no port in this mode,
// compile the home's source and run a last command. Renode types an -e into its
// line editor, which would alter a path, so that comes by the environment.
func plainCommand(launcher string, args []string, last string) []string {
	const include = `python "monitor.Parse(System.Environment.GetEnvironmentVariable('` + includeVariable + `'))"`
	command := append([]string{launcher, "--console", "--disable-gui", "--plain", "--hide-log"}, args...)
	return append(command, "-e", include, "-e", last)
}
