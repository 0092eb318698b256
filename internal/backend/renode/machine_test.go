package renode

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/rig"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// A built-in model that never returns keeps the goroutine that called it. An
// observer that does the same stands in for one, since none of ours hangs.
func TestAHangEndsTheRunAndTheWorker(t *testing.T) {
	if _, err := Find(); err != nil {
		testenv.Missing(t, "Renode")
	}
	testenv.Tool(t, "aarch64-linux-gnu-gcc")
	dir := t.TempDir()
	guest := filepath.Join(dir, "probe.elf")
	testenv.Run(t, filepath.Join(testenv.Root(), "e2e", "testdata", "renode", "guest"), "make", "OUT="+dir, guest)
	pi5, err := board.NewCatalog(dir).Board("virt-pi5")
	if err != nil {
		t.Fatal(err)
	}
	backend := New()
	defer backend.Close()
	spec := machine.Spec{Board: pi5, Inputs: map[machine.Role]string{machine.Kernel: guest}}
	started, err := backend.Start(t.Context(), spec, machine.Place{Dir: dir, Scratch: dir, Log: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	m := started.(*Machine)
	err = m.Run(t.Context(), machine.Forever, func(machine.Event) bool {
		m.hang(&rig.Fault{Device: "mailbox", Reason: "hung"})
		select {}
	})
	if result.CauseOf(err) != result.EmulatorFailed || !strings.Contains(err.Error(), "mailbox hung") {
		t.Errorf("Run gave %v", err)
	}
	if again := m.Reset(t.Context(), nil); again == nil {
		t.Error("the machine went on")
	}
	if err := m.Close(); err != nil || m.worker.alive() || isDir(m.worker.home.dir) {
		t.Errorf("Close gave %v; the worker is alive: %v", err, m.worker.alive())
	}
}
