package bcm2712

import (
	"fmt"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// SystemTimerChannels is the number of compare channels, each with its own interrupt.
const SystemTimerChannels = 4

// NewSystemTimer returns the free-running 1 MHz counter.
func NewSystemTimer(env *model.Env, irqs [SystemTimerChannels]model.Wire) *model.Bank {
	var started time.Duration
	env.Keep(&started)
	env.OnReset(func() { started = env.Now() })
	count := func() uint64 { return uint64((env.Now() - started) / time.Microsecond) }

	var (
		bank   = model.NewBank(env, model.Layout{})
		lines  [SystemTimerChannels]*model.Line
		status *model.Reg
	)
	status = bank.Add(model.Register{Name: "CS", Offset: 0x00, ClearOnOne: 0xf, Write: func(_, _ uint32) {
		for n, line := range lines {
			line.Set(status.Has(1 << n))
		}
	}})
	bank.Add(model.Register{Name: "CLO", Offset: 0x04, ReadOnly: true, Read: func() uint32 { return uint32(count()) }})
	bank.Add(model.Register{Name: "CHI", Offset: 0x08, ReadOnly: true, Read: func() uint32 { return uint32(count() >> 32) }})

	for n, irq := range irqs {
		const wrap = 1 << 32 * time.Microsecond
		lines[n] = env.NewLine(irq)
		var match *model.Timer
		match = env.NewTimer(func() {
			match.After(wrap)
			status.SetBits(1<<n, true)
			lines[n].Set(true)
		})
		bank.Add(model.Register{
			Name: fmt.Sprint("C", n), Offset: 0x0c + 4*uint64(n), Writable: model.All,
			Write: func(_, compare uint32) {
				// A value that the counter has already reached matches only after it wraps.
				now := count()
				ahead := uint64(compare-uint32(now)-1) + 1
				match.At(started + time.Duration(now+ahead)*time.Microsecond)
			},
		})
	}
	return bank
}
