package rig_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/rig"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

// host stands in for an emulator, and for a guest that accesses physical addresses.
type host struct {
	modeltest.Machine
	*rig.Rig
	t     testing.TB
	lines []string
}

func (h *host) SetLine(w *rig.Window, line int, high bool) {
	h.lines = append(h.lines, fmt.Sprintf("%s.%d=%v", w.Name, line, high))
}

func startHost(t testing.TB, config rig.Config) *host {
	t.Helper()
	h := &host{t: t}
	var err error
	if h.Rig, err = rig.New(t.Context(), config, h); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.must(h.Close()) })
	return h
}

func (h *host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) decode(address uint64) (*rig.Window, uint64) {
	h.t.Helper()
	for _, w := range h.Windows() {
		if address-w.Address < w.Size {
			return w, address - w.Address
		}
	}
	h.t.Fatalf("no window holds %#x", address)
	return nil, 0
}

func (h *host) tryRead(address uint64) (uint64, bool, error) {
	w, offset := h.decode(address)
	return h.Read(w, offset, model.Word, h.Now())
}

func (h *host) tryWrite(address, value uint64) error {
	w, offset := h.decode(address)
	return h.Write(w, offset, model.Word, value, h.Now())
}

// write takes pairs of an address and a value.
func (h *host) write(pairs ...uint64) {
	h.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		h.must(h.tryWrite(pair[0], pair[1]))
	}
}

func (h *host) want(address, want uint64) {
	h.t.Helper()
	if got, _, err := h.tryRead(address); got != want || err != nil {
		h.t.Fatalf("%#x reads %#x (%v), want %#x", address, got, err, want)
	}
}

// wantLines checks the changes of interrupt lines since it was last called.
func (h *host) wantLines(want ...string) {
	h.t.Helper()
	if !slices.Equal(h.lines, want) {
		h.t.Fatalf("lines %q, want %q", h.lines, want)
	}
	h.lines = nil
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got error %v, want %q", err, text)
		}
	}
}

func loadMachine(t testing.TB, root, name string) *hardware.Machine {
	t.Helper()
	b, err := board.NewCatalog(root).Board(name)
	if err != nil {
		t.Fatal(err)
	}
	return &b.Machine
}

// machineWith returns a small board with one more device, whose entry starts on line 8.
func machineWith(t testing.TB, entry string) *hardware.Machine {
	root := t.TempDir()
	testenv.Write(t, root, "boards/small/board.toml", `name = "small"
backends = ["renode"]
default_backend = "renode"
machine.console = "dut"
machine.cpu = { type = "cortex-m4", timer_hz = 1000 }
machine.interrupts = { controller = "nvic", lines = 32 }
machine.memory = [{ name = "ram", address = 0, size = "64KiB" }]
[[machine.device]]
name = "dut"
address = 0x4000_0000
size = 0x100
`+entry)
	return loadMachine(t, root, "small")
}

func startPi5(t testing.TB, options map[string]string) *host {
	return startHost(t, rig.Config{Machine: loadMachine(t, t.TempDir(), "virt-pi5"), Options: options})
}

const (
	systemTimer = 0x10_7c00_3000
	mailbox     = 0x10_7c01_3880
)

func TestTimersFireBeforeALaterAccess(t *testing.T) {
	h := startPi5(t, nil)
	if _, armed := h.NextTimer(); armed {
		t.Error("an idle board has a timer")
	}
	h.write(systemTimer+0x10, 250)
	if next, _ := h.NextTimer(); next != 250*time.Microsecond {
		t.Errorf("the next timer is at %v", next)
	}
	w, _ := h.Window("system_timer")
	if status, _, err := h.Read(w, 0, model.Word, time.Millisecond); status != 2 || err != nil {
		t.Errorf("status %d, %v", status, err)
	}
	h.wantLines("system_timer.1=true")
	h.must(h.Reset())
	h.wantLines("system_timer.1=false")
}

