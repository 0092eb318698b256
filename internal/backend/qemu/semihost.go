package qemu

import "bytes"

// longestErrorLine is where a line of standard error with no end is cut.
const longestErrorLine = 4 << 10

// guestErrors picks out of QEMU's standard error what a semihosting guest wrote
// there, as Rust's panic handlers and C's assert do. QEMU names itself in its own messages.
type guestErrors struct {
	print func(line []byte)
	line  []byte
	dying bool // the rest is QEMU's dump of registers
}

func (g *guestErrors) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if g.line = append(g.line, part...); part[len(part)-1] != '\n' && len(g.line) < longestErrorLine {
			continue
		}
		g.dying = g.dying || bytes.Contains(g.line, []byte("qemu: fatal"))
		if !g.dying && !bytes.HasPrefix(g.line, []byte("qemu")) {
			g.print(g.line)
		}
		g.line = g.line[:0]
	}
	return len(p), nil
}
