package bcm2712

import (
	"errors"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

const (
	pmPassword model.Field = 0xff << 24
	pmValue                = ^pmPassword

	rstcConfig    model.Field = 0x3 << 4
	rstcFullReset             = 2

	// Firmware boots the partition whose number is spread over these bits; 63 means halt.
	rstsPartition   model.Field = 0x555
	rstsHadWatchdog model.Field = 1 << 5
	rstsHadPowerOn  model.Field = 1 << 12

	wdogTicks model.Field = 0xfffff
)

const wdogTicksPerSecond = 65536

type watchdog struct {
	env        *model.Env
	rstc, wdog *model.Reg
	rsts       uint32 // outlives the reset that it explains
	expiry     *model.Timer
}

// NewWatchdog returns the power manager's watchdog, through which a guest also resets the
// board or turns it off.
func NewWatchdog(env *model.Env) *model.Bank {
	w := &watchdog{env: env, rsts: rstsHadPowerOn}
	env.Persist(&w.rsts)
	w.expiry = env.NewTimer(w.expire)

	bank := model.NewBank(env, model.Layout{})
	w.rstc = bank.Add(model.Register{
		Name: "RSTC", Offset: 0x1c, Reset: 0x102, Writable: pmValue, Check: checkPassword,
		Write: func(_, _ uint32) {
			if !w.enabled() || !w.expiry.Armed() {
				w.load(w.ticksLeft())
			}
		},
	})
	bank.Add(model.Register{
		Name: "RSTS", Offset: 0x20, Check: checkPassword, Stable: model.Always,
		Read:  func() uint32 { return w.rsts },
		Write: func(_, value uint32) { w.rsts = value & pmValue },
	})
	w.wdog = bank.Add(model.Register{
		Name: "WDOG", Offset: 0x24, Check: checkPassword, Read: w.ticksLeft,
		Write: func(_, value uint32) { w.load(value & wdogTicks) },
	})
	bank.Add(model.Register{Name: "GRAFX", Offset: 0x304, Writable: pmValue, Check: checkPassword})
	return bank
}

func checkPassword(value uint32) error {
	if model.Extract(value, pmPassword) != 0x5a {
		return errors.New("the top byte must be the password 0x5a")
	}
	return nil
}

func (w *watchdog) enabled() bool { return w.rstc.Field(rstcConfig) == rstcFullReset }

// load sets the counter, which runs only while a reset is configured.
func (w *watchdog) load(ticks uint32) {
	w.wdog.Set(ticks)
	if w.expiry.Stop(); w.enabled() {
		w.expiry.After(time.Duration(ticks) * time.Second / wdogTicksPerSecond)
	}
}

func (w *watchdog) ticksLeft() uint32 {
	if !w.expiry.Armed() {
		return w.wdog.Get()
	}
	left := w.expiry.Deadline() - w.env.Now()
	return uint32((left*wdogTicksPerSecond + time.Second - 1) / time.Second)
}

func (w *watchdog) expire() {
	w.wdog.Set(0)
	if w.rsts&rstsPartition == rstsPartition {
		w.rsts = rstsHadPowerOn
		w.env.RequestPowerOff()
		return
	}
	w.rsts = w.rsts&rstsPartition | rstsHadWatchdog
	w.env.RequestReset()
}
