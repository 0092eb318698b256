package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML is a document that can name the line of each of its keys.
type TOML struct {
	Name string // the file, as messages show it
	Text []byte
}

// ReadTOML reads a document without parsing it.
func ReadTOML(path string) (TOML, error) {
	text, err := Read(path)
	return TOML{Name: path, Text: text}, err
}

// Decode fills v. A key that v lacks is an error, with its line and the nearest valid key.
func (t TOML) Decode(v any) error {
	return t.DecodeIgnoring(v, func([]string) bool { return false })
}

// DecodeIgnoring is Decode, but passes over the unknown keys that ignore accepts.
func (t TOML) DecodeIgnoring(v any, ignore func(key []string) bool) error {
	err := toml.NewDecoder(bytes.NewReader(t.Text)).DisallowUnknownFields().Decode(v)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, e := range unknown.Errors {
			if key := e.Key(); !ignore(key) {
				line, _ := e.Position()
				word, valid := firstUnknown(reflect.TypeOf(v), key)
				return fmt.Errorf("%s:%d: unknown key %q%s", t.Name, line, strings.Join(key, "."), Suggest(word, valid))
			}
		}
		return nil
	}
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := e.Position()
		return fmt.Errorf("%s:%d: %s", t.Name, line, describe(e))
	}
	if err != nil {
		return fmt.Errorf("%s: %s", t.Name, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return nil
}

// describe words a decoding error without the names of our Go types.
func describe(e *toml.DecodeError) string {
	message := strings.TrimPrefix(e.Error(), "toml: ")
	rest, isMismatch := strings.CutPrefix(message, "cannot decode TOML ")
	if !isMismatch {
		return message
	}
	found, _, _ := strings.Cut(rest, " into ")
	goType := rest[strings.LastIndexByte(rest, ' ')+1:]
	wanted := ""
	switch {
	case strings.HasPrefix(goType, "[]"):
		wanted = `; write a list, such as ["a", "b"]`
	case goType == "string":
		wanted = "; write it in quotes"
	case goType == "bool":
		wanted = "; write true or false"
	case strings.HasPrefix(strings.TrimPrefix(goType, "u"), "int"):
		wanted = "; write a whole number"
	}
	return fmt.Sprintf("this key does not take a value of type %s%s", found, wanted)
}

// firstUnknown follows key through t to the part that t lacks, and lists what is valid there.
func firstUnknown(t reflect.Type, key []string) (word string, valid []string) {
	for _, word = range key {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		if t.Kind() != reflect.Struct {
			break
		}
		valid = nil
		fields, found := reflect.VisibleFields(t), false
		for _, field := range fields {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if name != "" && name != "-" {
				valid = append(valid, name)
			}
			if name == word {
				t, found = field.Type, true
			}
		}
		if !found {
			return word, valid
		}
	}
	return word, nil
}

// Errorf returns an error that starts with the file and the line of key.
func (t TOML) Errorf(key []string, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", t.Name, t.Line(key...), fmt.Errorf(format, args...))
}

// Line returns the line of a key or, if it is absent, of the nearest table around it.
// An element of an array of tables is named by its index: "machine", "device", "2", "address".
func (t TOML) Line(key ...string) int {
	var parser unstable.Parser
	parser.Reset(t.Text)
	var table []string
	lastIndex := map[string]int{} // of each array of tables so far
	line, longest := 1, 0
	for parser.NextExpression() {
		node := parser.Expression()
		var path []string
		if node.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		var at unstable.Range
		for parts := node.Key(); parts.Next(); {
			at, path = parts.Node().Raw, append(path, string(parts.Node().Data))
			id := strings.Join(path, "\x00")
			index, isArray := lastIndex[id]
			if node.Kind == unstable.ArrayTable && parts.IsLast() {
				if isArray {
					index++
				}
				lastIndex[id], isArray = index, true
			}
			if isArray {
				path = append(path, strconv.Itoa(index))
			}
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
		shared := 0
		for shared < min(len(path), len(key)) && path[shared] == key[shared] {
			shared++
		}
		if shared > longest {
			line, longest = parser.Shape(at).Start.Line, shared
		}
	}
	return line
}
