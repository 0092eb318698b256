package renode

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/machine"
)

// Operations of Arm's "Semihosting for AArch32 and AArch64", release 2.0.
const (
	sysOpen         = 0x01
	sysClose        = 0x02
	sysWriteC       = 0x03
	sysWrite0       = 0x04
	sysWrite        = 0x05
	sysRead         = 0x06
	sysIsTTY        = 0x09
	sysSeek         = 0x0a
	sysFileLength   = 0x0c
	sysClock        = 0x10
	sysTime         = 0x11
	sysErrno        = 0x13
	sysCommandLine  = 0x15
	sysHeapInfo     = 0x16
	sysExit         = 0x18
	sysExitExtended = 0x20
)

const (
	applicationExit = 0x20026
	callFailed      = math.MaxUint32

	consoleHandle  = 1
	featuresHandle = 2
	// features announces the extended exit and the standard streams, without which
	// a C library drops its exit code and its output.
	features = "SHFB\x03"
)

// guestMemory is physical memory.
type guestMemory interface {
	ReadMemory(address uint64, data []byte) error
	WriteMemory(address uint64, data []byte) error
}

// semihost gives a 32-bit guest the console, the clock and an exit. It has no
// host files, so a run stays repeatable.
type semihost struct {
	FeaturesAt uint32 // the position in the features file
}

// semihostCall is one call. Its first fault sticks, and later accesses do nothing.
type semihostCall struct {
	memory   guestMemory
	emit     func(machine.Event)
	now      time.Duration
	argument uint32
	fault    error
}

func (c *semihostCall) read(address, size uint32) []byte {
	data := make([]byte, size)
	if c.fault == nil {
		c.fault = c.memory.ReadMemory(uint64(address), data)
	}
	return data
}

func (c *semihostCall) write(address uint32, data []byte) {
	if c.fault == nil {
		c.fault = c.memory.WriteMemory(uint64(address), data)
	}
}

// field returns a word of the block that the argument points to.
func (c *semihostCall) field(n uint32) uint32 {
	return binary.LittleEndian.Uint32(c.read(c.argument+4*n, 4))
}

func (c *semihostCall) print(address, size uint32) {
	for size > 0 {
		text := c.read(address, min(size, link.Capacity))
		if c.fault != nil {
			return
		}
		c.emit(machine.Event{Kind: machine.Output, Data: text})
		address, size = address+uint32(len(text)), size-uint32(len(text))
	}
}

func (c *semihostCall) exit(reason, code uint32) {
	if reason != applicationExit {
		code = 1
	}
	// A code such as 256 must not pass for 0.
	if code > math.MaxUint8 {
		code = max(code&math.MaxUint8, 1)
	}
	if c.fault == nil {
		c.emit(machine.Event{Kind: machine.Exit, Code: int(code)})
	}
}

// serve carries out an operation, and returns what the guest finds in r0.
func (s *semihost) serve(operation uint32, c *semihostCall) uint32 {
	answer := s.perform(operation, c)
	if c.fault != nil {
		c.emit(machine.Event{Kind: machine.Abort, Reason: fmt.Sprintf("semihosting call %#x points outside memory", operation)})
	}
	return answer
}

func (s *semihost) perform(operation uint32, c *semihostCall) uint32 {
	switch operation {
	case sysOpen:
		const longestName = 32
		switch string(c.read(c.field(0), min(c.field(2), longestName))) {
		case ":tt":
			return consoleHandle
		case ":semihosting-features":
			s.FeaturesAt = 0
			return featuresHandle
		}
		return callFailed
	case sysWriteC:
		c.print(c.argument, 1)
	case sysWrite0:
		var size uint32
		for c.read(c.argument+size, 1)[0] != 0 {
			size++
		}
		c.print(c.argument, size)
	case sysWrite:
		if c.field(0) != consoleHandle {
			return c.field(2)
		}
		c.print(c.field(1), c.field(2))
	case sysRead:
		wanted := c.field(2)
		if c.field(0) != featuresHandle {
			return wanted
		}
		rest := features[s.FeaturesAt:]
		size := min(wanted, uint32(len(rest)))
		c.write(c.field(1), []byte(rest[:size]))
		s.FeaturesAt += size
		return wanted - size
	case sysSeek:
		s.FeaturesAt = min(c.field(1), uint32(len(features)))
	case sysIsTTY:
		return uint32(bit(c.field(0) == consoleHandle))
	case sysFileLength:
		if c.field(0) == featuresHandle {
			return uint32(len(features))
		}
	case sysClock:
		return uint32(c.now / (10 * time.Millisecond))
	case sysTime:
		return uint32(c.now / time.Second)
	case sysErrno:
		const noSuchFile = 2
		return noSuchFile
	case sysCommandLine:
		c.write(c.field(0), []byte{0})
		c.write(c.argument+4, make([]byte, 4))
	case sysClose, sysHeapInfo:
	case sysExit:
		c.exit(c.argument, 0)
	case sysExitExtended:
		c.exit(c.field(0), c.field(1))
	default:
		return callFailed
	}
	return 0
}
