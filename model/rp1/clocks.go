package rp1

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

const (
	crystalHz = 50e6

	pllLeast       = 16 // the smallest multiplier at which the oscillator runs
	pllLocked      = 1 << 31
	pllOff         = 1<<0 | 1<<5 // the whole PLL, or its oscillator
	pllFractionOff = 1 << 2
	pllDividersOff = 1 << 3
	pllHalfRate    = 1 << 4
	pllDivider1    = 7 << 16
	pllDivider2    = 7 << 12
	pllSecDivider  = 0x1f << 8
	pllSecReset    = 1 << 16

	clockMainSource = 0x3
	clockAuxSource  = 0x1f << 5
	clockEnable     = 1 << 11
)

// A pll multiplies the crystal.
type pll struct {
	*model.Bank
	power, whole, fraction, prim, sec *model.Reg
}

func newPLL(env *model.Env, outputs int, changed func(_, _ uint32)) *pll {
	p := &pll{Bank: model.NewBank(env, aliased)}
	add := func(name string, offset uint64, reset uint32, bits model.Field) *model.Reg {
		return p.Add(model.Register{Name: name, Offset: offset, Reset: reset, Writable: bits, Write: changed})
	}
	var cs *model.Reg
	cs = p.Add(model.Register{Name: "CS", Reset: 1, Writable: 0x3f, Stable: model.Always, Read: func() uint32 {
		return cs.Get() | model.Flag(!p.power.Has(pllOff), pllLocked)
	}})
	p.power = add("PWR", 0x04, pllFractionOff, 0x3f)
	p.whole = add("FBDIV_INT", 0x08, 20, 0xfff)
	p.fraction = add("FBDIV_FRAC", 0x0c, 0, 0xffffff)
	p.prim = add("PRIM", 0x10, 0x51010, pllDivider1|pllDivider2|pllHalfRate|0x3)
	// Bit 31 says that an output exists.
	p.sec = add("SEC", 0x14, 0x80000800, pllSecDivider|pllSecReset)
	if outputs == 3 {
		add("TERN", 0x18, 0x80000800, pllSecDivider|pllSecReset)
	}
	return p
}

// divided is the oscillator's frequency over a divider, or zero if either is off.
func (p *pll) divided(by uint32) float64 {
	if by == 0 || p.whole.Get() < pllLeast || p.power.Has(pllOff|pllDividersOff) {
		return 0
	}
	multiplier := float64(p.whole.Get())
	if !p.power.Has(pllFractionOff) {
		multiplier += float64(p.fraction.Get()) / (1 << 24)
	}
	return crystalHz * multiplier / float64(by)
}

func (p *pll) primary() float64 {
	return p.divided(p.prim.Field(pllDivider1) * p.prim.Field(pllDivider2))
}

func (p *pll) halfRate() float64 {
	if !p.prim.Has(pllHalfRate) {
		return 0
	}
	return p.primary() / 2
}

func (p *pll) secondary() float64 {
	if p.sec.Has(pllSecReset) {
		return 0
	}
	return p.divided(p.sec.Field(pllSecDivider))
}

// A clockSlot selects a source and divides it.
type clockSlot struct {
	ctrl, whole, fraction *model.Reg
	selector              model.Field
	sources               []func() float64 // nil where the source is not modelled
}

// rate is in hertz, and zero while the clock is stopped.
func (s *clockSlot) rate() float64 {
	source := s.source(s.ctrl.Get())
	if source == nil || !s.runs(s.ctrl.Get()) {
		return 0
	}
	divider := float64(s.whole.Get()) + float64(s.fraction.Get())/(1<<32)
	if s.whole.Get() == 0 {
		divider = 1 << 16
	}
	return source() / divider
}

// runs reports whether a control word turns the clock on. The system clocks have no gate.
func (s *clockSlot) runs(ctrl uint32) bool {
	return s.selector == clockMainSource || ctrl&clockEnable != 0
}

func (s *clockSlot) source(ctrl uint32) func() float64 {
	if i := int(model.Extract(ctrl, s.selector)); i < len(s.sources) {
		return s.sources[i]
	}
	return nil
}

// check refuses to run a modelled block from a source that is not modelled.
func (s *clockSlot) check(ctrl uint32) error {
	if s.sources != nil && s.runs(ctrl) && s.source(ctrl) == nil {
		return fmt.Errorf("clock source %d is not modelled", model.Extract(ctrl, s.selector))
	}
	return nil
}

