package endpoint

import (
	"strconv"

	"github.com/voln-vp/voln-vp/model"
)

const (
	apbsBase = 0x108000 // in BAR1
	apbsSize = 0x4000

	cfgEnable            model.Field = 1 << 0
	cfgTest              model.Field = 1 << 1
	cfgAcknowledge       model.Field = 1 << 2
	cfgNeedsAcknowledge  model.Field = 1 << 3
	cfgTrafficClass      model.Field = 0x7 << 12
	cfgFunction          model.Field = 0x7 << 16
	configurationVectors             = 64
)

// apbs is the block that decides when an interrupt source asks for a message.
type apbs struct {
	*model.Bank
	msix    *msix
	changed func()
	configs [configurationVectors]*model.Reg
	levels  [2]*model.Reg
	vectors [Vectors]struct {
		active  bool // enabled, with its source high
		asking  bool // the last time that it was looked at; a message goes out as this rises
		blocked bool // until it is acknowledged
	}
}

// newAPBS calls changed after anything that may alter [apbs.anyActive].
func newAPBS(env *model.Env, msix *msix, changed func()) *apbs {
	a := &apbs{Bank: model.NewBank(env, model.Layout{AliasStride: 0x400}), msix: msix, changed: changed}
	env.Keep(&a.vectors)
	for vector := range a.configs {
		a.configs[vector] = a.Add(model.Register{
			Name: "MSIX_CFG" + strconv.Itoa(vector), Offset: 0x008 + 4*uint64(vector),
			Writable: cfgEnable | cfgTest | cfgNeedsAcknowledge | cfgTrafficClass, Unsupported: cfgFunction,
			Write: func(_, value uint32) { a.configure(vector, value) },
		})
	}
	a.levels[0] = a.Add(model.Register{Name: "INTSTATL", Offset: 0x108, ReadOnly: true})
	a.levels[1] = a.Add(model.Register{Name: "INTSTATH", Offset: 0x10c, ReadOnly: true})
	return a
}

func (a *apbs) setSource(vector int, high bool) {
	a.levels[vector/32].SetBits(1<<(vector%32), high)
	a.update(vector)
	a.changed()
}

func (a *apbs) configure(vector int, value uint32) {
	if vector >= Vectors {
		return
	}
	if value&cfgAcknowledge != 0 || value&cfgNeedsAcknowledge == 0 {
		a.vectors[vector].blocked = false
	}
	a.update(vector)
	a.changed()
}

func (a *apbs) updateAll() {
	for vector := range Vectors {
		a.update(vector)
	}
	a.changed()
}

func (a *apbs) update(vector int) {
	v, config := &a.vectors[vector], a.configs[vector]
	v.active = config.Has(cfgEnable) && (config.Has(cfgTest) || a.levels[vector/32].Has(1<<(vector%32)))
	asked := v.asking
	v.asking = v.active && !v.blocked && a.msix.enabled()
	if !v.asking || asked {
		return
	}
	if config.Has(cfgNeedsAcknowledge) {
		v.blocked, v.asking = true, false
	}
	a.msix.signal(vector)
}

func (a *apbs) anyActive() bool {
	for _, v := range &a.vectors {
		if v.active {
			return true
		}
	}
	return false
}
