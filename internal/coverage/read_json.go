package coverage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonStream walks a document's outer levels, so that only one of its files or
// functions is in memory at a time.
type jsonStream struct{ *json.Decoder }

// readJSON reads an export of llvm-cov, or a Report of our own.
func (r *reader) readJSON() error {
	s := jsonStream{json.NewDecoder(r.in)}
	known, version := false, 0
	err := s.object(func(key string) error {
		switch {
		case key == "data":
			known = true
			return s.array(func() error { return r.readLLVMExport(s) })
		case key == "schema_version":
			return s.Decode(&version)
		case version == 0:
			return s.skip()
		case version != SchemaVersion:
			return fmt.Errorf("has schema version %d, and this voln-vp reads version %d", version, SchemaVersion)
		case key == "files":
			known = true
			return s.array(func() error { return r.readOwnFile(s) })
		case key == "problems":
			return decodeOnto(s, &r.set.problems)
		case key == "notes":
			return decodeOnto(s, &r.set.notes)
		default:
			return s.skip()
		}
	})
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("cut short: the JSON does not end; export the report again")
	case err != nil:
		return fmt.Errorf("near byte %d: %w", s.InputOffset(), err)
	case !known:
		return errors.New("not a coverage report: this JSON is from neither llvm-cov export nor voln-vp coverage")
	}
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("near byte %d: text follows the JSON; give each report as a file of its own", s.InputOffset())
	}
	return nil
}

func (r *reader) readOwnFile(s jsonStream) error {
	var report FileReport
	if err := s.Decode(&report); err != nil {
		return err
	}
	f := r.set.File(r.paths.name(report.Path))
	for _, line := range report.LineCounts {
		if _, err := checkLine(uint64(line.Number)); err != nil {
			return err
		}
		f.AddLine(line.Number, line.Count)
		r.hasLines = true
	}
	for _, point := range report.Points {
		if point.Metric == Lines || point.Naming.exactness() == 0 {
			return fmt.Errorf("%s has a point with no metric or no naming", report.Path)
		}
		f.Add(point.Point, point.Count)
	}
	for _, m := range report.Measured {
		f.measured.add(m)
	}
	return nil
}

func decodeOnto(s jsonStream, list *[]string) error {
	var more []string
	err := s.Decode(&more)
	*list = append(*list, more...)
	return err
}

func (s jsonStream) object(member func(key string) error) error {
	return s.within('{', func() error {
		token, err := s.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // The decoder allows nothing else here.
		return member(key)
	})
}

func (s jsonStream) array(element func() error) error { return s.within('[', element) }

func (s jsonStream) within(opening json.Delim, each func() error) error {
	token, err := s.Token()
	if err != nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("expected %v, not %.40s", opening, fmt.Sprint(token))
	}
	for s.More() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}

func (s jsonStream) skip() error { return s.Decode(new(json.RawMessage)) }
