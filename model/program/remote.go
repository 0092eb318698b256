package program

import (
	"errors"
	"fmt"

	"github.com/voln-vp/voln-vp/internal/devlink"
	"github.com/voln-vp/voln-vp/model"
)

// remote is the [model.Machine] at the other end of the link.
type remote struct {
	link devlink.Link[devlink.Event, devlink.Request]
	err  error // the link's first, after which it is not used
}

func (r *remote) send(event devlink.Event) {
	if r.err == nil {
		r.err = r.link.Send(event)
	}
}

func (r *remote) receive() (request devlink.Request) {
	if r.err == nil {
		request, r.err = r.link.Receive()
	}
	return request
}

func (r *remote) transfer(event devlink.Event) ([]byte, error) {
	if event.Size > devlink.LargestDMA {
		return nil, fmt.Errorf("one transfer may be at most %d MiB", devlink.LargestDMA>>20)
	}
	r.send(event)
	answer := r.receive()
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return answer.Data, r.err
}

func (r *remote) ReadMemory(address uint64, data []byte) error {
	read, err := r.transfer(devlink.Event{Kind: devlink.ReadMemory, Address: address, Size: len(data)})
	copy(data, read)
	return err
}

func (r *remote) WriteMemory(address uint64, data []byte) error {
	_, err := r.transfer(devlink.Event{Kind: devlink.WriteMemory, Address: address, Size: len(data), Data: data})
	return err
}

func (r *remote) RequestReset()    { r.send(devlink.Event{Kind: devlink.RequestReset}) }
func (r *remote) RequestPowerOff() { r.send(devlink.Event{Kind: devlink.RequestPowerOff}) }

func (r *remote) Trip(e *model.AccessError) { r.send(devlink.Event{Kind: devlink.Trip, Rejected: e}) }
