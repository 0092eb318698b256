package proof

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

func kaniOptions() options {
	features := []string{
		"unstable-options", "export-json", "concrete-playback", "function-contracts", "loop-contracts",
		"mem-predicates", "quantifiers", "ghost-state", "async-lib", "float-lib", "uninit-checks", "valid-value-checks",
	}
	return options{
		prover: "Kani",
		switches: []string{
			"--all-features", "--no-default-features", "--workspace", "--lib", "--bins", "--tests", "--force-build",
			"--verbose", "-v", "--extra-pointer-checks", "--randomize-layout", "--default-checks",
			"--memory-safety-checks", "--overflow-checks", "--unwinding-checks", "--undefined-function-checks",
		},
		valued: []string{
			"-p", "--package", "--exclude", "-F", "--features", "--bin", "--manifest-path", "--target-dir",
			"--default-unwind", "--solver", "--harness-timeout", "--output-format", "--concrete-playback", "-Z", "--unstable",
		},
		values: map[string][]string{
			"-Z": features, "--unstable": features,
			"--output-format": {"regular"}, "--concrete-playback": {"print"},
			"--solver": {"cadical", "kissat", "minisat", "z3", "cvc5", "bitwuzla"},
		},
		operand: func(word string) bool { return strings.HasSuffix(word, ".rs") },
	}
}

// checkOptions refuses an option that weakens Kani, whether it comes from the
// manifest, the environment or a Cargo.toml, and records those that it allows.
func (g *Kani) checkOptions(ctx context.Context, s *gate.Session) error {
	env, err := s.Environ(ctx)
	if err != nil {
		return err
	}
	sources := map[string][]string{"command": optionsOf(g.Command), "args": g.Args, "KANIFLAGS": strings.Fields(env["KANIFLAGS"])}
	for _, file := range g.cargoManifests(s) {
		if sources[s.Relative(file)], err = cargoKaniFlags(file); err != nil {
			return result.Errorf(result.NotVerified, "%w", err)
		}
	}
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		if err := kaniOptions().check(source, sources[source]); err != nil {
			return err
		}
		if flags := sources[source]; len(flags) > 0 {
			s.Record.Notes = append(s.Record.Notes, result.Note{Topic: "Kani options", Text: strings.Join(flags, " ") + ", from " + source})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		// Kani relies on the compiler for its checks of arithmetic overflow.
		if strings.HasSuffix(name, "RUSTFLAGS") && strings.Contains(strings.ReplaceAll(env[name], "_", "-"), "overflow-checks") {
			return result.Errorf(result.NotVerified, "overflow-checks, from %s, can weaken the proof; remove it", name)
		}
	}
	return nil
}

// cargoManifests lists each Cargo.toml that Kani might take options from.
func (g *Kani) cargoManifests(s *gate.Session) []string {
	dirs := gate.Ancestors(s.Dir)
	args := slices.Concat(g.Command, g.Args)
	for i, arg := range args {
		if file, attached := strings.CutPrefix(arg, "--manifest-path="); attached || i > 0 && args[i-1] == "--manifest-path" {
			dirs = append(dirs, gate.Ancestors(filepath.Dir(s.Path(file)))...)
		}
	}
	var files []string
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "Cargo.toml"))
	}
	for _, source := range s.Sources {
		if file := filepath.Join(s.Root, source); path.Base(source) == "Cargo.toml" && strings.HasPrefix(file, s.Dir+string(filepath.Separator)) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// kaniTable is what Kani reads from a Cargo.toml. A flag is true, false, a
// string or a list of strings.
type kaniTable struct {
	Flags    map[string]any  `toml:"flags"`
	Unstable map[string]bool `toml:"unstable"`
}

// cargoKaniFlags returns the options that a Cargo.toml adds to Kani's command line.
func cargoKaniFlags(file string) (args []string, err error) {
	document, err := textfile.ReadTOML(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !strings.Contains(string(document.Text), "kani") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	type owner struct {
		Metadata struct {
			Kani kaniTable `toml:"kani"`
		} `toml:"metadata"`
	}
	var manifest struct {
		Workspace owner     `toml:"workspace"`
		Package   owner     `toml:"package"`
		Kani      kaniTable `toml:"kani"`
	}
	if err := document.DecodeIgnoring(&manifest, func([]string) bool { return true }); err != nil {
		return nil, err
	}
	for _, table := range []kaniTable{manifest.Workspace.Metadata.Kani, manifest.Package.Metadata.Kani, manifest.Kani} {
		args = append(args, table.args()...)
	}
	return args, nil
}

func (t kaniTable) args() (args []string) {
	for _, name := range slices.Sorted(maps.Keys(t.Flags)) {
		switch value := t.Flags[name].(type) {
		case bool:
			if !value {
				name = "no-" + name
			}
			args = append(args, "--"+name)
		case []any:
			for _, item := range value {
				args = append(args, fmt.Sprintf("--%s=%v", name, item))
			}
		default:
			args = append(args, fmt.Sprintf("--%s=%v", name, value))
		}
	}
	for _, feature := range slices.Sorted(maps.Keys(t.Unstable)) {
		if t.Unstable[feature] {
			args = append(args, "-Z", feature)
		}
	}
	return args
}
