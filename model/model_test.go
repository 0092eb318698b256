package model_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

func sample(layout model.Layout) modeltest.Builder {
	return func(b *modeltest.Bench) model.Device {
		bank := model.NewBank(b.Env, layout)
		irq := b.Env.NewLine(b.Wire("irq"))
		var pops uint32
		b.Env.Keep(&pops)
		bank.Add(model.Register{Name: "CTRL", Offset: 0, Reset: 0xa000_0001, Writable: 0xffff, Unsupported: 1 << 16})
		bank.Add(model.Register{Name: "FLAGS", Offset: 4, Reset: 0x0f, ClearOnOne: 0x0f, Writable: 0xf00})
		bank.Add(model.Register{Name: "FIFO", Offset: 8, ReadOnly: true, Read: func() uint32 { pops++; return pops }})
		bank.Add(model.Register{
			Name: "KICK", Offset: 12, WriteOnly: true,
			Write: func(_, value uint32) { irq.Set(value == 1) },
			Check: func(value uint32) error {
				if value > 1 {
					return errors.New("only 0 and 1 mean anything")
				}
				return nil
			},
		})
		return bank
	}
}

var roomy = model.Layout{Widths: model.Byte | model.Half | model.Word, AliasStride: 0x1000}

func TestBankStoresOnlyWritableBits(t *testing.T) {
	b := modeltest.New(t, sample(model.Layout{}))
	b.Want(0, 0xa000_0001)
	b.Write(0, 0x0f00_1234)
	b.Want(0, 0xa000_1234)
	b.Write(4, 0x305)
	b.Want(4, 0x30a)
	b.Write(12, 1)
	b.WantLevel("irq", true)

	b.Env.Reset()
	b.Want(0, 0xa000_0001)
	b.WantLevel("irq", false)
}

func TestBankRejects(t *testing.T) {
	b := modeltest.New(t, sample(model.Layout{}))
	b.RejectsRead(16, model.Word, "32-bit read of dut+0x10: no register")
	b.RejectsRead(8, model.Byte, "8-bit read of dut.FIFO: this width")
	b.RejectsRead(8, model.Double, "this width")
	b.RejectsRead(10, model.Word, "unaligned")
	b.RejectsRead(12, model.Word, "write-only")
	b.RejectsWrite(8, model.Word, 1, "32-bit write of 0x1 to dut.FIFO: the register is read-only")
	b.RejectsWrite(0, model.Word, 0x1_0002, "bits 0x10000 are not modelled")
	b.RejectsWrite(12, model.Word, 3, "only 0 and 1")
	b.RejectsWrite(0x2000, model.Word, 1, "no register")
	b.Want(8, 1)
}

func TestNarrowAccessesTouchOnlyTheirBytes(t *testing.T) {
	b := modeltest.New(t, sample(roomy))
	b.WriteWidth(1, model.Byte, 0x77)
	b.Want(0, 0xa000_7701)
	if got := b.ReadWidth(2, model.Half); got != 0xa000 {
		t.Errorf("upper half = %#x", got)
	}
	b.WriteWidth(5, model.Byte, 2)
	b.Want(4, 0x20f)
}

func TestAliases(t *testing.T) {
	b := modeltest.New(t, sample(roomy))
	b.Write(0x2000, 0xf0)
	b.Write(0x3000, 0x11)
	b.Write(0x1000, 0x28)
	b.Want(0, 0xa000_00c8)
	b.Want(0x2000, 0xa000_00c8)
	b.Write(0x2004, 0x100) // Setting a bit must not clear the flags that are pending.
	b.Write(0x3004, 0x001)
	b.Want(4, 0x10e)
	b.RejectsRead(0x4000, model.Word, "no register")

	b = modeltest.New(t, sample(model.Layout{AliasStride: 0x1000, AliasesReadZero: true}))
	b.Want(0x2000, 0)
}

func TestGapsReadZero(t *testing.T) {
	b := modeltest.New(t, sample(model.Layout{GapsReadZero: true}))
	b.Write(0x40, 7)
	b.Want(0x40, 0)
	b.RejectsRead(0x40, model.Byte, "this width")
}

func TestOnlyPlainReadsAreStableByDefault(t *testing.T) {
	d := modeltest.New(t, sample(model.Layout{})).Device
	for offset, want := range map[uint64]bool{0: true, 8: false, 12: false, 16: false} {
		if got := d.Stable(offset, model.Word); got != want {
			t.Errorf("Stable(%d) = %v", offset, got)
		}
	}
}

