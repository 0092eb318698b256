//go:build linux

// Command hello is a bare-metal monitor for board virt that Go alone can build.
// There is no runtime under it, so it never allocates.
package main

// QEMU's virt machine.
const (
	uartData     = 0x0900_0000
	uartFlags    = 0x0900_0018
	uartID       = 0x0900_0fe0
	scratchWord  = 0x4100_0000
	receiveEmpty = 1 << 4
	transmitFull = 1 << 5
	psciPowerOff = 0x8400_0008
	psciReset    = 0x8400_0009
	longestLine  = 64
)

// The linker starts the image here.
func start() //nolint:unused // See the Makefile.

func psci(function uint64)
func caller() uint64
func load(address uintptr) uint32
func store(address uintptr, value uint32)

// presses counts the `press` commands. A scenario reads it from memory.
var presses uint32

var line [longestLine]byte

func main() {
	write("hello 1.4.2 is ready\n")
	for {
		write("> ")
		switch string(readLine()) {
		case "":
		case "press":
			presses++
			write("count: ")
			writeNumber(uint64(presses), 10)
			write("\n")
		case "selftest":
			selfTest()
		case "crash":
			crash()
		case "reset":
			psci(psciReset)
		case "off":
			psci(psciPowerOff)
		default:
			write("commands: press, selftest, crash, reset, off\n")
		}
	}
}

// selfTest reports in TAP.
func selfTest() {
	write("TAP version 14\n1..2\n")
	store(scratchWord, 0x55aa_55aa)
	report(load(scratchWord) == 0x55aa_55aa, "1 - RAM holds a pattern")
	report(load(uartID) == 0x11, "2 - the UART is a PL011")
}

func report(ok bool, test string) {
	if !ok {
		write("not ")
	}
	write("ok ")
	write(test)
	write("\n")
}

// crash dies as a kernel does: with a headline and an address.
//
//go:noinline
func crash() {
	write("Kernel panic - not syncing: asked to crash\npc : 0x")
	writeNumber(caller(), 16)
	write("\n")
	for {
		load(uartFlags)
	}
}

func readLine() []byte {
	for n := 0; ; {
		for load(uartFlags)&receiveEmpty != 0 {
		}
		c := byte(load(uartData))
		if c == '\r' || c == '\n' {
			write("\n")
			return line[:n]
		}
		if n < len(line) {
			line[n] = c
			n++
			writeByte(c)
		}
	}
}

func write(text string) {
	for i := range len(text) {
		if text[i] == '\n' {
			writeByte('\r')
		}
		writeByte(text[i])
	}
}

func writeNumber(n, base uint64) {
	if n >= base {
		writeNumber(n/base, base)
	}
	writeByte("0123456789abcdef"[n%base])
}

func writeByte(c byte) {
	for load(uartFlags)&transmitFull != 0 {
	}
	store(uartData, uint32(c))
}
