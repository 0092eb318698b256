// Package result holds the types of result.json and receipt.json, and the
// causes for which a command can fail. It imports nothing of ours.
package result

import (
	"errors"
	"fmt"
	"syscall"
)

// Cause says why something did not pass. Its values are stored in evidence.
type Cause string

// The guest did something wrong.
const (
	GuestFault       Cause = "guest-fault"
	Missed           Cause = "expectation-missed"
	Forbidden        Cause = "forbidden-output"
	CheckFailed      Cause = "check-failed"
	SuiteFailed      Cause = "suite-failed"
	UnexpectedExit   Cause = "unexpected-exit"
	UnexpectedReset  Cause = "unexpected-reset"
	ConsoleFlood     Cause = "console-flood"
	UnmodelledAccess Cause = "unmodelled-access"
	Watchdog         Cause = "watchdog"
)

// What the user supplied cannot be used.
const (
	BadInput    Cause = "bad-input"   // usage, an input file, a scenario or verification.toml
	Unsupported Cause = "unsupported" // the backend lacks something that the scenario needs
	Unresolved  Cause = "unresolved"  // a board, a backend or its manifest
	BadSetting  Cause = "bad-setting" // the timeout, the virtual time or the artifact directory
)

// Something around the guest failed.
const (
	MissingTool    Cause = "missing-tool"
	EmulatorFailed Cause = "emulator-failed"
	AdapterFailed  Cause = "adapter-failed"
	HostFailed     Cause = "host-failed"
	Interrupted    Cause = "interrupted"
)

// NotVerified is a gate, a judgement or a receipt that did not pass.
const NotVerified Cause = "not-verified"

// Party is whose fault a failure is.
type Party string

// The parties to a run.
const (
	Guest    Party = "guest"
	Input    Party = "input"
	Emulator Party = "emulator"
	Adapter  Party = "adapter"
	Host     Party = "host"
)

// Party says whose fault a failure with this cause is.
func (c Cause) Party() Party {
	switch c {
	case BadInput, Unsupported, Unresolved, BadSetting, NotVerified:
		return Input
	case EmulatorFailed:
		return Emulator
	case AdapterFailed:
		return Adapter
	case MissingTool, HostFailed, Interrupted:
		return Host
	default:
		return Guest
	}
}

// WatchdogCode is the exit code for running out of host time, as timeout(1) has it.
const WatchdogCode = 124

// exitCode is the one table from causes to exit codes.
func (c Cause) exitCode() int {
	switch c {
	case BadInput, Unsupported:
		return 2
	case MissingTool:
		return 3
	case BadSetting:
		return 4
	case Watchdog:
		return WatchdogCode
	default:
		return 1
	}
}

// Error is a failure with its cause.
type Error struct {
	Cause Cause
	Code  int // another program's exit code, passed on; 0 for the cause's own
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf formats an error that has the given cause.
func Errorf(cause Cause, format string, args ...any) error {
	return PassOn(cause, 0, format, args...)
}

// PassOn is Errorf for a failure whose exit code is another program's.
func PassOn(cause Cause, code int, format string, args ...any) error {
	return &Error{Cause: cause, Code: code, Err: fmt.Errorf(format, args...)}
}

// SignalCode is the exit code that stands for an end by sig, as in a shell.
func SignalCode(sig syscall.Signal) int { return 128 + int(sig) }

// CauseOf returns the outermost cause in err. An error with none is the host's.
func CauseOf(err error) Cause {
	if err == nil {
		return ""
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return HostFailed
}

// ExitCode returns the exit code for err. It is 0 only for nil.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if e, ok := errors.AsType[*Error](err); ok && e.Code != 0 {
		return e.Code
	}
	return CauseOf(err).exitCode()
}
