package e2e

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// debianGuests lays out testdata/guests with the files that its scenarios need, in
// a directory whose name is hard on options and shells. It returns that and the variables to set.
func debianGuests(t *testing.T) (dir string, env []string) {
	t.Helper()
	for _, arch := range []string{"aarch64", "x86_64", "riscv64"} {
		testenv.Tool(t, "qemu-system-"+arch)
	}
	dir = filepath.Join(t.TempDir(), `it's a, "b": c`)
	testenv.Copy(t, dir, "testdata/guests")
	modules := testenv.Cached(t, testenv.LinuxModules)
	testenv.Initramfs(t, dir, modules+"/drivers/virtio/virtio_mmio.ko.xz", modules+"/drivers/block/virtio_blk.ko.xz")
	testenv.Write(t, dir, "raw.img", "as shipped\n"+strings.Repeat("\x00", 1<<20-11))

	fat := func(name, file, as string) {
		testenv.Run(t, dir, "mformat", "-C", "-f", "2880", "-i", name, "::")
		testenv.Run(t, dir, "mmd", "-i", name, "::EFI", "::EFI/BOOT")
		testenv.Run(t, dir, "mcopy", "-i", name, file, "::"+as)
	}
	testenv.Write(t, dir, "note.txt", "read from the disk\r\n")
	testenv.Write(t, dir, "cd/readme", "boots through El Torito\n")
	fat("fat.img", "note.txt", "note.txt")
	fat("cd/efi.img", testenv.Cached(t, testenv.EFIShell), "EFI/BOOT/BOOTX64.EFI")
	testenv.Run(t, dir, "qemu-img", "convert", "-O", "qcow2", "fat.img", "fat.qcow2")
	testenv.Run(t, dir, "xorriso", "-as", "mkisofs", "-quiet", "-e", "efi.img", "-no-emul-boot", "-o", "shell.iso", "cd")
	testenv.Write(t, dir, "vars.fd", testenv.Read(t, testenv.Cached(t, testenv.OVMF+"/OVMF_VARS_4M.fd")))

	return dir, []string{
		"UBOOT=" + testenv.Cached(t, testenv.UBoot), "OPENSBI=" + testenv.Cached(t, testenv.OpenSBI),
		"OVMF=" + testenv.Cached(t, testenv.OVMF), "LINUX=" + testenv.Cached(t, testenv.Linux),
	}
}

func TestDebianGuests(t *testing.T) {
	t.Parallel()
	dir, env := debianGuests(t)
	before := map[string]string{}
	for _, name := range []string{"raw.img", "fat.qcow2", "vars.fd"} {
		before[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(testenv.Read(t, filepath.Join(dir, name)))))
	}

	run := volnVP(t, dir, append(env, "test")...).want(0, "10 passed, 0 failed")
	for name, want := range before {
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(testenv.Read(t, filepath.Join(dir, name))))); got != want {
			t.Errorf("the guest changed %s", name)
		}
		if !strings.Contains(run.file(result.RunFile), want) {
			t.Errorf("the result lacks the hash of %s", name)
		}
	}
	for _, s := range run.result().Scenarios {
		if !strings.HasPrefix(s.Emulator.Version, "QEMU emulator version") {
			t.Errorf("%s: the version is %q", s.Name, s.Emulator.Version)
		}
		if strings.HasPrefix(s.Name, "linux-") && (s.Restored == nil || !strings.Contains(run.file(s.Dir, "uart.log"), "Booting Linux")) {
			t.Errorf("%s was not restored with its prefix's console", s.Name)
		}
	}
}

func TestLinuxPanicEndsTheScenario(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "qemu-system-aarch64")
	run := volnVP(t, t.TempDir(), "test", "--board", "virt", "--kernel", testenv.Cached(t, testenv.Linux), "--append", "panic=0", "--expect", "login:")
	run.want(1, "FAIL: ", "Linux panic", "Unable to mount root fs", "at fault: the guest")
}

// loadHost keeps every core busy for the rest of the test.
func loadHost(t *testing.T) {
	var over atomic.Bool
	t.Cleanup(func() { over.Store(true) })
	for range runtime.NumCPU() {
		go func() {
			for !over.Load() {
				_ = sha256.Sum256(nil)
			}
		}()
	}
}

func TestSoakDebianGuestsOnALoadedHost(t *testing.T) {
	testenv.Soak(t)
	dir, env := debianGuests(t)
	loadHost(t)
	volnVP(t, dir, append(env, "test", "--repeat", "20")...).want(0, "200 passed, 0 failed")
}
