package image_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func read(content string) (*image.Image, error) {
	return image.Read(strings.NewReader(content), int64(len(content)))
}

func mustRead(t *testing.T, content string) *image.Image {
	t.Helper()
	img, err := read(content)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// link builds source with a cross compiler, and returns the output's bytes.
func link(t *testing.T, compiler, name, source string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Write(t, dir, name, source)
	testenv.Run(t, dir, compiler, append(flags, "-nostdlib", "-static", "-Wl,--build-id=none", "-o", "out", name)...)
	return testenv.Read(t, filepath.Join(dir, "out"))
}

const idle = ".global _start\n_start: nop\n"

func TestELFGivesArchitectureAndEntry(t *testing.T) {
	for compiler, arch := range map[string]image.Arch{
		"aarch64-linux-gnu-gcc": image.AArch64, "arm-none-eabi-gcc": image.ARM, "riscv64-unknown-elf-gcc": image.RISCV64,
	} {
		img := mustRead(t, link(t, compiler, "a.S", idle, "-Wl,-N,-Ttext=0x80000"))
		if img.Format != image.ELF || img.Arch != arch || img.Entry != 0x80000 || img.Segments[0].Address != 0x80000 || img.Relative {
			t.Errorf("%s: %+v", compiler, img)
		}
	}
}

func TestHighHalfEntryIsPhysical(t *testing.T) {
	script := testenv.Write(t, t.TempDir(), "a.ld", "SECTIONS { . = 0xffff000000080000; .text : AT(0x80000) { *(.text) } }")
	img := mustRead(t, link(t, "aarch64-linux-gnu-gcc", "a.S", "nop\n"+idle, "-e_start", "-T", script))
	if img.Entry != 0x80004 || img.Segments[0].Virtual != 0xffff000000080000 {
		t.Errorf("%+v", img)
	}
}

func TestEveryTruncationOfAnELFIsRefused(t *testing.T) {
	whole := link(t, "aarch64-linux-gnu-gcc", "a.S", idle, "-Wl,-N")
	for size := 4; size < len(whole); size++ {
		if _, err := read(whole[:size]); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("%d of %d bytes: %v", size, len(whole), err)
		}
	}
}

func linuxHeader(magic string, textOffset, inMemory uint64) string {
	header := make([]byte, 0x80)
	binary.LittleEndian.PutUint64(header[8:], textOffset)
	binary.LittleEndian.PutUint64(header[16:], inMemory)
	copy(header[0x38:], magic)
	return string(header)
}

func bzImage(paragraphs uint32) string {
	file := make([]byte, 2048)
	file[0x1f1] = 1
	binary.LittleEndian.PutUint32(file[0x1f4:], paragraphs)
	copy(file[0x202:], "HdrS")
	return string(file)
}

