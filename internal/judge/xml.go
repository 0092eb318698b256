package judge

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// maxTag bounds one tag with its attributes, or one comment.
const maxTag = 4 << 20

var errTagTooLarge = fmt.Errorf("one tag is larger than the limit of %d MiB", maxTag>>20)

// xmlReader returns the tokens of a document. It reads the text between tags
// itself and keeps only its start: an xml.Decoder would hold all of it, and a
// test's captured output can be of any length and hold any bytes.
type xmlReader struct {
	in      *bufio.Reader
	decoder *xml.Decoder
	tag     int // bytes of the current tag
	lines   int // that the decoder has not seen
}

func newXMLReader(r io.Reader) *xmlReader {
	x := &xmlReader{in: decode(r)}
	x.decoder = xml.NewDecoder(x) // It reads no further than it must from an io.ByteReader.
	x.decoder.CharsetReader = x.useCharset
	return x
}

func (x *xmlReader) useCharset(label string, r io.Reader) (io.Reader, error) {
	switch strings.ToLower(label) {
	case "utf8", "utf-16", "us-ascii": // UTF-16 has a byte order mark, so it is decoded already
	case "iso-8859-1", "windows-1252":
		x.in = bufio.NewReader(charmap.Windows1252.NewDecoder().Reader(x.in))
	default:
		return nil, errors.New("write the report as UTF-8")
	}
	return r, nil
}

func (x *xmlReader) Read(p []byte) (int, error) { return x.in.Read(p) }

func (x *xmlReader) ReadByte() (byte, error) {
	if x.tag++; x.tag > maxTag {
		return 0, errTagTooLarge
	}
	return x.in.ReadByte()
}

func (x *xmlReader) token() (xml.Token, error) {
	const cdataStart, cdataEnd = "<![CDATA[", "]]>"
	next, _ := x.in.Peek(len(cdataStart)) // The decoder meets a failure again.
	switch {
	case string(next) == cdataStart:
		text := x.readUntil(cdataEnd)
		_, _ = x.in.Discard(len(cdataEnd))
		return xml.CharData(text[len(cdataStart):]), nil
	case len(next) > 0 && next[0] != '<':
		return xml.CharData(html.UnescapeString(string(x.readUntil("<")))), nil
	}
	x.tag = 0
	token, err := x.decoder.Token()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		syntax.Line += x.lines
	}
	return token, err
}

// readUntil consumes all before end, or all there is, and returns its first maxText bytes.
func (x *xmlReader) readUntil(end string) (start []byte) {
	for done := false; !done; {
		window, err := x.in.Peek(max(x.in.Buffered(), len(end)))
		n := bytes.Index(window, []byte(end))
		if done = n >= 0 || err != nil; n < 0 && done {
			n = len(window)
		} else if n < 0 {
			n = len(window) - len(end) + 1 // The rest may be the start of end.
		}
		start = append(start, window[:min(n, maxText-len(start))]...)
		x.lines += bytes.Count(window[:n], []byte("\n"))
		_, _ = x.in.Discard(n) // They are in the buffer.
	}
	return start
}
