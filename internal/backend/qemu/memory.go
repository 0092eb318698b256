package qemu

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/result"
)

// privatePeripherals is where a Cortex-M has registers of its own, off the system bus.
const privatePeripherals = 0xe000_0000

// Read32 implements machine.MemoryReader. Only the human monitor can do this:
// QMP dumps memory to a file, and takes a hole for data.
func (m *Machine) Read32(ctx context.Context, address uint64) (uint32, error) {
	var failure error
	ask := func(command string, address uint64) (reply string) {
		if failure == nil {
			failure = m.call(ctx, "human-monitor-command", arguments{"command-line": fmt.Sprintf("%s %#x", command, address)}, &reply)
		}
		return reply
	}
	examine, physical := "xp /1wx", address
	if mapped, ok := numberAfterColon(ask("gva2gpa", address)); ok {
		examine, physical = "x /1wx", mapped
	}
	isHole := strings.Contains(ask("gpa2hva", physical), "No memory") && (m.arch != image.ARM || physical>>20 != privatePeripherals>>20)
	word, ok := numberAfterColon(ask(examine, address))
	switch {
	case errors.Is(failure, errExited):
		return 0, result.Errorf(result.CheckFailed, "the guest has exited, and its memory is gone")
	case failure == nil && (isHole || !ok):
		return 0, result.Errorf(result.CheckFailed, "there is no memory at %#x", address)
	default:
		return uint32(word), failure
	}
}

var programCounter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:PC=|R15=|[ER]IP=|pc +)([[:xdigit:]]{8,16})\b`)
})

// ProgramCounter implements machine.Locator.
func (m *Machine) ProgramCounter(ctx context.Context) (uint64, bool) {
	var registers string
	// A QEMU that has answered nothing so far will not answer this.
	if m.reply.ID == 0 || m.call(ctx, "human-monitor-command", arguments{"command-line": "info registers"}, &registers) != nil {
		return 0, false
	}
	found := programCounter().FindStringSubmatch(registers)
	if found == nil {
		return 0, false
	}
	address, err := strconv.ParseUint(found[1], 16, 64)
	return address, err == nil
}

func numberAfterColon(reply string) (uint64, bool) {
	_, text, _ := strings.Cut(reply, ": ")
	number, err := strconv.ParseUint(strings.TrimSpace(text), 0, 64)
	return number, err == nil
}
