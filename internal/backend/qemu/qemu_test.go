package qemu

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func TestQEMUAcceptsOurOverlays(t *testing.T) {
	for size, want := range map[uint64]string{1: "(512 bytes)", 1 << 30: "1 GiB", 8 << 40: "8 TiB"} {
		path := filepath.Join(t.TempDir(), "overlay")
		if err := createOverlay(path, size); err != nil {
			t.Fatal(err)
		}
		testenv.Run(t, "", "qemu-img", "check", path)
		if info := testenv.Run(t, "", "qemu-img", "info", path); !strings.Contains(info, want) {
			t.Errorf("for %d bytes:\n%s", size, info)
		}
	}
}

func TestAThreadThatEndsDoesNotTakeBackItsWaits(t *testing.T) {
	var c hostClock
	c.charge(time.Second, schedule{waited: 900 * time.Millisecond})
	if c.charge(time.Second, schedule{}); c.elapsed != 100*time.Millisecond {
		t.Errorf("the guest was charged %v", c.elapsed)
	}
}

func TestQEMUsOwnErrorsAreNotTheGuests(t *testing.T) {
	var printed string
	g := guestErrors{print: func(line []byte) { printed += string(line) }}
	for _, part := range []string{"qe", "mu-system-arm: warning: x\nassert", "ion failed\n", "qemu: fatal: Lockup\n\nR00=0\n"} {
		fmt.Fprint(&g, part)
	}
	if printed != "assertion failed\n" {
		t.Errorf("the console got %q", printed)
	}
}

func TestOnlyWhatQEMUSavesInFullIsSaved(t *testing.T) {
	virt, err := board.NewCatalog(t.TempDir()).Board("virt")
	if err != nil {
		t.Fatal(err)
	}
	for i, spec := range []machine.Spec{{}, {Semihosting: true}, {Arch: "riscv64"}, {Args: []string{"-device", "edu"}}} {
		spec.Board, spec.DryRun = virt, true
		if plan, err := New().Plan(spec); err != nil || (plan.Abilities&machine.SavesState != 0) != (i == 0) {
			t.Errorf("spec %d: got abilities %b, %v", i, plan.Abilities, err)
		}
	}
}

func TestBrokenMediaAreRefused(t *testing.T) {
	dir := t.TempDir()
	kernel := testenv.Write(t, dir, "files/kernel", "raw")
	testenv.Run(t, dir, "qemu-img", "create", "-q", "-f", "qcow2", "cut.qcow2", "1G")
	testenv.Run(t, dir, "qemu-img", "create", "-q", "-f", "qcow2", "-b", kernel, "-F", "raw", "backed.qcow2")
	testenv.Run(t, dir, "xorriso", "-as", "mkisofs", "-quiet", "-o", "cut.iso", "files")
	testenv.Write(t, dir, "cut.dtb", "\xd0\x0d\xfe\xed\x00\x10\x00\x00")
	virt, err := board.NewCatalog(dir).Board("virt")
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		role machine.Role
		want string
	}{
		"cut.qcow2": {machine.Disk, "truncated"}, "backed.qcow2": {machine.Disk, "another file"},
		"cut.iso": {machine.ISO, "truncated"}, "cut.dtb": {machine.DTB, "truncated"},
	} {
		path := filepath.Join(dir, name)
		if err := os.Truncate(path, 40_000); err != nil {
			t.Fatal(err)
		}
		_, err := New().Plan(machine.Spec{Board: virt, Inputs: map[machine.Role]string{machine.Kernel: kernel, test.role: path}})
		if result.ExitCode(err) != 2 || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
