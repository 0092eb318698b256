package scenario

import (
	"fmt"
	"strings"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// parseAttach reads `attach NAME PART BUS ADDRESS`. The backend's plan checks the words against the board.
func parseAttach(st *statement, s *Settings) error {
	part := machine.Part{Origin: st.at}
	err := st.lowerWords("NAME PART BUS ADDRESS, such as: imu mpu6050 i2c1 0x68", &part.Name, &part.Kind, &part.Bus, &part.Address)
	if err != nil {
		return err
	}
	const letters = "abcdefghijklmnopqrstuvwxyz"
	if strings.IndexAny(part.Name, letters) != 0 || strings.Trim(part.Name, letters+"0123456789_-") != "" {
		return fmt.Errorf("%q cannot name a part; start with a letter, and use letters, digits, _ and -", part.Name)
	}
	s.Wiring.Parts = append(s.Wiring.Parts, part)
	return nil
}

// parseWire reads `wire PIN PIN`.
func parseWire(st *statement, s *Settings) error {
	wire := machine.Wire{Origin: st.at}
	err := st.lowerWords("two pins, such as: gpio5 gpio6", &wire.From, &wire.To)
	s.Wiring.Wires = append(s.Wiring.Wires, wire)
	return err
}

// lowerWords reads a word into each of fields, in lower case.
func (st *statement) lowerWords(what string, fields ...*string) error {
	for _, field := range fields {
		word, err := st.word(what)
		if err != nil {
			return err
		}
		*field = strings.ToLower(word)
	}
	return nil
}

// checkWiring refuses parts and wires on a machine that would silently lack them.
func (s *Scenario) checkWiring(t Target) error {
	refuse := func(at result.Position, keyword string) error {
		return result.Errorf(result.Unsupported, "%v: %s: backend %s %s", at, keyword, t.Backend, describeLack(machine.HasSignals))
	}
	switch wiring := s.Settings.Wiring; {
	case t.Plan.Abilities&machine.HasSignals != 0:
	case len(wiring.Parts) > 0:
		return refuse(wiring.Parts[0].Origin, "attach")
	case len(wiring.Wires) > 0:
		return refuse(wiring.Wires[0].Origin, "wire")
	}
	return nil
}

// signals returns the ability that Check has found the machine to have.
func (r *runner) signals() machine.Signals { return r.Machine.(machine.Signaller).Signals() }
