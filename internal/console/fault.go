package console

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A signature is how one kind of guest announces that it has crashed. Each
// starts with fixed text, which keeps the search fast, and is long enough that
// talk about crashes, such as panic=-1, does not match.
type signature struct {
	kind string
	expr string
	// fatal marks a crash that nothing survives, so no test suite provokes it on purpose.
	fatal bool
}

var signatures = []signature{
	{"Linux panic", `Kernel panic - not syncing`, true},
	{"Linux oops", `Unable to handle kernel (?:NULL pointer|paging request|[a-z ]+ at virtual address)`, false},
	{"Linux oops", `Internal error: [^\n]*\[#\d+\]`, false},
	{"Linux oops", `Oops\b[^\n]*\[#\d+\]`, false},
	{"Linux oops", `: 0000 \[#\d+\]`, false}, // x86 before 6.10 names only the trap.
	{"Linux oops", `\bBUG(?: at \S+:\d+|: kernel NULL pointer dereference|: unable to handle )`, false},
	{"U-Boot exception", `"(?:Synchronous Abort|Error|Irq|Fiq)" handler, esr`, true},
	{"U-Boot exception", `Unhandled exception: (?:Instruction|Illegal|Breakpoint|Load|Store|Environment|Reserved)`, true},
	{"U-Boot panic", `Resetting CPU \.\.\.`, true},
	{"U-Boot hang", `### ERROR ### Please RESET the board ###`, true},
	{"Zephyr fatal error", `ZEPHYR FATAL ERROR`, false},
	{"Zephyr halt", `: Halting system\n`, true},
	{"Rust panic", `panicked at (?:'|\S+:\d)`, false},
	{"axiomOS panic", `\bV04_PANIC\b`, true},
	{"axiomOS boot failure", `\bBOOT_FATAL\b`, true},
}

var faultPatterns = sync.OnceValue(func() []*Pattern {
	patterns := make([]*Pattern, len(signatures))
	for i, s := range signatures {
		var err error
		if patterns[i], err = Regexp(s.expr); err != nil {
			panic(err)
		}
	}
	return patterns
})

// Fault is a crash that the guest announced.
type Fault struct {
	Kind  string
	Fatal bool
	At    Offset
}

// FaultWatch finds each crash in a growing text.
type FaultWatch struct{ searches []*Search }

// WatchFaults starts to watch at from.
func WatchFaults(from Offset) *FaultWatch {
	w := &FaultWatch{}
	for _, pattern := range faultPatterns() {
		w.searches = append(w.searches, pattern.NewSearch(from))
	}
	return w
}

// Find returns the faults that are new in c, in order. With ended, no more text will come.
func (w *FaultWatch) Find(c *Console, ended bool) []Fault {
	var faults []Fault
	for i := range w.searches {
		for {
			m, found := w.searches[i].Find(c)
			if !found || m.Open && !ended {
				break
			}
			faults = append(faults, Fault{Kind: signatures[i].kind, Fatal: signatures[i].fatal, At: m.Start})
			w.searches[i] = w.searches[i].pattern.NewSearch(m.End)
		}
	}
	slices.SortFunc(faults, func(a, b Fault) int { return int(a.At - b.At) })
	return faults
}

// Needs returns the offset from which the watch still needs the text.
func (w *FaultWatch) Needs() Offset {
	needs := w.searches[0].Needs()
	for _, s := range w.searches[1:] {
		needs = min(needs, s.Needs())
	}
	return needs
}

// Describe returns the fault's kind with the guest's own words.
func (f Fault) Describe(c *Console) string {
	lines := c.Lines(f.At, 2)
	if !strings.HasSuffix(lines[0], ":") { // Rust puts its message on the next line.
		lines = lines[:1]
	}
	return f.Kind + ": " + strings.Join(lines, " ")
}

var addressPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:0[xX]([[:xdigit:]]{4,16})|([[:xdigit:]]{8,16}))\b`)
})

// Addresses returns the distinct numbers in lines that are written like addresses.
func Addresses(lines []string) []uint64 {
	var addresses []uint64
	for _, m := range addressPattern().FindAllStringSubmatch(strings.Join(lines, "\n"), -1) {
		if address, _ := strconv.ParseUint(m[1]+m[2], 16, 64); address != 0 && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
