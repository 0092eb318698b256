package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// mostTrips bounds the summary, since a stray pointer can touch any number of addresses.
const mostTrips = 1000

// trip is the first unmodelled access to a place, and how many there were.
type trip struct {
	First machine.Access
	At    time.Duration
	Count uint64
}

// tripwire is what a scenario has seen of unmodelled accesses. It keeps no
// verdict, because a scenario that resumes from it may be stricter.
type tripwire struct {
	Trips []trip
	// Further sums up the places beyond mostTrips that no range allows.
	Further trip

	index map[tripKey]int
}

type tripKey struct {
	place   string
	address uint64
}

// parseAllow reads `allow NAME ADDRESS SIZE "REASON"`.
func parseAllow(st *statement, s *Settings) error {
	var words [3]string
	for i := range words {
		var err error
		if words[i], err = st.word(`a name, an address, a size and a "reason"`); err != nil {
			return err
		}
	}
	address, err := hardware.Value(words[1]).Uint()
	if err != nil {
		return fmt.Errorf("%q is not an address, such as 0x107d508400", words[1])
	}
	allowance := hardware.Allowance{Range: hardware.Range{Name: words[0], Address: address}}
	if err := allowance.Size.UnmarshalText([]byte(words[2])); err != nil || allowance.Size == 0 {
		return fmt.Errorf("%q is not a size, such as 0x40 or 4KiB", words[2])
	}
	if allowance.Reason, err = st.value(`a "reason"`); err == nil && strings.TrimSpace(allowance.Reason) == "" {
		err = errors.New("the reason is empty")
	}
	s.Allow = append(s.Allow, allowance)
	return err
}

// allowances returns the scenario's, and then the board's.
func (r *runner) allowances() []hardware.Allowance {
	if r.Spec.Board == nil {
		return r.Scenario.Settings.Allow
	}
	return slices.Concat(r.Scenario.Settings.Allow, r.Spec.Board.Machine.Allow)
}

// allowedBy names the range that allows an access, or is empty. Where the
// emulator gives no address, a range that is named after the device allows it.
func (r *runner) allowedBy(access machine.Access) string {
	device, _, _ := strings.Cut(access.Place, "+")
	for _, allowance := range r.allowances() {
		if access.Located && allowance.Holds(access.Address, 1) || !access.Located && allowance.Name == device {
			return allowance.Name
		}
	}
	return ""
}

// trip notes an unmodelled access.
func (r *runner) trip(e machine.Event) {
	w := &r.Wire
	if w.index == nil {
		w.index = map[tripKey]int{}
		for i, t := range w.Trips {
			w.index[tripKey{t.First.Place, t.First.Address}] = i
		}
	}
	key := tripKey{e.Access.Place, e.Access.Address}
	if i, seen := w.index[key]; seen {
		w.Trips[i].Count++
		return
	}
	first := trip{First: *e.Access, At: e.At, Count: 1}
	r.judgeTrip(first)
	switch {
	case len(w.Trips) < mostTrips:
		w.index[key], w.Trips = len(w.Trips), append(w.Trips, first)
	case r.allowedBy(first.First) != "":
	case w.Further.Count == 0:
		w.Further = first
	default:
		w.Further.Count++
	}
}

func (r *runner) judgeTrip(t trip) {
	if r.Spec.Strict && r.failure == nil && t.Count > 0 && r.allowedBy(t.First) == "" {
		t.Count = 1
		r.fail(result.Errorf(result.UnmodelledAccess, "unmodelled %v", r.describeTrip(t)))
	}
}

// judgeInheritedTrips holds the accesses in a checkpoint to this scenario's settings.
func (r *runner) judgeInheritedTrips() {
	for _, t := range append(slices.Clip(r.Wire.Trips), r.Wire.Further) {
		r.judgeTrip(t)
	}
}

func (r *runner) describeTrip(t trip) result.Unmodelled {
	u := result.Unmodelled{
		Place: t.First.Place, Reason: t.First.Reason, Count: t.Count, Access: "read",
		PC: fmt.Sprintf("%#x", t.First.PC), GuestTime: t.At, AllowedBy: r.allowedBy(t.First),
	}
	if t.First.Write {
		u.Access = "write"
	}
	if t.First.Located {
		u.Address = fmt.Sprintf("%#x", t.First.Address)
	}
	if r.Symbols != nil {
		symbols, _ := r.Symbols() // An image need not have any.
		if place, ok := symbols.Locate(t.First.PC); ok {
			u.Function = place.String()
		}
	}
	return u
}

// recordTrips adds the summary and the allowed ranges to the record.
func (r *runner) recordTrips() {
	if r.Plan.Abilities&machine.TripsWire == 0 {
		return
	}
	for _, t := range r.Wire.Trips {
		r.Record.Unmodelled = append(r.Record.Unmodelled, r.describeTrip(t))
	}
	if further := r.Wire.Further; further.Count > 0 {
		further.First.Place += " and further places"
		r.Record.Unmodelled = append(r.Record.Unmodelled, r.describeTrip(further))
	}
	for _, a := range r.allowances() {
		r.Record.Allowed = append(r.Record.Allowed, result.Allowance{
			Name: a.Name, Address: fmt.Sprintf("%#x", a.Address), Size: uint64(a.Size), Reason: a.Reason,
		})
	}
}
