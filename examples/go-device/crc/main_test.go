package main

import (
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

func build(b *modeltest.Bench) model.Device { return newEngine(b.Env, b.Wire("irq")) }

func start(b *modeltest.Bench, address uint32) {
	b.Write(regAddress, address)
	b.Write(regLength, 9)
	b.Write(regStart, 1)
}

func TestChecksum(t *testing.T) {
	b := modeltest.New(t, build)
	if err := b.WriteMemory(0x100, []byte("123456789")); err != nil {
		t.Fatal(err)
	}
	start(b, 0x100)
	b.Advance(8 * time.Microsecond)
	b.WantLevel("irq", false)
	b.Advance(time.Microsecond)
	b.WantLevel("irq", true)
	b.Want(regResult, 0xcbf43926)
	b.Write(regStatus, statusDone)
	b.WantLevel("irq", false)
}

func TestBusError(t *testing.T) {
	b := modeltest.New(t, build)
	start(b, modeltest.RAMSize)
	b.Advance(time.Millisecond)
	b.Want(regStatus, statusBusError)
}

func TestRejects(t *testing.T) {
	b := modeltest.New(t, build)
	b.RejectsWrite(regLength, model.Word, 1<<16, "not modelled")
	b.RejectsRead(regResult, model.Byte, "width")
	start(b, 0x100)
	b.RejectsWrite(regStart, model.Word, 1, "busy")
}

func TestAnyOrderOfAccesses(t *testing.T) { modeltest.Check(t, build) }
