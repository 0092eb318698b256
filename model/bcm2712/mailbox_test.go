package bcm2712_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/bcm2712"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

const (
	mailRead, mailPeek, mailStatus, mailConfig, mailWrite = 0x00, 0x10, 0x18, 0x1c, 0x20

	buffer   = 0x1000
	answered = 0x8000_0000
)

func mailbox(b *modeltest.Bench) model.Device {
	return bcm2712.NewMailbox(b.Env, b.Wire("irq"), bcm2712.Board{Revision: 0xd04170, CommandLine: "quiet"})
}

func request(b *modeltest.Bench, tags ...uint32) {
	b.Poke(buffer, slices.Concat([]uint32{uint32(4*len(tags) + 12), 0}, tags, []uint32{0})...)
}

// call makes a request, and checks the code and the tags that come back.
func call(t *testing.T, b *modeltest.Bench, tags, want []uint32) {
	t.Helper()
	request(b, tags...)
	b.Write(mailWrite, buffer|8)
	b.Want(mailRead, buffer|8)
	if got := b.Peek(buffer+4, len(want)); !slices.Equal(got, want) {
		t.Fatalf("answered %#x, want %#x", got, want)
	}
}

func TestAReplyRaisesTheInterruptUntilItIsRead(t *testing.T) {
	b := modeltest.New(t, mailbox)
	b.Want(mailStatus, 1<<30)
	request(b, 0x00010002, 4, 0, 0)
	b.Write(mailWrite, 0xc000_0000|buffer|8) // a VideoCore address
	b.WantLevel("irq", false)
	b.Write(mailConfig, 1)
	b.WantLevel("irq", true)
	b.Want(mailStatus, 1)
	b.Want(mailPeek, 0xc000_0000|buffer|8)
	b.Want(mailRead, 0xc000_0000|buffer|8)
	b.WantLevel("irq", false)
	if got := b.Peek(buffer+20, 1)[0]; got != 0xd04170 {
		t.Errorf("revision %#x", got)
	}
}

func TestPropertyTags(t *testing.T) {
	b := modeltest.New(t, mailbox)
	for _, c := range []struct {
		tag           uint32
		asked, answer []uint32
	}{
		{0x00010005, []uint32{0, 0}, []uint32{0, 0x3fc0_0000}},
		{0x00030002, []uint32{3, 0}, []uint32{3, 2_400_000_000}},
		{0x00038002, []uint32{3, 1}, []uint32{3, 1_500_000_000}},
		{0x00030047, []uint32{3, 0}, []uint32{3, 1_500_000_000}},
		{0x00030002, []uint32{99, 0}, []uint32{99, 0}},
		{0x00030001, []uint32{99, 0}, []uint32{99, 2}},
		{0x00020001, []uint32{3, 0}, []uint32{3, 0}},
		{0x00028001, []uint32{3, 3}, []uint32{3, 1}},
		{0x00020001, []uint32{3, 0}, []uint32{3, 1}},
		{0x00030030, []uint32{5, model.All}, []uint32{5, 0}},
		{0x00030006, []uint32{0, 0}, []uint32{0, 45_000}},
	} {
		call(t, b, append([]uint32{c.tag, 8, 0}, c.asked...), append([]uint32{answered, c.tag, 8, answered | 8}, c.answer...))
	}
	if len(b.Trips) > 0 {
		t.Error(b.Trips)
	}
}

func TestAnAnswerStopsAtItsCapacity(t *testing.T) {
	quie := binary.LittleEndian.Uint32([]byte("quie"))
	call(t, modeltest.New(t, mailbox),
		[]uint32{0x00050001, 4, 0, 0, 0x00010003, 6, 0, 0, 0xeeee_0000, 0x00010002, 4, 0, 0},
		[]uint32{answered, 0x00050001, 4, answered | 6, quie, 0x00010003, 6, answered | 6, 0x2700_0002, 0xeeee_0512, 0x00010002, 4, answered | 4, 0xd04170})
}

func TestAnUnknownTagTripsTheWireAndIsSkipped(t *testing.T) {
	b := modeltest.New(t, mailbox)
	call(t, b,
		[]uint32{0x00040001, 4, 0, 7, 0x00010002, 4, 0, 0},
		[]uint32{answered, 0x00040001, 4, 0, 7, 0x00010002, 4, answered | 4, 0xd04170})
	b.WantTrip("dut.tag_00040001")
}

func TestATagThatOverrunsItsBufferFailsTheCall(t *testing.T) {
	b := modeltest.New(t, mailbox)
	call(t, b, []uint32{0x00010002, model.All, 0, 0}, []uint32{0x8000_0001, 0x00010002, model.All, 0, 0})
	b.WantTrip("runs past the end")
}

func TestMailboxRejects(t *testing.T) {
	b := modeltest.New(t, mailbox)
	b.RejectsWrite(mailWrite, model.Word, buffer|8, "no property request is at 0x1000")
	request(b)
	b.RejectsWrite(mailWrite, model.Word, buffer|1, "channel 1")
	b.RejectsWrite(mailConfig, model.Word, 3, "not modelled")
	b.RejectsRead(mailRead, model.Half, "width")
	for range 8 {
		request(b)
		b.Write(mailWrite, buffer|8)
	}
	b.Want(mailStatus, 1<<31|8)
	request(b)
	b.RejectsWrite(mailWrite, model.Word, buffer|8, "already waiting")
}

func TestAnyOrderOfMailboxAccesses(t *testing.T) {
	var messages []uint32
	for i := range uint32(20) {
		messages = append(messages, 0x100*i|8)
	}
	modeltest.Property{Build: mailbox, Values: messages, Prepare: func(b *modeltest.Bench) {
		for i, message := range messages {
			b.Poke(uint64(message&^0xf), 32, 0, 0x00038002, 8, 0, uint32(i), 0, 0)
		}
	}}.Check(t)
}

func FuzzPropertyRequest(f *testing.F) {
	f.Add([]byte("\x02\x80\x03\x00\x08\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00"))
	f.Add([]byte("\x07\x00\x01\x00\x01\x00\x00\x00\x00\x00\x00\x00\x03"))
	f.Fuzz(func(t *testing.T, tags []byte) {
		b := modeltest.New(t, mailbox)
		b.Poke(buffer, uint32(8+min(len(tags), 4096)), 0)
		if err := b.WriteMemory(buffer+8, tags); err != nil {
			t.Fatal(err)
		}
		b.Write(mailWrite, buffer|8)
		b.Want(mailRead, buffer|8)
		if code := b.Peek(buffer+4, 1)[0]; code&^1 != answered {
			t.Fatalf("code %#x", code)
		}
	})
}
