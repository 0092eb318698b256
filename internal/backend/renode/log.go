package renode

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
)

// level is the level of one of Renode's log lines.
type level uint64

const (
	levelWarning level = iota + 3
	levelError
)

func (l level) String() string {
	return [...]string{"noisy", "debug", "info", "warning", "error"}[min(l, levelError)]
}

// journal writes Renode's log, within bounds: a guest that polls something
// unmodelled causes a line at every access.
type journal struct {
	w         io.Writer
	last      string
	repeats   int
	lines     int
	lastError string
}

const journalLimit = 100_000

func (j *journal) add(at time.Duration, l level, source, message string) {
	if l == levelError {
		j.lastError = strings.TrimSuffix(message, ".")
	}
	line := fmt.Sprintf("[%v] %s: %s", l, source, message)
	if line == j.last {
		j.repeats++
		return
	}
	j.close()
	j.last = line
	switch j.lines++; {
	case j.lines < journalLimit:
		fmt.Fprintf(j.w, "%12.6f %s\n", at.Seconds(), line)
	case j.lines == journalLimit:
		fmt.Fprintf(j.w, "(no more than %d lines are kept)\n", journalLimit)
	}
}

// close notes the repeats of the last line.
func (j *journal) close() {
	if j.repeats > 0 && j.lines < journalLimit {
		fmt.Fprintf(j.w, "(and %d more times)\n", j.repeats)
	}
	j.repeats = 0
}

// logged acts on a log line, which is how Renode's own models tell of what they lack.
func (m *Machine) logged(call link.Message) {
	source, message, _ := strings.Cut(string(call.Data), "\x00")
	l := level(call.A)
	m.log.add(m.now, l, source, message)
	if l < levelWarning {
		return
	}
	if access, ok := parseAccess(source, locateGIC(&m.spec.Board.Machine, call.B, message), message); ok {
		m.unmodelled(access)
	} else if strings.Contains(message, "CPU was halted") {
		m.emit(machine.Event{Kind: machine.Abort, Reason: message})
	}
}

// warning is a form in which Renode warns of an access. Its pattern captures
// the address, or the offset in the peripheral that logged.
type warning struct {
	pattern  *regexp.Regexp
	absolute bool
	reason   string // the warning itself where empty
}

var warnings = sync.OnceValue(func() []warning {
	return []warning{
		{regexp.MustCompile(`(?:Read|Write)\w+ (?:from|to) non existing peripheral at 0x([0-9A-F]+)`), true, "no device is at this address"},
		{regexp.MustCompile(`(?:Read from|Write of value \w+ to) an unimplemented register .*\(0x([0-9A-F]+)\)`), true, ""},
		{regexp.MustCompile(`Unhandled write to offset 0x([0-9A-F]+).* Unhandled bits`), false, ""},
		{regexp.MustCompile(`Unhandled (?:read|write) (?:(?:from|to) |.*?\boffset )0x([0-9A-F]+)`), false, "Renode's model lacks this register"},
		{regexp.MustCompile(`Attempted \w+ (?:read|write) isn't supported by the peripheral\. Offset 0x([0-9A-F]+)`), false, "Renode's model lacks accesses of this width"},
	}
})

var unplacedWarning = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)unhandled (read|write)|(read|writ).* (unhandled|unimplemented|non existing)`)
})

func mentionsWrite(text string) bool { return strings.Contains(strings.ToLower(text), "writ") }

// Where the source of a log line is.
const (
	unplaced = iota
	inCPU    // its registers are system registers, which the tripwire leaves alone
	onBus    // at the address by which the value exceeds this
)

// locateGIC places a warning of the GIC's, which is at two addresses and names the one that it means.
func locateGIC(board *hardware.Machine, where uint64, message string) uint64 {
	switch gic := board.Interrupts; {
	case where != unplaced || gic.Controller != hardware.GICv2:
		return where
	case strings.Contains(message, "register of memory-mapped CPU Interface"):
		return onBus + gic.CPUInterface
	case strings.Contains(message, "register of Distributor"):
		return onBus + gic.Distributor
	default:
		return where
	}
}

// parseAccess recognises a warning of an unmodelled access.
func parseAccess(source string, where uint64, message string) (machine.Access, bool) {
	if where == inCPU {
		return machine.Access{}, false
	}
	for _, w := range warnings() {
		found := w.pattern.FindStringSubmatch(message)
		if found == nil {
			continue
		}
		number, err := strconv.ParseUint(found[1], 16, 64)
		if err != nil {
			continue
		}
		access := machine.Access{Reason: w.reason, Write: mentionsWrite(found[0])}
		if access.Reason == "" {
			access.Reason = strings.TrimSuffix(message[strings.Index(message, found[0]):], ".")
		}
		if w.absolute {
			access.Place, access.Address, access.Located = fmt.Sprintf("%#x", number), number, true
		} else if access.Place = fmt.Sprintf("%s+%#x", source, number); where >= onBus {
			access.Address, access.Located = where-onBus+number, true
		}
		return access, true
	}
	// Some models word their own warning, and give no offset.
	if found := unplacedWarning().FindString(message); found != "" {
		return machine.Access{Place: source, Write: mentionsWrite(found), Reason: strings.TrimSuffix(message, ".")}, true
	}
	return machine.Access{}, false
}
