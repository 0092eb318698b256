package model

import (
	"encoding/binary"
	"math"
	"reflect"
)

// The standard codecs skip unexported fields without a word, which would lose state. This
// one takes every field, and refuses at build time the types that it cannot take.

// unsavable returns a type within t that is not plain data, or nil.
func unsavable(t reflect.Type) reflect.Type {
	switch k := t.Kind(); {
	case k >= reflect.Bool && k <= reflect.Uint64, k == reflect.Float32, k == reflect.Float64, k == reflect.String:
		return nil
	case k == reflect.Array, k == reflect.Slice:
		return unsavable(t.Elem())
	case k == reflect.Struct:
		for field := range t.Fields() {
			if bad := unsavable(field.Type); bad != nil {
				return bad
			}
		}
		return nil
	default:
		return t
	}
}

// field returns a struct's field, settable even if it is unexported.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

func holdsBytes(v reflect.Value) bool { return v.Type().Elem().Kind() == reflect.Uint8 }

type encoder struct{ data []byte }

func (e *encoder) uint(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

func (e *encoder) bool(b bool) { e.uint(uint64(Flag(b, 1))) }

func (e *encoder) bytes(b []byte) {
	e.uint(uint64(len(b)))
	e.data = append(e.data, b...)
}

func (e *encoder) value(v reflect.Value) {
	switch k := v.Kind(); {
	case k == reflect.Bool:
		e.bool(v.Bool())
	case v.CanInt():
		e.uint(uint64(v.Int()))
	case v.CanUint():
		e.uint(v.Uint())
	case v.CanFloat():
		e.uint(math.Float64bits(v.Float()))
	case k == reflect.String:
		e.bytes([]byte(v.String()))
	case k == reflect.Struct:
		for i := range v.NumField() {
			e.value(field(v, i))
		}
	case holdsBytes(v):
		e.bytes(v.Bytes())
	default:
		e.uint(uint64(v.Len()))
		for i := range v.Len() {
			e.value(v.Index(i))
		}
	}
}

// A decoder yields zeros once its input proves damaged.
type decoder struct {
	data    []byte
	damaged bool
}

func (d *decoder) fail() { d.data, d.damaged = nil, true }

func (d *decoder) uint() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) bool() bool { return d.uint() != 0 }

// length reads a count of items, each of which takes at least a byte.
func (d *decoder) length() int {
	n := d.uint()
	if n > uint64(len(d.data)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) bytes() []byte { return d.take(d.length()) }

func (d *decoder) take(n int) []byte {
	b := d.data[:n]
	d.data = d.data[n:]
	return b
}

func (d *decoder) value(v reflect.Value) {
	switch k := v.Kind(); {
	case k == reflect.Bool:
		v.SetBool(d.bool())
	case v.CanInt():
		v.SetInt(int64(d.uint()))
	case v.CanUint():
		v.SetUint(d.uint())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.uint()))
	case k == reflect.String:
		v.SetString(string(d.bytes()))
	case k == reflect.Struct:
		for i := range v.NumField() {
			d.value(field(v, i))
		}
	default:
		d.sequence(v)
	}
}

func (d *decoder) sequence(v reflect.Value) {
	n := d.length()
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	}
	switch {
	case n != v.Len():
		d.fail()
	case holdsBytes(v):
		copy(v.Bytes(), d.take(n))
	default:
		for i := range n {
			d.value(v.Index(i))
		}
	}
}
