package sensor

import (
	"bytes"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

const (
	eepromAddress    = 0x50
	eepromStraps     = 8
	eepromWriteCycle = 5 * time.Millisecond
)

// eepromGeometry returns the bytes in a chip and in one of its pages.
func eepromGeometry(kind string) (size, page int) {
	g := map[string][2]int{
		"24c01": {128, 8}, "24c02": {256, 8},
		"24c04": {512, 16}, "24c08": {1 << 10, 16}, "24c16": {2 << 10, 16},
		"24c32": {4 << 10, 32}, "24c64": {8 << 10, 32},
		"24c128": {16 << 10, 64}, "24c256": {32 << 10, 64},
		"24c512": {64 << 10, 128},
	}[kind]
	return g[0], g[1]
}

// eeprom is a 24C-series serial memory.
type eeprom struct {
	*chip
	env          *model.Env
	pageSize     int
	addressBytes int
	span         uint8 // chips with one address byte take the rest from the bus address
	state        struct {
		cells     []byte
		pointer   int
		address   int    // as much of it as has arrived
		expected  int    // address bytes still to come
		page      []byte // the pointer's page with the bytes written so far; empty if none
		busyUntil time.Duration
	}
}

func newEEPROM(env *model.Env, kind string) Part {
	size, page := eepromGeometry(kind)
	e := &eeprom{chip: newChip(env, kind), env: env, pageSize: page, addressBytes: 2, span: 1}
	if size <= eepromStraps*256 {
		e.addressBytes, e.span = 1, uint8(max(size/256, 1))
	}
	e.state.cells = bytes.Repeat([]byte{0xff}, size)
	env.Persist(&e.state)
	return e
}

func (e *eeprom) Addresses() (choices []uint8, span uint8) {
	for strap := uint8(0); strap < eepromStraps; strap += e.span {
		choices = append(choices, eepromAddress+strap)
	}
	return choices, e.span
}

// Start refuses the address during a write cycle, which is how drivers poll for its end.
func (e *eeprom) Start(block uint8, _ bool) bool {
	s := &e.state
	if e.env.Now() < s.busyUntil {
		return false
	}
	s.address, s.expected, s.page = int(block), e.addressBytes, s.page[:0]
	return true
}

func (e *eeprom) Receive(b byte) {
	s := &e.state
	if s.expected > 0 {
		s.address = s.address<<8 | int(b)
		if s.expected--; s.expected == 0 {
			s.pointer = s.address % len(s.cells)
		}
		return
	}
	base := e.pageBase()
	if len(s.page) == 0 {
		s.page = append(s.page, s.cells[base:base+e.pageSize]...)
	}
	s.page[s.pointer-base] = b
	s.pointer = base + (s.pointer+1)%e.pageSize
}

func (e *eeprom) Send() byte {
	s := &e.state
	b := s.cells[s.pointer]
	s.pointer = (s.pointer + 1) % len(s.cells)
	return b
}

func (e *eeprom) Stop() {
	if s := &e.state; len(s.page) > 0 {
		copy(s.cells[e.pageBase():], s.page)
		s.page, s.busyUntil = s.page[:0], e.env.Now()+eepromWriteCycle
	}
}

func (e *eeprom) pageBase() int { return e.state.pointer &^ (e.pageSize - 1) }
