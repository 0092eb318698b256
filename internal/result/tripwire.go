package result

import (
	"fmt"
	"time"
)

// Unmodelled sums up the guest's accesses to one register or address that no model supports.
type Unmodelled struct {
	Place   string `json:"place"`
	Address string `json:"address,omitempty"`
	Reason  string `json:"reason"`
	Count   uint64 `json:"count"`
	// Access, PC, Function and GuestTime describe the first of them.
	Access    string        `json:"access"` // read or write
	PC        string        `json:"pc"`
	Function  string        `json:"function,omitempty"`
	GuestTime time.Duration `json:"guest_ns"`
	// AllowedBy names the Allowance that covers the place, if one does.
	AllowedBy string `json:"allowed_by,omitempty"`
}

func (u Unmodelled) String() string {
	text := u.Access + " of " + u.Place
	if u.Address != "" && u.Address != u.Place {
		text += " (" + u.Address + ")"
	}
	text += " at PC " + u.PC
	if u.Function != "" {
		text += " in " + u.Function
	}
	if text += ": " + u.Reason; u.Count > 1 {
		text += fmt.Sprintf(" (%d accesses)", u.Count)
	}
	return text
}

// Allowance is a range in which unmodelled accesses neither warn nor fail.
type Allowance struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Size    uint64 `json:"size"`
	Reason  string `json:"reason"`
}
