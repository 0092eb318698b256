package modeltest_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

// recorder takes the failure of a check that is meant to fail.
type recorder struct {
	testing.TB
	message string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func wantFailure(t *testing.T, want string, check func(testing.TB)) {
	t.Helper()
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		check(r)
	}()
	<-done
	if !strings.Contains(r.message, want) {
		t.Errorf("failed with %q, want %q", r.message, want)
	}
}

type faulty func(env *model.Env, kept *uint32) model.Register

func (f faulty) build(b *modeltest.Bench) model.Device {
	kept := new(uint32)
	b.Env.Keep(kept)
	bank := model.NewBank(b.Env, model.Layout{})
	bank.Add(f(b.Env, kept))
	return bank
}

func changesOnRejection(_ *model.Env, kept *uint32) model.Register {
	return model.Register{Check: func(uint32) error { *kept++; return errors.New("no") }}
}

func TestThePropertyFindsEachKindOfFault(t *testing.T) {
	for want, fault := range map[string]faulty{
		"panic: runtime error: index out of range": func(*model.Env, *uint32) model.Register {
			var table [64]bool
			return model.Register{Write: func(_, n uint32) { table[n] = true }}
		},
		"state changed on a rejected access": changesOnRejection,
		"declared stable changed state": func(_ *model.Env, kept *uint32) model.Register {
			return model.Register{Stable: model.Always, Read: func() uint32 { *kept++; return 0 }}
		},
		"declared stable gave": func(env *model.Env, _ *uint32) model.Register {
			return model.Register{Stable: model.Always, Read: func() uint32 { return uint32(env.Now()) }}
		},
		"some state is not kept": func(*model.Env, *uint32) model.Register {
			var forgotten uint32
			return model.Register{Read: func() uint32 { forgotten++; return forgotten }}
		},
	} {
		wantFailure(t, want, func(t testing.TB) { modeltest.Check(t, fault.build) })
	}
}

func TestEachHelperCanFail(t *testing.T) {
	build := func(b *modeltest.Bench) model.Device {
		b.Wire("irq")
		return faulty(changesOnRejection).build(b)
	}
	for want, use := range map[string]func(*modeltest.Bench){
		"reads 0x0, want 0x1":    func(b *modeltest.Bench) { b.Want(0, 1) },
		"rejected: 32-bit read":  func(b *modeltest.Bench) { b.Read(4) },
		"rejected: 32-bit write": func(b *modeltest.Bench) { b.Write(4, 0) },
		"want an AccessError":    func(b *modeltest.Bench) { b.RejectsRead(0, model.Word, "") },
		`want "other"`:           func(b *modeltest.Bench) { b.RejectsRead(4, model.Word, "other") },
		"state changed":          func(b *modeltest.Bench) { b.RejectsWrite(0, model.Word, 0, "no") },
		"irq is false":           func(b *modeltest.Bench) { b.WantLevel("irq", true) },
		"rose 0 times":           func(b *modeltest.Bench) { b.WantRises("irq", 1) },
		`no wire "typo"`:         func(b *modeltest.Bench) { b.WantLevel("typo", false) },
		"tripped with []":        func(b *modeltest.Bench) { b.WantTrip("") },
	} {
		wantFailure(t, want, func(t testing.TB) { use(modeltest.New(t, build)) })
	}
}
