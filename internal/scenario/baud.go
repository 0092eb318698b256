package scenario

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// baud is `baud UART RATE [FORMAT]`, which sets the scenario's end of a line.
type baud struct {
	port
	framing machine.Framing
}

func parseBaud(st *statement) (Step, error) {
	port := st.port()
	if port == theConsole {
		return Step{}, errors.New("baud needs one of RP1's UARTs and a rate, such as: uart0 9600")
	}
	word, err := st.word("a rate")
	if err != nil {
		return Step{}, err
	}
	rate, err := strconv.ParseUint(word, 10, 32)
	if err != nil || rate == 0 {
		return Step{}, fmt.Errorf("%q is not a baud rate, such as 9600", word)
	}
	format := "8N1"
	if len(st.tokens) > 0 {
		if format, err = st.word("a format"); err != nil {
			return Step{}, err
		}
	}
	f := strings.ToUpper(format)
	if len(f) != 3 || !strings.Contains("5678", f[:1]) || !strings.Contains("NOEMS", f[1:2]) || !strings.Contains("12", f[2:]) {
		return Step{}, fmt.Errorf("%q is not a format; give the data bits, parity and stop bits, as in 8N1 or 7E2", format)
	}
	framing := machine.Framing{Baud: float64(rate), Bits: int(f[0] - '0'), Parity: f[1], StopBits: int(f[2] - '0')}
	return Step{action: baud{port, framing}, needs: port.needs()}, nil
}

func (b baud) run(r *runner, _ *result.Step) error {
	r.portText(b.port).Garbled = ""
	r.signals().SetFraming(string(b.port), b.framing)
	return nil
}
