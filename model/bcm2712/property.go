package bcm2712

import (
	"encoding/binary"
	"fmt"
)

// The framing of the firmware's property interface: a buffer holds its size, a code, tags
// and a zero word. A tag holds its ID, the capacity of its value, a length and the value.
const (
	bufferHeader = 8
	tagHeader    = 12
	largestCall  = 1 << 20

	codeRequest = 0
	codeSuccess = 0x8000_0000
	codeFailure = 0x8000_0001
	tagAnswered = 0x8000_0000

	// busAlias are the address bits that choose one of the VideoCore's views of RAM.
	busAlias = 0xc000_0000
)

// call is a copy of a request's buffer.
type call struct {
	address uint64
	buffer  []byte
}

func word(b []byte, offset int) uint32 { return binary.LittleEndian.Uint32(b[offset:]) }

func words(values ...uint32) []byte {
	var b []byte
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return b
}

// fetch reads the request at an address. Linux sends a CPU address, and most other guests
// a VideoCore one; with more than 1 GiB of RAM, only the contents tell them apart.
func (f *firmware) fetch(address uint32) (call, error) {
	memory := f.env.Memory()
	for _, at := range []uint64{uint64(address), uint64(address &^ busAlias)} {
		header := make([]byte, bufferHeader)
		if memory.ReadMemory(at, header) != nil {
			continue
		}
		size := word(header, 0)
		if size < bufferHeader || size > largestCall || word(header, 4) != codeRequest {
			continue
		}
		if c := (call{at, make([]byte, size)}); memory.ReadMemory(at, c.buffer) == nil {
			return c, nil
		}
	}
	return call{}, fmt.Errorf("no property request is at %#x: it starts with its size, of 8 bytes to 1 MiB, and a zero word", address)
}

// serve answers the request at an address, in place.
func (f *firmware) serve(address uint32) {
	c, err := f.fetch(address)
	if err == nil {
		binary.LittleEndian.PutUint32(c.buffer[4:], f.answerTags(c.buffer[bufferHeader:]))
		err = f.env.Memory().WriteMemory(c.address, c.buffer)
	}
	if err != nil {
		f.env.Trip("WRITE", "cannot answer the request: %v", err)
	}
}

func (f *firmware) answerTags(tags []byte) (code uint32) {
	for len(tags) >= 4 && word(tags, 0) != 0 {
		id := word(tags, 0)
		if len(tags) < tagHeader || uint64(word(tags, 4)) > uint64(len(tags)-tagHeader) {
			f.env.Trip("WRITE", "property tag %#08x runs past the end of its buffer", id)
			return codeFailure
		}
		capacity := int(word(tags, 4))
		value := tags[tagHeader : tagHeader+capacity]

		var arguments [8]byte
		copy(arguments[:], value)
		if answer, known := f.answer(id, word(arguments[:], 0), word(arguments[:], 4)); known {
			copy(value, answer)
			binary.LittleEndian.PutUint32(tags[8:], tagAnswered|uint32(len(answer)))
		} else {
			f.env.Trip(fmt.Sprintf("tag_%08x", id), "this property tag is not modelled, and was left unanswered")
		}
		tags = tags[min(len(tags), tagHeader+(capacity+3)&^3):]
	}
	return codeSuccess
}
