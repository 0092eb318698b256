package renode

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/voln-vp/voln-vp/internal/machine"
)

const someBase = onBus + 0x4000

var warningCases = []struct {
	where   uint64
	message string
	want    machine.Access
}{
	{unplaced, "[cpu0: 0x80010] ReadDoubleWord from non existing peripheral at 0x900.", machine.Access{Place: "0x900", Address: 0x900, Located: true}},
	{unplaced, "[cpu: 0x1] (tag: 'write_protect') ReadByte from non existing peripheral at 0xA0, returning 0x00.", machine.Access{Place: "0xa0", Address: 0xa0, Located: true}},
	{unplaced, "[cpu: 0x1] WriteWord to non existing peripheral at 0x0, value 0x5.", machine.Access{Place: "0x0", Located: true, Write: true}},
	{unplaced, "Write of value 0x1 to an unimplemented register RCC:CR (0x40023800) generated from SVD", machine.Access{Place: "0x40023800", Address: 0x40023800, Located: true, Write: true}},
	{someBase, "Unhandled read from offset 0x1C (Status).", machine.Access{Place: "dev+0x1c", Address: 0x401c, Located: true}},
	{someBase, "Unhandled write at offset 0x8 (Mode), value 0x3.", machine.Access{Place: "dev+0x8", Address: 0x4008, Located: true, Write: true}},
	{someBase, "Unhandled write to offset 0x44. Unhandled bits: [11-15] when writing value 0xFFFF.", machine.Access{Place: "dev+0x44", Address: 0x4044, Located: true, Write: true}},
	{someBase, "[cpu: 0x1] Attempted Byte read isn't supported by the peripheral. Offset 0x3.", machine.Access{Place: "dev+0x3", Address: 0x4003, Located: true}},
	{unplaced, "Unhandled write to 0xD0 register of memory-mapped CPU Interface, value 0x0.", machine.Access{Place: "dev+0xd0", Write: true}},
	{someBase, "Write to unimplemented Control.", machine.Access{Place: "dev", Write: true}},
	{inCPU, "Unhandled write to offset 0xE708, value 0x3.", machine.Access{}},
	{someBase, "Unknown baud rate, couldn't trigger the idle line interrupt", machine.Access{}},
}

func TestWarningsBecomeAccesses(t *testing.T) {
	for _, c := range warningCases {
		got, ok := parseAccess("dev", c.where, c.message)
		if diff := cmp.Diff(c.want, got, cmpopts.IgnoreFields(got, "Reason")); diff != "" || ok != (got.Reason != "") {
			t.Errorf("%s: recognised %v (-want +got):\n%s", c.message, ok, diff)
		}
	}
}

func FuzzParseAccess(f *testing.F) {
	for _, c := range warningCases {
		f.Add(c.where, c.message)
	}
	f.Fuzz(func(t *testing.T, where uint64, message string) {
		if access, ok := parseAccess("dev", where, message); ok && (access.Place == "" || access.Reason == "") {
			t.Errorf("an access with no place or no reason: %+v", access)
		}
	})
}

func TestTheJournalFoldsRepeatsAndIsBounded(t *testing.T) {
	var text strings.Builder
	j := journal{w: &text}
	for range 5 {
		j.add(0, levelWarning, "dev", "again")
	}
	for i := range 2 * journalLimit {
		j.add(0, levelWarning, "dev", []string{"ping", "pong"}[i%2])
	}
	j.close()
	if lines := strings.Split(text.String(), "\n"); lines[1] != "(and 4 more times)" || len(lines) > journalLimit+2 {
		t.Errorf("%d lines, starting %q", len(lines), lines[:3])
	}
}
