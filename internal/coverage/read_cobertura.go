package coverage

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// linesComment is to a class what linesTest is to a section of LCOV.
const linesComment = " branches were not measured "

// coberturaParser reads Cobertura XML. The decoder never fetches a DTD.
type coberturaParser struct {
	*reader
	decoder *xml.Decoder
	began   bool
	sources []string

	// The open class:
	path      string
	current   *File
	linesOnly bool
}

func (r *reader) readCobertura() error {
	p := coberturaParser{reader: r, decoder: xml.NewDecoder(r.in)}
	p.decoder.CharsetReader = decodeCharset
	for {
		token, err := p.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch element := token.(type) {
		case xml.StartElement:
			err = p.start(element)
		case xml.Comment:
			p.linesOnly = p.linesOnly || string(element) == linesComment
		case xml.EndElement:
			if element.Name.Local == "class" {
				p.endClass()
			}
		}
		if err != nil {
			line, _ := p.decoder.InputPos()
			return &lineError{err, line}
		}
	}
}

func decodeCharset(label string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf") {
		return input, nil // decoded already, by its byte order mark
	}
	charset, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return charset.NewDecoder().Reader(input), nil
}

func (p *coberturaParser) start(element xml.StartElement) error {
	switch name := element.Name.Local; {
	case name == "coverage":
		p.began, p.sources = true, nil
	case !p.began:
		return fmt.Errorf("not a Cobertura report: it starts with <%s>, not <coverage>", name)
	case name == "source":
		var source string
		err := p.decoder.DecodeElement(&source, &element)
		if source = strings.TrimSpace(source); source != "" {
			p.sources = append(p.sources, source)
		}
		return err
	case name == "class":
		filename := attribute(element, "filename")
		if filename == "" {
			return errors.New("<class> has no filename")
		}
		p.path = p.paths.nameAmong(p.sources, filename)
		p.current, p.linesOnly = p.set.File(p.path), false
	case name == "methods":
		return p.decoder.Skip() // They repeat the class's lines.
	case name == "line":
		return p.line(element)
	}
	return nil
}

func (p *coberturaParser) endClass() {
	if !p.linesOnly {
		p.file(p.path)
	}
	p.current = nil
}

func (p *coberturaParser) line(element xml.StartElement) error {
	if p.current == nil {
		return errors.New("not a Cobertura report: <line> is outside <class>")
	}
	number, err := parseLine([]byte(attribute(element, "number")))
	if err != nil {
		return err
	}
	count, err := parseCount([]byte(attribute(element, "hits")))
	if err != nil {
		return err
	}
	p.current.AddLine(number, count)
	p.hasLines = true

	text := attribute(element, "condition-coverage")
	if text == "" {
		return nil
	}
	const mostOutcomes = 10_000
	var hit, total uint
	_, ratio, _ := strings.Cut(text, "(")
	if _, err := fmt.Sscanf(ratio, "%d/%d)", &hit, &total); err != nil || hit > total || total > mostOutcomes {
		return fmt.Errorf(`condition-coverage is %.40q; expected the form "75%% (3/4)", with at most %d outcomes`, text, mostOutcomes)
	}
	if err := p.expand(int(total)); err != nil {
		return err
	}
	// Taking the first outcomes for the covered ones makes a union the best
	// single report, which is all that counts can show.
	p.metrics.add(Branches)
	for i := range int(total) {
		p.current.Add(Point{Metric: Branches, Naming: ByCount, Span: Span{Line: number}, Name: strconv.Itoa(i)}, Once(i < int(hit)))
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
