package bcm2712

import "github.com/voln-vp/voln-vp/model"

// A router is a device that passes each access on to whichever device it picks.
type router func(offset uint64) (model.Device, uint64)

func (r router) Read(offset uint64, width model.Width) (uint64, error) {
	device, offset := r(offset)
	return device.Read(offset, width)
}

func (r router) Write(offset uint64, width model.Width, value uint64) error {
	device, offset := r(offset)
	return device.Write(offset, width, value)
}

func (r router) Stable(offset uint64, width model.Width) bool {
	device, offset := r(offset)
	return device.Stable(offset, width)
}

// A refusal is a device that rejects every access. Each word that is read holds data.
type refusal struct {
	env    *model.Env
	reason string
	data   uint32
}

func (r refusal) Read(offset uint64, width model.Width) (uint64, error) {
	return (uint64(r.data)<<32 | uint64(r.data)) & width.Mask(), r.env.RejectRead(offset, width, r.reason)
}

func (r refusal) Write(offset uint64, width model.Width, value uint64) error {
	return r.env.RejectWrite(offset, width, value, r.reason)
}

func (refusal) Stable(uint64, model.Width) bool { return false }

// absentFunction is the configuration space of a function that is not there. Probing one
// is how a bus is enumerated, so it is no error.
type absentFunction struct{}

func (absentFunction) Read(_ uint64, width model.Width) (uint64, error) { return width.Mask(), nil }
func (absentFunction) Write(uint64, model.Width, uint64) error          { return nil }
func (absentFunction) Stable(uint64, model.Width) bool                  { return true }
