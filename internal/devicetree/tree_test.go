package devicetree_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/devicetree"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// dtc converts between "dts" and "dtb", sorting as it goes.
func dtc(t *testing.T, from, to, input string) string {
	t.Helper()
	dir := t.TempDir()
	return testenv.Run(t, dir, "dtc", "-q", "-s", "-I", from, "-O", to, testenv.Write(t, dir, "in", input))
}

func parse(t *testing.T, blob string) *devicetree.Tree {
	t.Helper()
	tree, err := devicetree.Read(strings.NewReader(blob))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func marshal(tb testing.TB, tree *devicetree.Tree) string {
	tb.Helper()
	blob, err := tree.Marshal()
	if err != nil {
		tb.Fatal(err)
	}
	return string(blob)
}

func wantTree(t *testing.T, tree *devicetree.Tree, source string) {
	t.Helper()
	if diff := cmp.Diff(dtc(t, "dtb", "dts", dtc(t, "dts", "dtb", source)), dtc(t, "dtb", "dts", marshal(t, tree))); diff != "" {
		t.Error(diff)
	}
}

func example() *devicetree.Node {
	root := devicetree.NewRoot().Strings("model", `a "quoted" \ naïve name`).Cells("#address-cells", 2).Cells("#size-cells", 2)
	clock := root.Child("clock").Label("clock").Cells("#clock-cells", 0)
	root.Child("uart@100000000").Reg(devicetree.Span{Address: 1 << 32, Size: 4}).Refs("clocks", clock, clock).Flag("wakeup-source").Strings("none")
	return root
}

func TestSourceAndBlobAgree(t *testing.T) {
	wantTree(t, example().Flatten(), example().Source())
}

func TestPatchesAsFirmwareDoes(t *testing.T) {
	const cells = "#address-cells = <2>; #size-cells = <1>;"
	const reserved = "reserved-memory { " + cells + " ranges; pool {}; atf@0 { reg = <0 0 0x8000>; }; };"
	tree := parse(t, dtc(t, "dts", "dtb", `/dts-v1/; / { `+cells+` memory@0 { reg = <0 0 1>; }; memory@9 {}; memory-controller {}; `+reserved+` };`))
	if err := tree.SetMemory([]devicetree.Span{{Address: 0x10, Size: 0x20}, {Address: 1 << 32, Size: 0x30}}); err != nil {
		t.Fatal(err)
	}
	tree.SetCommandLine("old")
	tree.SetCommandLine("quiet")
	tree.SetInitrd(devicetree.Span{Address: 0x100, Size: 0x11})
	tree.Reserve(devicetree.Span{Address: 0, Size: 0x8000})
	tree.Reserve(devicetree.Span{Address: 0x7000, Size: 0x2000})
	wantTree(t, tree, `/dts-v1/; /memreserve/ 0x7000 0x2000; / { `+cells+`
		memory@10 { device_type = "memory"; reg = <0 0x10 0x20 1 0 0x30>; }; memory-controller {}; `+reserved+`
		chosen { bootargs = "quiet"; linux,initrd-start = <0 0x100>; linux,initrd-end = <0 0x111>; }; };`)

	if err := tree.SetMemory([]devicetree.Span{{Size: 1 << 32}}); err == nil {
		t.Error("4 GiB fitted in one cell")
	}
}

func TestRealTreeSurvivesUnchanged(t *testing.T) {
	blob := testenv.Read(t, testenv.Cached(t, testenv.Pi5DTB))
	if diff := cmp.Diff(dtc(t, "dtb", "dts", blob), dtc(t, "dtb", "dts", marshal(t, parse(t, blob)))); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenTrees(t *testing.T) {
	good := marshal(t, example().Flatten())
	structure := int(binary.BigEndian.Uint32([]byte(good[8:])))
	with := func(offset int, value uint32) string {
		return good[:offset] + string(binary.BigEndian.AppendUint32(nil, value)) + good[offset+4:]
	}
	deep := devicetree.NewRoot()
	for node, i := deep, 0; i < 100; i++ {
		node = node.Child("n")
	}
	for _, c := range []struct{ blob, want string }{
		{"/dts-v1/;\n/ {};", "compile it with"},
		{"short", "not a device tree blob"},
		{good[:len(good)-1], "truncated"},
		{with(4, 3<<20), "limit of 2 MiB"},
		{with(12, 1<<20), "points past its end"},
		{with(structure+12, 1<<31), "do not nest"},
		{marshal(t, deep.Flatten()), "do not nest"},
		{marshal(t, devicetree.NewRoot().Cells("#size-cells", 3).Flatten()), "1 or 2"},
	} {
		if _, err := devicetree.Read(strings.NewReader(c.blob)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(marshal(f, example().Flatten())))
	f.Fuzz(func(t *testing.T, blob []byte) {
		tree, err := devicetree.Read(bytes.NewReader(blob))
		if err != nil {
			return
		}
		tree.Reserve(devicetree.Span{Size: 1})
		tree.SetCommandLine("quiet")
		parse(t, marshal(t, tree))
	})
}
