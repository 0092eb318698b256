package covered

import (
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

const cargoReport = "${VOLN_VP_OUT}/llvm-cov.json"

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

func (c *Cargo) setEnv(s *gate.Session) {
	// Branch coverage is an unstable option of rustc.
	if _, set := s.LookupEnv("RUSTC_BOOTSTRAP"); !set {
		s.Env["RUSTC_BOOTSTRAP"] = "1"
	}
	s.Env["CARGO_LLVM_COV_SETUP"] = "no" // It would download LLVM's tools.
	if c.TargetDir != "" {
		s.Env["CARGO_LLVM_COV_TARGET_DIR"] = s.Path(c.TargetDir)
	}
}
