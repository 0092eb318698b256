// Package suite selects scenarios, checks them, and schedules them on
// machines. Scenarios that start from the same file share its one boot.
package suite

import (
	"cmp"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// DefaultTimeout is the host watchdog of a scenario that sets none.
const DefaultTimeout = 90 * time.Second

// Options are what a `test` or `run` command asks for.
type Options struct {
	Root      string
	Verb      string // board.VerbTest or board.VerbRun
	Version   string // of voln-vp, for the result
	LookupEnv func(name string) (string, bool)
	Environ   []string // to find the secrets that the shell put into flags

	// Paths are scenario files and directories. With none and no input, the root is searched.
	Paths []string
	// Flags beat the scenarios' settings, which beat the environment.
	Flags   scenario.Settings
	Expect  []string // the markers of a boot check
	Args    []string // for the emulator or adapter
	GDB     bool
	GDBPort uint16
	DryRun  bool

	Tags            []string
	Filter          *regexp.Regexp
	Repeat          int
	Shard           Shard
	Jobs            int // 0 for as many as the host can bear
	FailFast        bool
	KeepCheckpoints bool

	Artifacts string // the parent of the fresh run directory
	JUnit     string
	Coverage  Coverage
	Progress  Progress

	// Console, if set, shows the guest's output as it comes. An adapter's goes to AdapterOutput.
	Console, AdapterOutput io.Writer
	// Terminal is set if a person is there to type.
	Terminal Terminal
}

// Progress is told how a run goes. Calls never overlap.
type Progress interface {
	Begin(run *result.Run, dir string)
	Start(s *result.Scenario)
	Finish(s *result.Scenario)
	Note(text string)
}

// Terminal connects a person's keyboard to a guest.
type Terminal interface {
	// Attach passes keys to press until the person leaves, and then calls leave.
	// detach puts the terminal back as it was.
	Attach(press func(keys []byte), leave func()) (detach func(), err error)
	// File is the terminal itself, for an adapter to read.
	File() *os.File
}

func (o *Options) getenv(name string) string {
	value, _ := o.LookupEnv(name)
	return value
}

// flagSecrets returns the variables, as NAME=VALUE, that are named like secrets and whose values are in flags.
func (o *Options) flagSecrets() []string {
	given := []byte(strings.Join(slices.Concat(o.Expect, o.Args, []string{o.Flags.Append}), "\n"))
	return slices.DeleteFunc(slices.Clone(o.Environ), func(entry string) bool {
		return len(given) == 0 || !evidence.NewMasker([]string{entry}).Finds(given)
	})
}

// environment is what the variables say.
type environment struct {
	settings    scenario.Settings
	virtualTime time.Duration
	artifacts   string
	secrets     []string // those in flags
}

func (o *Options) environment() (env environment, err error) {
	env.artifacts = cmp.Or(o.Artifacts, o.getenv("VOLN_VP_ARTIFACT_DIR"))
	env.secrets = o.flagSecrets()
	env.settings.Arch = o.getenv("VOLN_VP_ARCH")
	env.settings.SetInput(machine.DTB, o.getenv("VOLN_VP_DTB"))
	if env.settings.Strict, err = o.envSwitch("VOLN_VP_STRICT_MMIO"); err != nil {
		return env, err
	}
	if env.settings.Semihosting, err = o.envSwitch("VOLN_VP_SEMIHOSTING"); err != nil {
		return env, err
	}
	if o.Flags.Timeout == 0 {
		if env.settings.Timeout, err = o.envLimit("VOLN_VP_TIMEOUT"); err != nil {
			return env, err
		}
	}
	env.virtualTime, err = o.envLimit("VOLN_VP_VIRTUAL_TIME")
	return env, err
}

func (o *Options) envLimit(name string) (time.Duration, error) {
	if o.getenv(name) == "" {
		return 0, nil
	}
	return ParseLimit(name, o.getenv(name))
}

// ParseLimit reads a time limit that a flag or variable called name gives.
func ParseLimit(name, text string) (time.Duration, error) {
	limit, err := textfile.ParseDuration(text)
	switch {
	case err != nil:
		return 0, result.Errorf(result.BadSetting, "%s: %w", name, err)
	case limit == 0:
		return 0, result.Errorf(result.BadSetting, "%s must be more than 0", name)
	default:
		return limit, nil
	}
}

// envSwitch refuses a value that it does not know, rather than take it for off.
func (o *Options) envSwitch(name string) (scenario.Switch, error) {
	switch value := o.getenv(name); strings.ToLower(value) {
	case "":
		return "", nil
	case "1", "on", "true", "yes":
		return scenario.On, nil
	case "0", "off", "false", "no":
		return scenario.Off, nil
	default:
		return "", result.Errorf(result.BadInput, "%s is %q; set it to on, off, 1 or 0", name, value)
	}
}
