package image

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxHexSize bounds the one format that is decoded into memory.
const maxHexSize = 256 << 20

// Intel HEX record types.
const (
	hexData = iota
	hexEnd
	hexSegmentBase
	hexSegmentEntry
	hexLinearBase
	hexLinearEntry
)

const byteOrderMark = "\ufeff"

func trimHexLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
}

// looksLikeHex reports whether the file starts with a record's length, address and type.
func looksLikeHex(header []byte) bool {
	const digits = 8
	text, found := bytes.CutPrefix(trimHexLine(header), []byte(":"))
	if !found || len(text) < digits {
		return false
	}
	_, err := hex.DecodeString(string(text[:digits]))
	return err == nil
}

type hexReader struct {
	Image
	base  uint64
	ended bool
}

func readHex(file *io.SectionReader) (*Image, error) {
	if file.Size() > maxHexSize {
		return nil, fmt.Errorf("the Intel HEX file is over the limit of %d MiB; give an ELF or raw image", maxHexSize>>20)
	}
	reader := hexReader{Image: Image{Format: Hex}}
	lines := bufio.NewScanner(file)
	for number := 1; lines.Scan(); number++ {
		if line := trimHexLine(lines.Bytes()); len(line) > 0 {
			if err := reader.record(line); err != nil {
				return nil, fmt.Errorf("line %d of the Intel HEX file: %w", number, err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading the Intel HEX file: %w", err)
	}
	return reader.finish()
}

func (r *hexReader) record(line []byte) error {
	const framing = 5 // Length, two bytes of address, type and checksum.
	if r.ended {
		return errors.New("text follows the end-of-file record; merge joined files with objcopy or srec_cat")
	}
	digits, found := bytes.CutPrefix(line, []byte(":"))
	record, err := hex.AppendDecode(nil, digits)
	if !found || err != nil || len(record) < framing || len(record) != framing+int(record[0]) {
		return errors.New("not a whole record; the file is damaged or truncated")
	}
	var sum byte
	for _, b := range record {
		sum += b
	}
	if sum != 0 {
		return errors.New("wrong checksum; the file is damaged")
	}
	be := binary.BigEndian
	switch kind, data := record[3], record[4:len(record)-1]; {
	case kind == hexData:
		r.add(r.base+uint64(be.Uint16(record[1:])), data)
	case kind == hexEnd:
		r.ended = true
	case kind == hexSegmentBase && len(data) == 2:
		r.base = uint64(be.Uint16(data)) << 4
	case kind == hexLinearBase && len(data) == 2:
		r.base = uint64(be.Uint16(data)) << 16
	case kind == hexSegmentEntry && len(data) == 4:
		r.Entry, r.HasEntry = uint64(be.Uint16(data))<<4+uint64(be.Uint16(data[2:])), true
	case kind == hexLinearEntry && len(data) == 4:
		r.Entry, r.HasEntry = uint64(be.Uint32(data)), true
	default:
		return fmt.Errorf("no record of type %d has %d bytes of data", kind, len(data))
	}
	return nil
}

func (r *hexReader) add(address uint64, data []byte) {
	if len(data) == 0 {
		return
	}
	if n := len(r.Segments); n == 0 || r.Segments[n-1].Address+r.Segments[n-1].Size != address {
		r.Segments = append(r.Segments, Segment{Address: address, Virtual: address, Executable: true})
	}
	last := &r.Segments[len(r.Segments)-1]
	last.Data = append(last.Data, data...)
	last.Size, last.FileSize = uint64(len(last.Data)), int64(len(last.Data))
}

func (r *hexReader) finish() (*Image, error) {
	if !r.ended {
		return nil, errors.New("truncated Intel HEX file: it has no end-of-file record; rebuild it or copy it again")
	}
	if len(r.Segments) == 0 {
		return nil, errors.New("the Intel HEX file holds no data; rebuild it")
	}
	slices.SortFunc(r.Segments, func(a, b Segment) int { return cmp.Compare(a.Address, b.Address) })
	for i, next := range r.Segments[1:] {
		if previous := r.Segments[i]; next.Address < previous.Address+previous.Size {
			return nil, fmt.Errorf("the Intel HEX file gives address %#x twice", next.Address)
		}
	}
	return &r.Image, nil
}
