package scenario

import (
	"cmp"
	"context"

	"github.com/voln-vp/voln-vp/internal/machine"
)

// Attend shows the console to a person and judges nothing: the guest may crash
// and reset as it likes. It returns when the guest has ended, or with ctx's cause.
func (s Session) Attend(ctx context.Context) error {
	r, err := s.begin(ctx)
	if err != nil {
		return err
	}
	r.noMoreReaders, r.Crashed = true, true
	for err == nil && r.failure == nil && !r.Over {
		r.End = nil
		err = r.Machine.Run(ctx, machine.Forever, func(e machine.Event) bool {
			r.skipText()
			return r.observeAll(e) || r.End != nil
		})
	}
	if r.End != nil && r.End.Kind == machine.Exit && r.End.Code == 0 {
		r.End = nil
	}
	r.Record.GuestTime = r.Machine.Now()
	r.recordTrips()
	return cmp.Or(r.trouble(), r.log.Close(), r.closePorts(), err)
}
