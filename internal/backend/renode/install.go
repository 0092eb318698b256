package renode

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// LauncherVariable names the setting that says which Renode to use.
const LauncherVariable = "VOLN_VP_RENODE"

// ownPrefix returns where `make setup` installs Renode, or "" where the user has no cache.
func ownPrefix() string {
	if cacheHome() == "" {
		return ""
	}
	return filepath.Join(cacheHome(), "tools", "renode")
}

func howToInstall() string {
	const anyBuild = "put a .NET build of Renode 1.16 on PATH or in " + LauncherVariable
	if ownPrefix() == "" {
		return anyBuild
	}
	create := proc.Quote([]string{"micromamba", "create", "-p", ownPrefix(), "-c", "conda-forge", "renode-cli=1.16.1"})
	return fmt.Sprintf("install it with `%s`, or %s", create, anyBuild)
}

// Install is a Renode on this host.
type Install struct {
	Launcher string   // the `renode` program
	Root     string   // the directory that holds platforms/ and scripts/
	Env      []string // what the launcher needs beyond our environment
	identity string   // changes when Renode does
}

// Find looks for Renode in its setting, on PATH, and where `make setup` installs it.
func Find() (Install, error) {
	if chosen := os.Getenv(LauncherVariable); chosen != "" {
		launcher, err := exec.LookPath(chosen)
		if err != nil {
			return Install{}, result.Errorf(result.MissingTool, "%s is %q, which is not an executable file", LauncherVariable, chosen)
		}
		return describe(launcher)
	}
	candidates := []string{"renode"}
	if prefix := ownPrefix(); prefix != "" {
		candidates = append(candidates, filepath.Join(prefix, "bin", "renode"))
	}
	for _, candidate := range candidates {
		if launcher, err := exec.LookPath(candidate); err == nil {
			return describe(launcher)
		}
	}
	return Install{}, result.Errorf(result.MissingTool, "Renode is not installed; %s", howToInstall())
}

func describe(launcher string) (Install, error) {
	launcher, err := filepath.Abs(launcher)
	if err != nil {
		return Install{}, err
	}
	target, err := filepath.EvalSymlinks(launcher)
	if err != nil {
		return Install{}, err
	}
	bin := filepath.Dir(target)
	prefix := filepath.Dir(bin)
	in := Install{Launcher: launcher, Root: bin}
	assemblies := filepath.Join(prefix, "libexec", "renode-cli")
	switch {
	case isDir(assemblies):
		// conda-forge's launcher expects an activated environment.
		in.Root = filepath.Join(prefix, "share", "renode-cli")
		in.Env = []string{"CONDA_PREFIX=" + prefix, "DOTNET_ROOT=" + filepath.Join(prefix, "lib", "dotnet")}
	case !isDir(filepath.Join(bin, "platforms")) && isDir("/opt/renode/platforms"):
		// Renode's own packages put only a script on PATH.
		in.Root = "/opt/renode"
		fallthrough
	default:
		assemblies = filepath.Join(in.Root, "bin")
	}
	for _, path := range []string{target, filepath.Join(assemblies, "Infrastructure.dll")} {
		if info, err := os.Stat(path); err == nil {
			in.identity += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return in, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
