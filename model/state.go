package model

import (
	"errors"
	"fmt"
	"reflect"
	"time"
)

// snapshotVersion is the first number of every snapshot.
const snapshotVersion = 1

// Keep makes the data that pointer points to part of the block's state. It is saved and
// restored, and a reset gives it back the value that it has now.
//
// The data may hold booleans, numbers, strings, and arrays, slices and structs of these,
// with exported fields or not. Keep panics on anything else, since it could not be saved.
func (e *Env) Keep(pointer any) {
	k := newKept(pointer)
	var first encoder
	k.save(&first)
	k.first = first.data
	e.parts = append(e.parts, k)
}

// Persist is like [Env.Keep] for data that a reset leaves alone, such as an EEPROM's cells.
func (e *Env) Persist(pointer any) { e.parts = append(e.parts, newKept(pointer)) }

type kept struct {
	value reflect.Value
	first []byte // nil if a reset leaves it alone
}

func newKept(pointer any) *kept {
	p := reflect.ValueOf(pointer)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		panic(fmt.Sprintf("model: state must be given as a pointer, not as %T", pointer))
	}
	if bad := unsavable(p.Type().Elem()); bad != nil {
		panic(fmt.Sprintf("model: %T holds a %v, which cannot be saved; keep only plain data", pointer, bad))
	}
	return &kept{value: p.Elem()}
}

func (k *kept) save(e *encoder) { e.value(k.value) }
func (k *kept) load(d *decoder) { d.value(k.value) }

func (k *kept) reset() {
	if k.first != nil {
		k.load(&decoder{data: k.first})
	}
}

// Save returns the guest time and the state of every model. Equal states give equal bytes.
func (s *System) Save() []byte {
	var e encoder
	e.uint(snapshotVersion)
	e.uint(uint64(s.now))
	e.uint(uint64(len(s.envs)))
	for _, env := range s.envs {
		e.bytes([]byte(env.name))
		e.uint(uint64(len(env.parts)))
		for _, p := range env.parts {
			p.save(&e)
		}
	}
	return e.data
}

// Restore loads what [System.Save] returned in a system that was built the same way.
// After an error the system is of no further use.
func (s *System) Restore(snapshot []byte) error {
	d := decoder{data: snapshot}
	if v := d.uint(); v != snapshotVersion {
		return fmt.Errorf("the models' snapshot has version %d, not %d", v, snapshotVersion)
	}
	s.now = time.Duration(d.uint())
	if n := d.uint(); n != uint64(len(s.envs)) {
		return fmt.Errorf("the snapshot holds %d models, but this board has %d", n, len(s.envs))
	}
	for _, env := range s.envs {
		if name, parts := string(d.bytes()), d.uint(); name != env.name || parts != uint64(len(env.parts)) {
			return fmt.Errorf("the snapshot does not fit model %s: its state and timers must all be made while it is built", env.name)
		}
		for _, p := range env.parts {
			p.load(&d)
		}
	}
	if d.damaged || len(d.data) > 0 {
		return errors.New("the models' snapshot is damaged")
	}
	for _, env := range s.envs {
		for _, f := range env.onRestore {
			f()
		}
	}
	return nil
}