func TestTheEpochMovesWithAllButStableReads(t *testing.T) {
	h := startPi5(t, nil)
	for _, step := range []struct {
		name  string
		do    func()
		moves bool
	}{
		{"stable read", func() { h.want(systemTimer, 0) }, false},
		{"unstable read", func() { h.want(systemTimer+4, 0) }, true},
		{"write", func() { h.write(systemTimer+0x0c, 10) }, true},
		{"idle time", func() { h.must(h.Advance(9 * time.Microsecond)) }, false},
		{"timer", func() { h.must(h.Advance(10 * time.Microsecond)) }, true},
		{"injection", func() { h.must(h.Do("part", h.Now(), func() error { return nil })) }, true},
		{"reset", func() { h.must(h.Reset()) }, true},
	} {
		before := h.Epoch()
		if step.do(); (h.Epoch() != before) != step.moves {
			t.Errorf("%s: the epoch went from %d to %d", step.name, before, h.Epoch())
		}
	}
}

func TestARejectedAccessNamesItsRegisterAndTheRigGoesOn(t *testing.T) {
	h := startPi5(t, nil)
	rejected, ok := errors.AsType[*model.AccessError](h.tryWrite(mailbox+0x18, 1))
	if !ok || rejected.Place() != "mailbox.STATUS" {
		t.Fatalf("got %v", rejected)
	}
	h.want(mailbox+0x18, 1<<30)
}

func TestRestoreBringsBackTimeTimersAndLines(t *testing.T) {
	a, b := startPi5(t, nil), startPi5(t, nil)
	a.write(systemTimer+0x0c, 10, systemTimer+0x10, 30)
	a.must(a.Advance(20 * time.Microsecond))
	snapshot, err := a.Save()
	a.must(err)

	b.must(b.Restore(snapshot))
	b.wantLines()
	if w, _ := b.Window("system_timer"); !w.Level(0) || w.Level(1) {
		t.Error("the lines were not restored")
	}
	b.want(systemTimer+4, 20)
	b.must(b.Advance(30 * time.Microsecond))
	b.wantLines("system_timer.1=true")

	other := startHost(t, rig.Config{Machine: machineWith(t, `model = "bcm2712-rng"`)})
	wantError(t, other.Restore(snapshot), "this board has 1")
}

func TestAPanicIsBlamedOnItsModelAndEndsTheRig(t *testing.T) {
	h := startPi5(t, nil)
	h.NewEnv("imu").NewTimer(func() { panic("oops") }).After(5)
	err := h.Advance(10)
	if fault, ok := errors.AsType[*rig.Fault](err); !ok || !strings.Contains(fault.Stack, "rig_test.go") {
		t.Fatalf("got %v", err)
	}
	wantError(t, err, "the model of imu panicked: oops")
	wantError(t, h.tryWrite(systemTimer, 0), "imu panicked")
}

func TestAHangIsBlamedOnItsModel(t *testing.T) {
	hangs := make(chan error, 1)
	h := startHost(t, rig.Config{
		Machine: machineWith(t, `model = "bcm2712-rng"`), Patience: 100 * time.Millisecond, OnHang: func(err error) { hangs <- err },
	})
	select {
	case err := <-hangs:
		t.Fatalf("an idle rig reported %v", err)
	case <-time.After(300 * time.Millisecond):
	}
	wantError(t, h.Do("imu", 0, func() error { return <-hangs }), "the model of imu hung")
}

func TestCheckNamesTheLineOfAMistake(t *testing.T) {
	const mip, pcie = "model = \"bcm2712-mip\"\n", "model = \"bcm2712-pcie\"\n"
	for entry, want := range map[string][]string{
		`model = "bcm2712-malbox"`:                                      {"board.toml:12: device dut: unknown model", "bcm2712-mailbox"},
		"model = \"bcm2712-rng\"\ninterrupts = [3]":                     {":13:", "lists 1 interrupts, but model bcm2712-rng has 0"},
		mip + "properties = { first_inpt = 1 }":                         {":13:", `no property "first_inpt"`, "first_input"},
		mip + "properties = { first_input = 64 }":                       {":13:", "up to 63"},
		mip + `windows = [{ name = "w", address = 0x10000, size = 4 }]`: {":13:", "remove window w"},
		pcie + `properties = { reset_controller = "dut" }`:              {":13:", "name a bcm2712-reset that is listed before"},
	} {
		wantError(t, rig.Check(machineWith(t, entry)), want...)
	}
}

func BenchmarkNew(b *testing.B) {
	machine := loadMachine(b, b.TempDir(), "virt-pi5")
	for b.Loop() {
		if _, err := rig.New(b.Context(), rig.Config{Machine: machine}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
