package covered

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

const (
	cargoReport    = "${VOLN_VP_OUT}/llvm-cov.json"
	targetVariable = "CARGO_LLVM_COV_TARGET_DIR"
)

// Cargo says how to run cargo-llvm-cov.
type Cargo struct {
	Args      []string `toml:"args"`
	Toolchain string   `toml:"toolchain"` // rustup's name for it
	TargetDir string   `toml:"target_dir"`
}

func (c *Cargo) validate() error {
	for _, arg := range c.Args {
		flag, _, _ := strings.Cut(arg, "=")
		switch flag {
		case "--":
			return nil
		case "--no-clean", "--no-report", "--no-run":
			return gate.Invalid("cargo.args", "has %s, with which the profiles of earlier runs would count", flag)
		case "--ignore-filename-regex":
			return gate.Invalid("cargo.args", "has %s; use exclude, which takes a reason and is listed", flag)
		case "--lcov", "--cobertura", "--codecov", "--text", "--html", "--open", "--json", "--output-path", "--summary-only", "--branch":
			return gate.Invalid("cargo.args", "has %s, but the gate chooses the report itself", flag)
		}
	}
	return nil
}

// refuseOldProfiles is for a manifest that writes its own cargo-llvm-cov command.
func refuseOldProfiles(key string, command []string) error {
	if slices.Contains(command, "llvm-cov") && slices.Contains(command, "--no-clean") {
		return gate.Invalid(key, "has --no-clean, with which the profiles of earlier runs would count")
	}
	return nil
}

func (c *Cargo) command() []string {
	command := []string{"cargo"}
	if c.Toolchain != "" {
		command = append(command, "+"+strings.TrimPrefix(c.Toolchain, "+"))
	}
	return slices.Concat(command, []string{"llvm-cov", "--branch", "--json", "--output-path", cargoReport}, c.Args)
}

// setEnv also returns what to call once the command has ended.
func (c *Cargo) setEnv(s *gate.Session) (cleanUp func(), err error) {
	// Branch coverage is an unstable option of rustc.
	if _, set := s.LookupEnv("RUSTC_BOOTSTRAP"); !set {
		s.Env["RUSTC_BOOTSTRAP"] = "1"
	}
	s.Env["CARGO_LLVM_COV_SETUP"] = "no" // It would download LLVM's tools.
	if c.TargetDir != "" {
		s.Env[targetVariable] = s.Path(c.TargetDir)
	}
	if !strings.Contains(s.Dir+s.Getenv(targetVariable)+s.Getenv("CARGO_TARGET_DIR"), ",") {
		return func() {}, nil
	}

	// llvm-profdata takes a comma in a profile's path for a separator, so the profiles get another path.
	scratch, remove, err := proc.TempDir("voln-vp-coverage")
	if err != nil {
		return nil, err
	}
	alias := filepath.Join(scratch, "target")
	if chosen := s.Getenv(targetVariable); chosen != "" {
		if err := cmp.Or(os.MkdirAll(s.Path(chosen), 0o777), os.Symlink(s.Path(chosen), alias)); err != nil {
			remove()
			return nil, err
		}
	}
	s.Env[targetVariable], s.Env["LLVM_PROFILE_FILE_NAME"] = alias, "tests-%p-%m.profraw"
	return remove, nil
}
