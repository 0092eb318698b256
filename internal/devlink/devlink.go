// Package devlink is the protocol between a rig and a user's device program.
//
// The rig sends a Request. The program answers with any number of Events for what its model
// does meanwhile, and then one of kind Done. After a DMA event it waits for a Request of
// kind Transferred. Messages are gobs, on two inherited pipes.
package devlink

import (
	"encoding/gob"
	"io"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// Version changes with the protocol. The program finds the rig's in the variable Variable.
const (
	Version  = "1"
	Variable = "VOLN_VP_DEVICE"
)

// The program's descriptors.
const (
	RequestsFD = 3
	EventsFD   = 4
)

// LargestDMA bounds one transfer.
const LargestDMA = 64 << 20

// Op is the kind of a Request.
type Op uint8

// The requests.
const (
	Build Op = iota
	Reset
	Read
	Write
	Advance
	Save
	Restore
	Transferred
)

// A Request goes from the rig to the program.
type Request struct {
	Op  Op
	Now time.Duration

	Offset uint64
	Width  model.Width
	Value  uint64
	Data   []byte // a snapshot, or what DMA has read
	Error  string // why DMA failed
	Device *Device
}

// Device is the entry of board.toml that the program implements.
type Device struct {
	Name       string
	Size       uint64
	Interrupts int
	Properties map[string]string
}

// Kind is the kind of an Event.
type Kind uint8

// The events.
const (
	Done Kind = iota
	Failed
	SetLine
	ReadMemory
	WriteMemory
	RequestReset
	RequestPowerOff
	Trip
)

// An Event goes from the program to the rig.
type Event struct {
	Kind Kind

	Value    uint64
	Stable   bool
	Rejected *model.AccessError // also of a Trip
	Armed    bool
	Deadline time.Duration

	Line int
	High bool

	Address uint64
	Size    int
	Data    []byte // a snapshot, or what DMA writes

	Reason, Stack string // of a failure
	Executable    string // the program's own file, in answer to Build
}

// A Link sends messages of one type and receives those of another.
type Link[Out, In any] struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// New returns one end of a link.
func New[Out, In any](w io.Writer, r io.Reader) Link[Out, In] {
	return Link[Out, In]{gob.NewEncoder(w), gob.NewDecoder(r)}
}

// Send sends a message.
func (l Link[Out, In]) Send(message Out) error { return l.encoder.Encode(message) }

// Receive waits for a message.
func (l Link[Out, In]) Receive() (In, error) {
	var message In
	err := l.decoder.Decode(&message)
	return message, err
}
