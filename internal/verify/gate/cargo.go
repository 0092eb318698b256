package gate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// cargoBuild reads what a Cargo command line selects. It is nil for any other command.
func cargoBuild(args []string, getenv func(string) string) *result.CargoBuild {
	if filepath.Base(args[0]) != "cargo" {
		return nil
	}
	build := &result.CargoBuild{DefaultFeatures: true}
	for rest := args[1:]; len(rest) > 0 && rest[0] != "--"; {
		flag, attached := splitFlag(rest[0])
		rest = rest[1:]
		value := func() string {
			if attached == "" && len(rest) > 0 {
				attached, rest = rest[0], rest[1:]
			}
			return attached
		}
		switch flag {
		case "--workspace", "--all":
			build.Workspace = true
		case "-p", "--package":
			build.Packages = append(build.Packages, value())
		case "--exclude":
			build.Excluded = append(build.Excluded, value())
		case "-F", "--features":
			build.Features = append(build.Features, strings.Fields(strings.ReplaceAll(value(), ",", " "))...)
		case "--all-features":
			build.AllFeatures = true
		case "--no-default-features":
			build.DefaultFeatures = false
		case "--target":
			build.Targets = append(build.Targets, value())
		case "--lib", "--bins", "--tests", "--examples", "--benches", "--doc", "--all-targets":
			build.TargetKinds = append(build.TargetKinds, flag[2:])
		case "--bin", "--test", "--example", "--bench":
			build.TargetKinds = append(build.TargetKinds, flag[2:]+"="+value())
		case "-r", "--release":
			build.Profile = "release"
		case "--profile":
			build.Profile = value()
		case "-C", "-Z", "--config", "--color":
			value() // These may come first, and their value is not the subcommand.
		default:
			if !strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "+") {
				build.Subcommand = cmp.Or(build.Subcommand, flag)
			}
		}
	}
	if target := getenv("CARGO_BUILD_TARGET"); target != "" && len(build.Targets) == 0 {
		build.Targets = []string{target}
	}
	slices.Sort(build.Features)
	return build
}

// splitFlag parts "--flag=value", "-Fvalue" and "-F=value".
func splitFlag(arg string) (flag, value string) {
	switch {
	case strings.HasPrefix(arg, "--"):
		flag, value, _ = strings.Cut(arg, "=")
		return flag, value
	case strings.HasPrefix(arg, "-") && len(arg) > 2:
		return arg[:2], strings.TrimPrefix(arg[2:], "=")
	default:
		return arg, ""
	}
}