func TestFields(t *testing.T) {
	f := model.Bits(7, 4)
	got := []uint32{f, model.Bits(31, 0), model.Extract(0x1234, f), model.Insert(0x1234, f, 0x1f)}
	if want := []uint32{0xf0, model.All, 3, 0x12f4}; !slices.Equal(got, want) {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

func mapped(b *modeltest.Bench) model.Device {
	m := model.NewMap(b.Env)
	m.Add(0x8000, 0x4000, sample(roomy)(b))
	m.Add(0x100, 16, model.NewRAM(b.Env.Sub("ram"), 16))
	return m
}

func TestMapAndRAM(t *testing.T) {
	b := modeltest.New(t, mapped)
	b.Want(0x8000, 0xa000_0001)
	b.WriteWidth(0x108, model.Double, 0x1122_3344_5566_7788)
	b.Env.Reset()
	b.Want(0x10c, 0x1122_3344)
	b.RejectsWrite(0x10e, model.Word, 1, "dut.ram+0xe: the access runs past the end")
	b.RejectsRead(0x110, model.Word, "dut+0x110: no block")
	b.RejectsWrite(0, model.Word, 1, "no block")
}

func TestAnyOrderOfAccesses(t *testing.T) { modeltest.Check(t, mapped) }

func TestTimersFireInOrderAtTheirOwnTime(t *testing.T) {
	system := model.NewSystem(new(modeltest.Machine))
	env := system.NewEnv("clock")
	var fired []string
	timer := func(name string) *model.Timer {
		return env.NewTimer(func() { fired = append(fired, fmt.Sprint(name, "@", env.Now())) })
	}
	a, b, c, d := timer("a"), timer("b"), timer("c"), timer("d")
	b.After(5)
	a.After(9)
	a.After(5)
	c.After(2)
	d.After(3)
	d.Stop()
	if next, ok := system.Deadline(); next != 2 || !ok {
		t.Errorf("Deadline() = %v, %v", next, ok)
	}
	system.Advance(7)
	system.Advance(1) // Time never runs backwards.
	d.At(0)
	system.Advance(0)
	if diff := cmp.Diff([]string{"c@2ns", "a@5ns", "b@5ns", "d@7ns"}, fired); diff != "" {
		t.Error(diff)
	}
}

type everything struct {
	flag   bool
	signed int16
	volts  float64
	name   string
	fifo   []byte
	cells  [3]byte
	nested []struct{ at time.Duration }
}

type keeper struct {
	system     *model.System
	env        *model.Env
	kept       everything
	persistent int
	timer      *model.Timer
	fired      int
	restored   bool
}

func newKeeper(name string) *keeper {
	k := &keeper{system: model.NewSystem(new(modeltest.Machine)), kept: everything{name: "first", fifo: []byte{1}}}
	k.env = k.system.NewEnv(name)
	k.env.Sub("inner").Keep(&k.kept)
	k.env.Persist(&k.persistent)
	k.timer = k.env.NewTimer(func() { k.fired++ })
	k.env.OnRestore(func() { k.restored = true })
	return k
}

func TestSaveRestoreAndReset(t *testing.T) {
	a, b := newKeeper("k"), newKeeper("k")
	a.kept = everything{true, -7, 3.3, "x", []byte{4, 5}, [3]byte{6, 7, 8}, []struct{ at time.Duration }{{9}}}
	a.persistent = 11
	a.system.Advance(100)
	a.timer.After(50)

	if err := b.system.Restore(a.system.Save()); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(b.kept, b.persistent, b.restored), fmt.Sprint(a.kept, 11, true); got != want {
		t.Errorf("restored %s, want %s", got, want)
	}
	if b.system.Advance(149) || !b.system.Advance(150) || b.fired != 1 {
		t.Error("the pending timer did not fire at its deadline")
	}

	a.env.Reset()
	if got, want := fmt.Sprint(a.kept, a.persistent, a.timer.Armed()), fmt.Sprint(newKeeper("k").kept, 11, false); got != want {
		t.Errorf("reset to %s, want %s", got, want)
	}
}

func TestRestoreRefusesWhatDoesNotFit(t *testing.T) {
	snapshot := newKeeper("k").system.Save()
	for n := range len(snapshot) {
		if newKeeper("k").system.Restore(snapshot[:n]) == nil {
			t.Errorf("took the first %d bytes", n)
		}
	}
	late := newKeeper("k")
	late.env.NewTimer(func() {})
	for _, other := range []*keeper{newKeeper("other"), late} {
		if err := other.system.Restore(snapshot); err == nil || !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzRestore(f *testing.F) {
	f.Add(newKeeper("k").system.Save())
	f.Fuzz(func(t *testing.T, snapshot []byte) {
		k := newKeeper("k")
		if k.system.Restore(snapshot) != nil {
			return
		}
		if err := newKeeper("k").system.Restore(k.system.Save()); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMistakesPanicWhileBuilding(t *testing.T) {
	for want, mistake := range map[string]func(*model.Env){
		"as a pointer":    func(e *model.Env) { e.Keep(3) },
		"cannot be saved": func(e *model.Env) { e.Keep(&struct{ queue []map[int]int }{}) },
		"at most 32 bits": func(e *model.Env) { model.NewBank(e, model.Layout{Widths: model.Double}) },
		"taken": func(e *model.Env) {
			b := model.NewBank(e, model.Layout{})
			b.Store("A", 4, 0)
			b.Store("B", 4, 0)
		},
		"overlap": func(e *model.Env) {
			m := model.NewMap(e)
			m.Add(0, 8, m)
			m.Add(4, 8, m)
		},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panicked with %s", got)
				}
			}()
			mistake(model.NewSystem(nil).NewEnv("dut"))
		})
	}
}
