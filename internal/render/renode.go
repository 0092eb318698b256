package render

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/backends/renode"
	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/hardware"
)

const bridgeName = "bridge.cs"

// script is a Renode Monitor script, and the files that it loads.
type script struct {
	strings.Builder
	files []file
}

func (s *script) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// beside adds a file, and returns how the script names it.
func (s *script) beside(f file) string {
	s.files = append(s.files, f)
	return "$ORIGIN/" + f.name
}

func (r Request) renodeFiles() ([]file, error) {
	m, name := r.Machine, r.Machine.Source.Board
	var s script
	s.line("# Board %s in Renode on its own: renode %[1]s.resc", name)
	if m.NeedsBridge() {
		s.line("include %s", s.beside(textFile(bridgeName, renode.Bridge())))
	}
	for _, path := range m.CSharpFiles() {
		s.line("include %s", renode.Quote(path))
	}
	s.line("mach create %s", renode.Quote(name))
	if slices.ContainsFunc(m.Devices, hardware.Device.InGo) {
		s.line("machine ServeModels %s %s %s %s", renode.Quote(r.Program), renode.Quote(r.Root), renode.Quote(name), renode.Quote(r.Config.String()))
	}
	s.line("machine LoadPlatformDescription %s", s.beside(textFile(name+".repl", m.Platform())))
	if m.Console != "" {
		s.line("showAnalyzer sysbus.%s", m.Console)
	}
	if r.Inputs != (boot.Inputs{}) {
		handoff, err := boot.Plan(m, r.Inputs, r.Config)
		if err != nil {
			return nil, err
		}
		s.boot(m, handoff)
	}
	return append(s.files, textFile(name+".resc", s.String())), nil
}

// boot puts the hand-off in the macro that Renode runs after each reset.
func (s *script) boot(m *hardware.Machine, h *boot.Handoff) {
	s.line("")
	for _, fact := range h.Summary {
		s.line("# %s", strings.ReplaceAll(fact, "\n", " "))
	}
	s.line("macro reset\n\"\"\"")
	for _, segment := range h.Segments {
		if len(segment.Data) > 0 || segment.FileSize > 0 {
			s.line("    sysbus LoadBinary %s %#x", s.beside(segmentFile(segment)), segment.Address)
		}
	}
	for _, write := range h.Writes {
		s.line("    sysbus WriteDoubleWord %#x %#x", write.Address, write.Value)
	}
	switch {
	case !m.Described():
		s.line("    python %s", renode.Quote(startFirstCore(h)))
	case h.VectorTable != nil:
		s.line("    sysbus.cpu0 VectorTableOffset %#x", *h.VectorTable)
	default:
		for core := range m.CPU.Cores() {
			s.line("    sysbus.cpu%d PC %#x", core, h.Entry)
		}
	}
	s.line("\"\"\"\nrunMacro $reset")
}

// startFirstCore returns Python for a platform file, whose CPU has a name and a kind unknown to us.
func startFirstCore(h *boot.Handoff) string {
	code := "cpu = list(monitor.Machine.SystemBus.GetCPUs())[0]; "
	setPC := fmt.Sprintf("setattr(cpu, 'PC', Antmicro.Renode.Peripherals.CPU.RegisterValue.Create(%#x, cpu.PC.Bits))", h.Entry)
	if h.VectorTable == nil {
		return code + setPC
	}
	return code + fmt.Sprintf("setattr(cpu, 'VectorTableOffset', %#x) if hasattr(cpu, 'VectorTableOffset') else %s", *h.VectorTable, setPC)
}

func segmentFile(segment boot.Segment) file {
	name := fmt.Sprintf("load-%x.bin", segment.Address)
	if segment.File == "" {
		return textFile(name, string(segment.Data))
	}
	return file{name, func(w io.Writer) error {
		source, err := os.Open(segment.File)
		if err != nil {
			return err
		}
		defer source.Close()
		_, err = io.Copy(w, io.NewSectionReader(source, segment.Offset, segment.FileSize))
		return err
	}}
}
