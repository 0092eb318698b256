package qemu

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// Read32 implements machine.MemoryReader.
func (m *Machine) Read32(ctx context.Context, address uint64) (uint32, error) {
	// QMP can only dump memory to a file, and then takes a hole for zeros.
	for _, examine := range []string{"x", "xp"} {
		var reply string
		err := m.call(ctx, "human-monitor-command", arguments{"command-line": fmt.Sprintf("%s /1wx %#x", examine, address)}, &reply)
		if errors.Is(err, errExited) {
			return 0, result.Errorf(result.CheckFailed, "the guest has exited, and its memory is gone")
		} else if err != nil {
			return 0, err
		}
		_, text, _ := strings.Cut(reply, ": ")
		if word, err := strconv.ParseUint(strings.TrimSpace(text), 0, 32); err == nil {
			return uint32(word), nil
		}
	}
	return 0, result.Errorf(result.CheckFailed, "there is no memory at %#x", address)
}
