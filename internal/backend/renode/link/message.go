package link

import "strings"

// Op says what a message is. backends/renode/link.cs lists the same values.
type Op uint32

// Answers. Return answers the latest unanswered call, and Fail refuses it with a text.
const (
	Return Op = iota
	Fail

	// Calls from Renode. E is the guest time in nanoseconds. Their answers carry the
	// time of the models' next alarm in B (0 for none), flags in C, and in D an epoch
	// that changes whenever a stable read may have gone stale.

	Hello    // the host is ready; never answered
	Open     // text: a window's name. Answer A: its number, and a byte for each line's level
	Read     // A: window, B: offset, C: bytes. Answer A: value
	Write    // as Read, with the value in D
	Alarm    // the alarm is due
	WasReset // the machine has been reset, and is about to go on
	Console  // A: a byte of output
	Log      // text: source, message. A: level, B: where the source is. Also sent to the bridge, with a message alone
	Semihost // A: r0, B: r1. Answer A: r0
	Abort    // a CPU has aborted
	Ran      // after Cover. A: a block, B: where it went, C: its opcode, and above that a count, D: how it ended. It has no time, nor does its answer

	// Calls to the bridge.

	SetLine      // A: window, B: line, C: level
	ReadMemory   // A: address, B: bytes. Answer: the data
	WriteMemory  // A: address, and the data
	CheckMemory  // A: address, B: bytes. Fails unless all are memory
	RequestReset // reset the machine when that is safe

	// Calls to the host.

	Include // text: an assembly of a user's peripherals
	Load    // text: a platform description, then the directories to search. A: 1 for a debugger. B, C: address and size of a monitor that holds all cores but the first
	Restore // text: a directory that Save wrote, then as Load
	Enter   // A: entry point, B: 1 for every core, C: 1 if a Cortex-M takes the vector table at D instead
	Store   // A: address, B: a word to write to the bus
	Peek    // A: address, as the first core sees it; B, C, D as in an answer. Answer A: a word
	Start   // text: the console. A: 1 for semihosting, B: GDB's port, or 0 for any. Answer as Run, with GDB's port in C
	Run     // A: until; B, C, D as in an answer. Answer A: guest time, B: instructions, D: the first core's PC + 1 if interrupted
	Input   // A: a byte for the console
	Locate  // Answer A: the running core's PC
	Reset   // reset the machine now
	Save    // text: a directory
	Clear   // drop the machine. Answer A: bytes of memory in use, B: 1 if scripts loaded code
	Cover   // start reporting what the cores execute
)

// Flags of an answer to Renode.
const (
	Stop   = 1 << iota // end the Run after this instruction
	Stable             // the value holds for as long as the epoch does
)

// Message is a call or an answer.
type Message struct {
	Op            Op
	A, B, C, D, E uint64
	// Data of a received message is valid only until the next is sent.
	Data []byte
}

// Text joins words into a message's data.
func Text(words ...string) []byte { return []byte(strings.Join(words, "\x00")) }
