package boot

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func builtIn(t *testing.T, name string) *hardware.Machine {
	t.Helper()
	b, err := board.NewCatalog(t.TempDir()).Board(name)
	if err != nil {
		t.Fatal(err)
	}
	return &b.Machine
}

// elf links a few bytes of code at an address.
func elf(t *testing.T, compiler string, address uint64, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Write(t, dir, "a.S", ".global _start\n_start: nop\nnop\n")
	testenv.Run(t, dir, compiler, append(flags, "-nostdlib", "-static", fmt.Sprintf("-Wl,-N,--build-id=none,-Ttext=%#x", address), "-o", "a.elf", "a.S")...)
	return filepath.Join(dir, "a.elf")
}

const aarch64, arm = "aarch64-linux-gnu-gcc", "arm-none-eabi-gcc"

func plan(t *testing.T, m *hardware.Machine, in Inputs) *Handoff {
	t.Helper()
	h, err := Plan(m, in, nil)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestMonitorMatchesItsSource(t *testing.T) {
	testenv.Tool(t, "aarch64-linux-gnu-as")
	assembled := filepath.Join(t.TempDir(), "monitor.hex")
	testenv.Run(t, "", "sh", "monitor/assemble.sh", assembled)
	if testenv.Read(t, assembled) != monitorHex {
		t.Error("monitor.hex is stale; run go generate")
	}
}

func TestMonitorFitsItsSmallestHome(t *testing.T) {
	segment, err := monitor(builtIn(t, "virt-pi5"), 2, 0, 0)
	if err != nil || segment.Size > 4<<10 {
		t.Errorf("%d bytes: %v", segment.Size, err)
	}
}

func TestLinuxOnThePi5(t *testing.T) {
	dir := t.TempDir()
	h := plan(t, builtIn(t, "virt-pi5"), Inputs{
		Kernel: testenv.Cached(t, testenv.Linux), DTB: testenv.Cached(t, testenv.Pi5DTB),
		Initrd: testenv.Write(t, dir, "initrd", "12345"), Append: "quiet",
	})
	var addresses []uint64
	for _, segment := range h.Segments {
		addresses = append(addresses, segment.Address)
	}
	if diff := cmp.Diff([]uint64{0x20_0000, 0x2eef_0000, 0x2ef0_0000, 0}, addresses); diff != "" {
		t.Fatal(diff)
	}
	tree := testenv.Write(t, dir, "tree.dtb", string(h.Segments[2].Data))
	for query, want := range map[string]string{
		"-tx /memory@0 reg":              "0 0 0 3fc00000 0 40000000 1 c0000000",
		"-ts /chosen bootargs":           "quiet",
		"-tx /chosen linux,initrd-start": "0 2eef0000",
		"-tx /chosen linux,initrd-end":   "0 2eef0005",
	} {
		if got := testenv.Run(t, dir, "fdtget", slices.Insert(strings.Fields(query), 1, tree)...); strings.TrimSpace(got) != want {
			t.Errorf("%s is %q, want %q", query, got, want)
		}
	}
}

func TestWhereImagesGo(t *testing.T) {
	dir := t.TempDir()
	linux := func(textOffset uint64) string {
		header := binary.LittleEndian.AppendUint64(make([]byte, 8), textOffset)
		return testenv.Write(t, dir, fmt.Sprint(textOffset), string(header)+strings.Repeat("\x00", 0x28)+"ARM\x64........")
	}
	raw := testenv.Write(t, dir, "raw", "12345678")
	for _, c := range []struct {
		board, kernel string
		want          uint64
	}{
		{"virt-pi5", raw, 0x8_0000},
		{"virt-pi5", linux(0), 0x20_0000},
		{"virt-pi5", linux(0x8_0000), 0x8_0000},
		{"virt-pi5", linux(0x1000), 0x20_1000},
		{"virt-pi5", elf(t, aarch64, 1<<32), 1 << 32},
		{"stm32f405", raw, 0x800_0000},
		{"stm32f405", elf(t, arm, 0), 0},
		{"stm32f405", testenv.Write(t, dir, "hex", ":020000040800F2\n:0100000001FE\n:00000001FF\n"), 0x800_0000},
	} {
		h := plan(t, builtIn(t, c.board), Inputs{Kernel: c.kernel})
		if h.Segments[0].Address != c.want || (c.board == "stm32f405" && *h.VectorTable != c.want) {
			t.Errorf("%s: %q, want %#x", c.board, h.Summary, c.want)
		}
	}
}

func gzipped(t *testing.T, path string) string {
	t.Helper()
	return testenv.Write(t, t.TempDir(), "packed", testenv.Run(t, "", "gzip", "-c", path))
}

func TestGzipKernelIsUnpacked(t *testing.T) {
	h := plan(t, builtIn(t, "virt-pi5"), Inputs{Kernel: gzipped(t, elf(t, aarch64, 0x9_0000))})
	const nop = "\x1f\x20\x03\xd5"
	if got := h.Segments[0]; got.Address != 0x9_0000 || string(got.Data) != nop+nop || got.File != "" {
		t.Errorf("%+v", got)
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	pi, stm := builtIn(t, "virt-pi5"), builtIn(t, "stm32f405")
	bare := &hardware.Machine{Renode: hardware.Renode{Platform: "platforms/x.repl"}}
	raw, large := testenv.Write(t, dir, "raw", "1234"), testenv.Write(t, dir, "large", strings.Repeat("x", 1<<20+1))
	for _, c := range []struct {
		machine *hardware.Machine
		in      Inputs
		want    string
	}{
		{pi, Inputs{}, "nothing to boot"},
		{pi, Inputs{Kernel: raw, Firmware: raw}, "not both"},
		{pi, Inputs{Kernel: elf(t, aarch64, 8<<30-4)}, "a.elf: the image's segment at 0x1fffffffc-0x200000003 lies outside the RAM"},
		{pi, Inputs{Kernel: elf(t, aarch64, 0xffff_0000_0008_0000)}, "lies outside the RAM"},
		{pi, Inputs{Kernel: elf(t, aarch64, 0)}, "overlaps the secure monitor"},
		{pi, Inputs{Kernel: elf(t, aarch64, 0x2ef0_0000)}, "overlaps the device tree"},
		{pi, Inputs{Kernel: elf(t, aarch64, 0x2ee0_0000), Initrd: large}, "overlaps the initrd"},
		{pi, Inputs{Kernel: elf(t, aarch64, 0x8_0000, "-Wl,-e0x9000")}, "entry point 0x9000 is outside the image"},
		{pi, Inputs{Kernel: elf(t, arm, 0x8_0000)}, "is for arm, but board virt-pi5 is aarch64"},
		{pi, Inputs{Kernel: raw, DTB: large}, "large: not a device tree blob"},
		{pi, Inputs{Kernel: testenv.Write(t, dir, "cut", testenv.Read(t, gzipped(t, large))[:100])}, "truncated gzip"},
		{pi, Inputs{Kernel: testenv.Write(t, dir, "fit", "\xd0\x0d\xfe\xed....")}, "a device tree or FIT image"},
		{pi, Inputs{Kernel: testenv.Write(t, dir, "empty", "")}, "the file is empty"},
		{stm, Inputs{Kernel: gzipped(t, raw)}, "compressed with gzip"},
		{stm, Inputs{Kernel: large}, "lies outside the RAM and flash"},
		{stm, Inputs{Kernel: elf(t, arm, 0x800_4000)}, "reads its vector table at 0x8000000"},
		{stm, Inputs{Kernel: raw, Append: "quiet"}, "passes no device tree"},
		{bare, Inputs{Kernel: raw}, "set load_address"},
	} {
		if _, err := Plan(c.machine, c.in, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