// clocks is the clock tree, as the firmware leaves it: the system PLL at 1 GHz, clk_sys at
// 200 MHz, clk_uart on the crystal, and the other clocks off.
type clocks struct {
	main, video    *model.Bank
	plls           [3]*pll
	sys, uart, adc *clockSlot
	pwm            [pwmBlocks]*clockSlot
}

// The slots' names in order of address, as in Linux's clk-rp1.
var (
	mainSlots = [...]string{
		"SYS", "SLOW_SYS", "", "DMA", "UART", "ETH", "PWM0", "PWM1", "AUDIO_IN", "AUDIO_OUT", "I2S",
		"MIPI0_CFG", "MIPI1_CFG", "PCIE_AUX", "USBH0_MICROFRAME", "USBH1_MICROFRAME", "USBH0_SUSPEND",
		"USBH1_SUSPEND", "ETH_TSU", "ADC", "SDIO_TIMER", "SDIO_ALT_SRC", "GP0", "GP1", "GP2", "GP3", "GP4", "GP5",
	}
	videoSlots = [...]string{"VEC", "DPI", "MIPI0_DPI", "MIPI1_DPI"}
)

func newClocks(env *model.Env, changed func()) *clocks {
	write := func(_, _ uint32) { changed() }
	sysPLL := newPLL(env.Sub("pll_sys"), 2, write)
	audioPLL := newPLL(env.Sub("pll_audio"), 3, write)
	videoPLL := newPLL(env.Sub("pll_video"), 2, write)
	c := &clocks{
		main:  model.NewBank(env.Sub("clocks"), aliased),
		video: model.NewBank(env.Sub("video_clocks"), aliased),
		plls:  [...]*pll{sysPLL, audioPLL, videoPLL},
	}
	c.main.Add(model.Register{Name: "GPCLK_OE_CTRL", Unsupported: 0x3f})

	slots := map[string]*clockSlot{}
	for i, name := range mainSlots {
		if name != "" {
			slots[name] = addClockSlot(c.main, name, 0x14+0x10*uint64(i), write)
		}
	}
	for i, name := range videoSlots {
		addClockSlot(c.video, name, 0x10*uint64(i), write)
	}

	crystal := func() float64 { return crystalHz }
	feed := func(name string, sources ...func() float64) *clockSlot {
		slots[name].sources = sources
		return slots[name]
	}
	c.sys = feed("SYS", crystal, nil, sysPLL.primary)
	c.uart = feed("UART", sysPLL.halfRate, videoPLL.primary, crystal)
	c.adc = feed("ADC", crystal)
	for n := range c.pwm {
		c.pwm[n] = feed(fmt.Sprint("PWM", n), nil, videoPLL.secondary, crystal)
	}
	return c
}

func addClockSlot(bank *model.Bank, name string, offset uint64, changed func(_, _ uint32)) *clockSlot {
	s := &clockSlot{selector: clockAuxSource}
	var reset uint32
	var whole, fraction model.Field = 0xff, 0
	switch name {
	case "SYS":
		s.selector, reset, whole = clockMainSource, clockEnable|2, 0xffffff
	case "SLOW_SYS":
		s.selector, reset = clockMainSource, clockEnable
	case "UART":
		reset = model.Insert(clockEnable, clockAuxSource, 2)
	case "PWM0", "PWM1", "GP0", "GP1", "GP2", "GP3", "GP4", "GP5", "MIPI0_DPI", "MIPI1_DPI":
		whole, fraction = 0xffff, 0xffff0000
	}
	name = "CLK_" + name
	s.ctrl = bank.Add(model.Register{
		Name: name + "_CTRL", Offset: offset, Reset: reset,
		Writable: clockEnable | clockAuxSource | clockMainSource, Check: s.check, Write: changed,
	})
	s.whole = bank.Add(model.Register{Name: name + "_DIV_INT", Offset: offset + 4, Reset: 1, Writable: whole, Write: changed})
	s.fraction = bank.Add(model.Register{Name: name + "_DIV_FRAC", Offset: offset + 8, Writable: fraction, Write: changed})
	bank.Add(view(name+"_SEL", offset+12, func() uint32 { return 1 << (s.ctrl.Get() & s.selector & clockMainSource) }))
	return s
}
