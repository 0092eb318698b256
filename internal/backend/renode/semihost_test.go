package renode

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/machine"
)

type smallMemory []byte

func (m smallMemory) ReadMemory(address uint64, data []byte) error {
	if address+uint64(len(data)) > uint64(len(m)) {
		return errors.New("outside")
	}
	copy(data, m[address:])
	return nil
}

func (m smallMemory) WriteMemory(uint64, []byte) error { return errors.New("read-only") }

func TestSemihosting(t *testing.T) {
	const text = 16
	exit := func(code int) []machine.Event { return []machine.Event{{Kind: machine.Exit, Code: code}} }
	output := func(s string) []machine.Event { return []machine.Event{{Kind: machine.Output, Data: []byte(s)}} }
	for name, c := range map[string]struct {
		operation, argument uint32
		block               []uint32
		answer              uint32
		want                []machine.Event
	}{
		"exit":                 {operation: sysExit, argument: applicationExit, want: exit(0)},
		"exit for a fault":     {operation: sysExit, argument: 0x20023, want: exit(1)},
		"exit with a code":     {operation: sysExitExtended, block: []uint32{applicationExit, 7}, want: exit(7)},
		"exit with 256":        {operation: sysExitExtended, block: []uint32{applicationExit, 256}, want: exit(1)},
		"a character":          {operation: sysWriteC, argument: text, want: output("/")},
		"a string":             {operation: sysWrite0, argument: text, want: output("/etc")},
		"a write":              {operation: sysWrite, block: []uint32{consoleHandle, text, 3}, want: output("/et")},
		"a file of the host":   {operation: sysOpen, block: []uint32{text, 0, 4}, answer: callFailed},
		"an unknown call":      {operation: 0x12, answer: callFailed},
		"a block out of range": {operation: sysExitExtended, argument: 999, want: []machine.Event{{Kind: machine.Abort, Reason: "semihosting call 0x20 points outside memory"}}},
	} {
		memory := append(make(smallMemory, text), "/etc\x00"...)
		for i, word := range c.block {
			binary.LittleEndian.PutUint32(memory[4*i:], word)
		}
		var got []machine.Event
		call := semihostCall{memory: memory, argument: c.argument, emit: func(e machine.Event) { got = append(got, e) }}
		answer := new(semihost).serve(c.operation, &call)
		if diff := cmp.Diff(c.want, got); diff != "" || answer != c.answer {
			t.Errorf("%s: answer %#x, want %#x; events (-want +got):\n%s", name, answer, c.answer, diff)
		}
	}
}
