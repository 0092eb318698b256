package hardware_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/boards"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

const sound = `[machine]
console = "uart"
[machine.cpu]
type = "cortex-a53"
timer_hz = 1_000_000
[machine.interrupts]
controller = "gicv2"
lines = 32
distributor = 0x800_0000
cpu_interface = 0x801_0000
[[machine.memory]]
name = "ram"
address = 0x4000_0000
size = "16MiB"
[[machine.device]]
name = "uart"
address = 0x900_0000
size = 0x1000
interrupts = [1]
renode = "UART.PL011"
[[machine.device]]
name = "timer"
address = 0x900_1000
size = 0x100
interrupts = ["2-3"]
model = "ticker"
`

func decode(dir, text string) (*hardware.Machine, error) {
	var board struct {
		Machine hardware.Machine `toml:"machine"`
	}
	file := textfile.TOML{Name: "board.toml", Text: []byte(text)}
	err := file.DecodeIgnoring(&board, func(key []string) bool { return key[0] != "machine" })
	board.Machine.Source = hardware.Source{Board: "b", File: file.Name, Dir: dir, Text: file.Text}
	if err == nil {
		err = board.Machine.Check()
	}
	return &board.Machine, err
}

func mustDecode(t *testing.T, dir, text string) *hardware.Machine {
	t.Helper()
	m, err := decode(dir, text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEachProblemHasItsLine(t *testing.T) {
	const last = `model = "ticker"`
	const psci = last + "\n[machine.boot.psci]\naddress = 0x4000_0000\nsize = 4096\n"
	for _, c := range []struct{ old, new, want string }{
		{"0x900_1000", "0x900_0ffc", ":23: timer at 0x9000ffc-0x90010fb overlaps uart at 0x9000000-0x9000fff"},
		{"0x900_1000", "0x4000_1000", ":23: timer at 0x40001000-0x400010ff overlaps ram"},
		{"0x900_1000", "0x801_1000", ":23: timer at 0x8011000-0x80110ff overlaps gic.cpu_interface"},
		{last, last + "\nwindows = [{ name = 'w', address = 0x900_0010, size = 4 }]", ":27: timer.w at"},
		{`"2-3"`, `"1-3"`, ":25: interrupt 1 of timer clashes with that of uart"},
		{`"2-3"`, `"31-32"`, ":25: device timer uses interrupt 32, but the controller's last is 31"},
		{`"2-3"`, `"3-2"`, `:25: "3-2" is not an interrupt`},
		{`"16MiB"`, "\"16MiB\"\naliases = [0x8000_0000]", ":15: ram is RAM, and an alias"},
		{`"16MiB"`, `"16MB"`, `:14: "16MB" is not a size`},
		{`"16MiB"`, `100`, ":14: memory ram needs"},
		{`name = "timer"`, `name = "uart"`, ":22: the name uart is already taken"},
		{`name = "timer"`, `name = "cpu0"`, ":22: the name cpu0 is already taken"},
		{`name = "timer"`, `name = "a\ninit:"`, ":22: name"},
		{last, last + "\npython = 'x.py'", ":21: device timer needs exactly one of"},
		{last, "python = 'x.py'", ":26: there is no file"},
		{last, "renode = 'X'\ncsharp = 'x.cs'", ":27: there is no file"},
		{last, "renode = 'X @ sysbus'", ":26: \"X @ sysbus\" is not the name of a class"},
		{last, "renode = 'X'\noutputs = ['A']", ":27: outputs must name one"},
		{last, "renode = 'X'\nproperties = { a = \"1\\ninit:\" }", ":27: property"},
		{last, last + "\npreset = [{ offset = 0x100, value = 1 }]", ":27: offset 0x100 is not"},
		{last, last + "\nbase = 1", `:27: unknown key "machine.device.base"`},
		{"size = 0x100\n", "", ":21: device timer needs a size"},
		{`console = "uart"`, `console = "uart0"`, ":2: console must name"},
		{"cortex-a53", "rv64", ":4: no platform can be derived"},
		{"cortex-a53", "cortex-m4", `:7: a cortex-m4 needs controller = "nvic"`},
		{"type = \"cortex-a53\"\n", "", ":3: [machine.cpu] needs a type"},
		{"timer_hz = 1_000_000", "count = 9\ntimer_hz = 1", ":5: count is 9"},
		{"timer_hz = 1_000_000", "", ":3: timer_hz must"},
		{"lines = 32", "lines = 33", ":8: lines is 33"},
		{"distributor = 0x800_0000", "", ":6: a GIC needs"},
		{last, last + "\n[machine.boot]\nload_address = 0", ":28: load_address 0x0 is not in"},
		{last, last + "\n[machine.boot.psci]\naddress = 0\nsize = 4096", ":28: the PSCI monitor needs"},
		{last, psci + "device = 'timr'\nreset = [{ offset = 0, value = 1 }]", ":30: reset and power_off write to a device"},
		{last, psci + "[machine.options.el]\ndefault = 3\nvalues = [3]", ":30: option el needs"},
		{last, last + "\n[machine.options.x]\ndefault = 3\nvalues = [1, 2]", ":28: the default of option x must be 1 or 2"},
		{last, last + "\n[[machine.allow]]\nname = 'x'\nsize = 4", ":27: an allowed range needs"},
		{last, last + "\n[machine.renode]\nplatform = 'x.repl'", ":28: there is no file"},
	} {
		_, err := decode(t.TempDir(), strings.Replace(sound, c.old, c.new, 1))
		if err == nil || !strings.Contains(err.Error(), "board.toml"+c.want) {
			t.Errorf("%q: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestInterruptsCanBeSharedByAgreement(t *testing.T) {
	text := strings.Replace(sound, `["2-3"]`, "[1]\nshared_interrupts = true", 1)
	if _, err := decode("", text); err == nil {
		t.Error("one device's consent was enough")
	}
	mustDecode(t, "", strings.Replace(text, "renode =", "shared_interrupts = true\nrenode =", 1))
}

func TestOverlapIsFoundExactlyWhenRangesShareAnAddress(t *testing.T) {
	m := mustDecode(t, "", sound)
	own := m.Devices
	rapid.Check(t, func(t *rapid.T) {
		m.Devices = slices.Clone(own)
		used, shared := map[uint64]bool{}, false
		for _, name := range []string{"a", "b", "c", "d"} {
			r := hardware.Range{Name: name, Address: rapid.Uint64Range(0, 40).Draw(t, "address"), Size: hardware.Size(rapid.IntRange(1, 12).Draw(t, "size"))}
			m.Devices = append(m.Devices, hardware.Device{Range: r, Model: "ticker"})
			for address := r.Address; address < r.End(); address++ {
				shared, used[address] = shared || used[address], true
			}
		}
		if err := m.Check(); (err != nil) != shared {
			t.Fatalf("shared is %v, but Check gave %v", shared, err)
		}
	})
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]string{
		"0x1_000": "4 KiB", "8 GiB": "8 GiB", "1536kib": "1536 KiB", "0": "0 B", "010": "", "-1": "", "1.5GiB": "", "9000000TiB": "", "": "",
	} {
		var size hardware.Size
		if err := size.UnmarshalText([]byte(text)); (err != nil) != (want == "") || (err == nil && size.String() != want) {
			t.Errorf("%q gave %v, %v", text, size, err)
		}
	}
}

func TestConfigure(t *testing.T) {
	m := mustDecode(t, "", sound+"[machine.options]\nmode = { default = 1, values = [0, 1] }\nnote = { default = 'x' }")
	if config, err := m.Configure(map[string]string{"mode": "0"}); err != nil || config.String() != "mode=0 note=x" {
		t.Errorf("%v, %v", config, err)
	}
	for name, want := range map[string]string{"mode": `takes 0 or 1, not "2"`, "mod": `did you mean "mode"`} {
		if _, err := m.Configure(map[string]string{name: "2"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBuiltInTreesCompileWithoutWarnings(t *testing.T) {
	for _, name := range []string{"virt-pi5", "stm32f405"} {
		text, err := boards.Files.ReadFile(name + "/board.toml")
		if err != nil {
			t.Fatal(err)
		}
		m := mustDecode(t, "", string(text))
		source := testenv.Write(t, t.TempDir(), "b.dts", m.DeviceTree().Source())
		if output, err := exec.Command(testenv.Tool(t, "dtc"), "-o", source+".dtb", source).CombinedOutput(); err != nil || len(output) > 0 {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}

func TestThePi5sConsoleHasOneNameWithEitherTree(t *testing.T) {
	text, err := boards.Files.ReadFile("virt-pi5/board.toml")
	if err != nil {
		t.Fatal(err)
	}
	if source := mustDecode(t, "", string(text)).DeviceTree().Source(); !strings.Contains(source, `serial10 = "/serial@107d001000"`) {
		t.Errorf("Linux would not call it ttyAMA10:\n%s", source)
	}
}

func TestOneCoreAndNoGoDeviceStillNeedTheBridge(t *testing.T) {
	if !mustDecode(t, "", sound[:strings.LastIndex(sound, "[[machine.device]]")]).NeedsBridge() {
		t.Error("its GIC, core and UART are the bridge's")
	}
}

func TestPlatformFileAndWhatItUses(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `my "board"`)
	want := []string{
		testenv.Write(t, dir, "a b.repl", "using \"renode/b.repl\"\nx: Python.PythonPeripheral @ sysbus 0\n    filename: \"x.py\"\n"),
		testenv.Write(t, dir, "renode/b.repl", "using \"../a b.repl\"\nusing \"platforms/cpus/x.repl\"\nsysbus:\n    init:\n        LoadBinary $ORIGIN/rom.bin 0\n        LoadBinary @y.bin 4\n"),
		testenv.Write(t, dir, "renode/rom.bin", "rom"),
		testenv.Write(t, dir, "x.py", "pass"),
		testenv.Write(t, dir, "y.bin", "beside board.toml, not beside the file that names it"),
	}
	added := mustDecode(t, dir, "[machine.renode]\nplatform = 'renode/b.repl'\ncontroller = 'plic'\n"+sound[strings.LastIndex(sound, "[[machine.device]]"):])
	if diff := cmp.Diff(want, added.Files()); diff != "" {
		t.Error(diff)
	}
	if platform := added.Platform(); !strings.Contains(platform, `my \"board\"/renode/b.repl"`) || !strings.Contains(platform, "1 -> plic@3") {
		t.Error(platform)
	}

	replaced := mustDecode(t, dir, sound)
	replaced.AdoptHandWrittenPlatform()
	if platform := replaced.Platform(); !strings.Contains(platform, "using ") || strings.Contains(platform, "@ sysbus") {
		t.Error(platform)
	}
}

func FuzzCheckedBoardRenders(f *testing.F) {
	f.Add(sound)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := decode("", text)
		if err != nil || !m.Described() {
			return
		}
		if _, err := m.DeviceTree().Flatten().Marshal(); err != nil || m.Platform() == "" || m.MemoryMap() == "" || m.Overview() == "" {
			t.Fatal(err)
		}
	})
}
