package machine

import (
	"context"
	"io"
	"maps"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Backend starts machines on one emulator. One value serves a whole command,
// and its methods are called concurrently.
type Backend interface {
	// Plan checks that spec and its images suit the board and this emulator,
	// and says what Start would run. It launches nothing, and works where the
	// emulator is not installed.
	Plan(spec Spec) (Plan, error)
	// Version finds the emulator for spec and returns its version. If it is
	// absent, the error is a result.MissingTool that says how to install it.
	// Spec may hold no more than a board and an architecture.
	Version(ctx context.Context, spec Spec) (string, error)
	// Start returns a machine with its console attached and no output lost.
	// ctx bounds the start alone.
	Start(ctx context.Context, spec Spec, place Place) (Machine, error)
	// Close ends whatever the backend kept running between machines.
	Close() error
}

// Role is the part that an input file plays. It is also its flag and its setting.
type Role string

// The roles.
const (
	Kernel   Role = "kernel"
	Firmware Role = "firmware"
	DTB      Role = "dtb"
	Initrd   Role = "initrd"
	Disk     Role = "disk"
	ISO      Role = "iso"
	UEFICode Role = "uefi-code"
	UEFIVars Role = "uefi-vars"
)

// Roles lists the roles in the order in which evidence shows them.
func Roles() []Role { return []Role{Firmware, UEFICode, UEFIVars, Kernel, DTB, Initrd, Disk, ISO} }

// Spec is what to boot, and on what.
type Spec struct {
	Board *board.Board
	// Arch is as the user gave it, or empty, for Plan; and the plan's for Start.
	Arch string
	// Inputs are paths of regular files that are not empty: the user's for
	// Plan, and for Start private read-only copies whose hashes are on record.
	Inputs map[Role]string
	Append string
	Config map[string]string // board options, from --config
	Wiring Wiring
	// Coverage, if set, makes the machine a Recorder.
	Coverage *Coverage

	Strict        bool
	Semihosting   bool
	Deterministic bool
	Live          bool     // somebody is watching the console, so guest time should not outrun the host's
	GDB           bool     // hold the guest for a debugger; the machine is then a Debuggable
	DryRun        bool     // nothing will start, so there need be no image yet
	GDBPort       uint16   // 0 for any that is free
	Args          []string // for the emulator, unchanged
}

// With returns the spec with some of its inputs added or replaced.
func (s Spec) With(inputs map[Role]string) Spec {
	merged := map[Role]string{}
	maps.Copy(merged, s.Inputs)
	maps.Copy(merged, inputs)
	s.Inputs = merged
	return s
}

// Plan is what a backend would do with a Spec.
type Plan struct {
	Arch      string
	Command   []string
	Abilities Ability
	Clock     string // what guest time follows, for the result
	Handoff   string // the state in which the guest is entered, where we set it up
	// Implied are inputs that the backend chose itself, such as the host's UEFI
	// firmware. They are pinned like the user's and handed to Start.
	Implied map[Role]string
	// Files are further files that decide the run, such as a platform description, to be hashed.
	Files []result.InputFile
	// Header is what the board, so wired, offers a scenario. It is set with HasSignals.
	Header Header
}

// Place is where a machine keeps its files.
type Place struct {
	Dir     string    // the scenario's evidence directory
	Scratch string    // an empty directory that is removed after Close
	Log     io.Writer // the emulator's own messages; safe for concurrent use
	Restore string    // a directory that a Saver wrote, to start from; or empty
	// WillSave is set if the machine will be asked to Save.
	WillSave bool
}

// Extended is a machine that can run programs of the user's as devices.
type Extended interface {
	// Programs lists their executables, which are known only once they have started.
	Programs() []result.InputFile
}

// Debuggable is a machine that was started with Spec.GDB.
type Debuggable interface {
	// GDBAddress returns the loopback host:port on which the machine waits.
	GDBAddress() string
}