func TestFormatsAreToldApart(t *testing.T) {
	relative := func(format image.Format, arch image.Arch, offset, size uint64, fileSize int64) *image.Image {
		return &image.Image{
			Format: format, Arch: arch, Entry: offset, HasEntry: true, Relative: true,
			Segments: []image.Segment{{Address: offset, Virtual: offset, Size: size, FileSize: fileSize, Executable: true}},
		}
	}
	for content, want := range map[string]*image.Image{
		linuxHeader("ARM\x64", 0x80000, 0x1000): relative(image.Linux, image.AArch64, 0x80000, 0x1000, 0x80),
		linuxHeader("RSC\x05", 0x200000, 0):     relative(image.Linux, image.RISCV64, 0x200000, 0x80, 0x80),
		bzImage(64):                             {Format: image.Linux, Arch: image.X86_64},
		":not hex at all":                       relative(image.Raw, "", 0, 15, 15),
	} {
		if diff := cmp.Diff(want, mustRead(t, content)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestDebiansKernel(t *testing.T) {
	kernel := testenv.Read(t, testenv.Cached(t, testenv.Linux))
	if img := mustRead(t, kernel); img.Format != image.Linux || img.Arch != image.AArch64 || img.Segments[0].Size <= uint64(len(kernel)) {
		t.Errorf("%+v", img)
	}
	if _, err := read(kernel[:len(kernel)*9/10]); err == nil || !strings.Contains(err.Error(), "truncated Linux image") {
		t.Errorf("nine tenths of it: %v", err)
	}
}

func record(kind byte, address uint16, data ...byte) string {
	fields := append([]byte{byte(len(data)), byte(address >> 8), byte(address), kind}, data...)
	var sum byte
	for _, b := range fields {
		sum -= b
	}
	return fmt.Sprintf(":%X%02X\n", fields, sum)
}

func TestBadImages(t *testing.T) {
	data, end := record(0, 0, 1, 2), record(1, 0)
	for want, content := range map[string]string{
		"empty":                             "",
		"truncated bzImage":                 bzImage(66),
		"truncated Linux image":             linuxHeader("ARM\x64", 0, 0)[:0x40],
		"damaged ELF":                       "\x7fELF" + strings.Repeat("?", 64),
		"not an object file":                link(t, "aarch64-linux-gnu-gcc", "a.S", idle, "-c"),
		"no end-of-file record":             data,
		"holds no data":                     end,
		"line 2 of the Intel HEX file: not": data + data[:9],
		"wrong checksum":                    strings.Replace(data, "0102", "0103", 1) + end,
		"address 0x1 twice":                 data + record(0, 1, 9) + end,
		"follows the end-of-file":           data + end + data,
		"no record of type 4 has 1":         record(4, 0, 8) + data + end,
	} {
		if _, err := read(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHexMatchesObjcopy(t *testing.T) {
	dir := t.TempDir()
	elf := link(t, "arm-none-eabi-gcc", "a.S", idle+".fill 40000, 2, 0x1234\n", "-Wl,-N,-Ttext=0x0800fff0")
	testenv.Write(t, dir, "a.elf", elf)
	testenv.Run(t, dir, "arm-none-eabi-objcopy", "-O", "ihex", "a.elf", "a.hex")
	hex := testenv.Read(t, filepath.Join(dir, "a.hex"))
	want, _ := io.ReadAll(mustRead(t, elf).Segments[0].Open(strings.NewReader(elf)))
	for _, variant := range []string{hex, "\ufeff\n" + strings.ToLower(strings.ReplaceAll(hex, "\r", "")) + "\n\n"} {
		img := mustRead(t, variant)
		got, _ := io.ReadAll(img.Segments[0].Open(nil))
		if len(img.Segments) != 1 || img.Segments[0].Address != 0x0800fff0 || img.Entry != 0x0800fff0 || !bytes.Equal(got, want) {
			t.Errorf("%d segments from %#x, entry %#x", len(img.Segments), img.Segments[0].Address, img.Entry)
		}
	}
}

func TestHexKeepsEveryByteInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, text := map[uint64]byte{}, ""
		for _, address := range rapid.SliceOfNDistinct(rapid.Uint32Range(0xffe0, 0x10020), 1, 30, rapid.ID).Draw(t, "addresses") {
			want[uint64(address)] = rapid.Byte().Draw(t, "value")
			text += record(4, 0, 0, byte(address>>16)) + record(0, uint16(address), want[uint64(address)])
		}
		img, err := read(text + record(1, 0))
		if err != nil {
			t.Fatal(err)
		}
		got := map[uint64]byte{}
		for _, segment := range img.Segments {
			for i, value := range segment.Data {
				got[segment.Address+uint64(i)] = value
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestSymbols(t *testing.T) {
	const source = `.syntax unified
.thumb
.global _start
_start: nop; nop
.type _ZN5motor4stepEi, %function
_ZN5motor4stepEi: nop
inner: nop
.size _ZN5motor4stepEi, 4
.type _ZN4core3fmt5write17h0123456789abcdefE, %function
_ZN4core3fmt5write17h0123456789abcdefE: nop; nop
.size _ZN4core3fmt5write17h0123456789abcdefE, 2
.data
_ZN5motor5speedE: .word 0
_ZN1a1fEi: .word 0
_ZN1a1fEc: .word 0
`
	symbols, err := image.ReadSymbols(strings.NewReader(link(t, "arm-none-eabi-gcc", "a.S", source, "-Wl,-Ttext=0x100,-Tdata=0x2000")))
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[uint64]string{
		0xfe: "", 0x102: "_start+0x2", 0x104: "motor::step", 0x106: "motor::step+0x2", 0x108: "core::fmt::write", 0x10a: "", 0x2000: "",
	} {
		if got, found := symbols.Locate(address); got.String() != want || found != (want != "") {
			t.Errorf("Locate(%#x) = %q, want %q", address, got, want)
		}
	}
	for name, want := range map[string]uint64{"motor::speed": 0x2000, "_ZN5motor5speedE": 0x2000, "motor::step": 0x104} {
		if got, err := symbols.Lookup(name); err != nil || got.Address != want {
			t.Errorf("Lookup(%s) = %+v, %v", name, got, err)
		}
	}
	if _, err := symbols.Lookup("speed"); !errors.Is(err, image.ErrNoSymbol) {
		t.Errorf("part of a name: %v", err)
	}
	if _, err := symbols.Lookup("a::f"); err == nil || !strings.Contains(err.Error(), "at both") {
		t.Errorf("an ambiguous name: %v", err)
	}
}

func TestRawImageHasNoSymbols(t *testing.T) {
	symbols, err := image.ReadSymbols(strings.NewReader("x"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := symbols.Lookup("main"); err == nil || !strings.Contains(err.Error(), "no symbol table") {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{linuxHeader("ARM\x64", 0, 0), bzImage(1), record(0, 0, 1) + record(1, 0), "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 64)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		_, _ = image.ReadSymbols(strings.NewReader(content))
		img, err := read(content)
		if err != nil {
			return
		}
		for _, segment := range img.Segments {
			data, err := io.ReadAll(segment.Open(strings.NewReader(content)))
			if err != nil || int64(len(data)) != segment.FileSize || uint64(len(data)) > segment.Size {
				t.Fatalf("%+v gave %d bytes: %v", segment, len(data), err)
			}
		}
	})
}
