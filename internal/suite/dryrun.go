package suite

import "github.com/voln-vp/voln-vp/internal/evidence"

// Launch is what a dry run says of one scenario or adapter.
type Launch struct {
	Name    string   `json:"name"`
	Board   string   `json:"board"`
	Backend string   `json:"backend"`
	Adapter string   `json:"adapter"` // its script, or "built-in"
	Args    []string `json:"args"`
	Command []string `json:"command"`
	Handoff string   `json:"handoff,omitempty"`
}

// Launches checks the selection as a run would, and says what that would start.
func (s *Selection) Launches(backends *Backends) (launches []Launch, notes []string, err error) {
	args := evidence.NewMasker(s.env.secrets).Strings(append([]string{}, s.options.Args...))
	if s.adapter != nil {
		call, err := s.adapterCall()
		return []Launch{{
			Name: call.Board, Board: call.Board, Backend: call.Backend.Name, Adapter: call.Command()[0], Args: args, Command: s.adapterCommand(call),
		}}, s.notes, err
	}
	if _, err := s.check(backends); err != nil {
		return nil, nil, err
	}
	for _, j := range s.listed {
		record := j.newRecord()
		launches = append(launches, Launch{
			Name: j.name, Board: record.Board, Backend: record.Backend, Adapter: "built-in", Args: args,
			Command: record.Emulator.Command, Handoff: record.Handoff,
		})
	}
	return launches, s.notes, nil
}
