package result

import "time"

// SignalAction is what a step does with a signal.
type SignalAction string

// The actions.
const (
	Inject SignalAction = "inject"
	Replay SignalAction = "replay"
	Expect SignalAction = "expect"
)

// SignalStep places a step on the waveform. Its times are guest times.
type SignalStep struct {
	Action SignalAction `json:"action"`
	Name   string       `json:"name,omitempty"` // a replay has none
	// Start is when an injection is due, a replay's first sample is, or an expectation began to look.
	Start time.Duration `json:"start_ns"`
	// Met is when an expectation's condition first held, even if that was too late.
	Met *time.Duration `json:"met_ns,omitempty"`
	// Until is when a replay's last sample is due, or up to when a condition had to hold.
	Until   time.Duration `json:"until_ns,omitempty"`
	Samples int           `json:"samples,omitempty"`
	// Changes is what an expected signal did: all of it, or the first and last of it.
	Changes []SignalChange `json:"changes,omitempty"`
}

// SignalChange is a signal taking a value.
type SignalChange struct {
	At    time.Duration `json:"at_ns"`
	Value string        `json:"value"`
}
