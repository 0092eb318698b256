package renode

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/voln-vp/voln-vp/internal/backend/renode/link"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/rig"
)

// Server says which models to serve to a Renode that the user runs, and how to reach its bridge.
type Server struct {
	Machine *hardware.Machine
	Options map[string]string
	Memory  string // the file that the bridge shares
	BellIn  io.Reader
	BellOut io.Writer
	Log     io.Writer
}

// Serve serves the models until Renode clears the machine or ends.
func (s Server) Serve(ctx context.Context) error {
	shared, err := os.OpenFile(s.Memory, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer shared.Close()
	guest := &guestOfRenode{seen: map[string]bool{}}
	guest.owner = guest
	if guest.link, err = link.New(shared, s.BellIn, s.BellOut); err != nil {
		return err
	}
	ended := make(chan error, 2)
	config := rig.Config{Machine: s.Machine, Options: s.Options, Log: s.Log, OnHang: func(err error) { ended <- err }}
	if guest.rig, err = rig.New(ctx, config, &guest.models); err != nil {
		return err
	}
	go func() {
		guest.link.Serve(guest.serve)
		ended <- guest.rig.Close()
	}()
	select {
	case err = <-ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// guestOfRenode is a board whose verdicts are somebody else's: it only warns, in Renode's log.
type guestOfRenode struct {
	models
	seen map[string]bool
}

func (g *guestOfRenode) serve(call link.Message) (link.Message, error) {
	answer, err := g.models.serve(call)
	return g.stamp(answer), err
}

func (g *guestOfRenode) unmodelled(access machine.Access) {
	g.warn(fmt.Sprintf("Unmodelled access to %s: %s", access.Place, access.Reason))
}

func (g *guestOfRenode) requestReset() {}

func (g *guestOfRenode) powerOff() { g.warn("The guest has powered the board off") }

func (g *guestOfRenode) fail(err error) { g.warn(err.Error()) }

func (g *guestOfRenode) warn(text string) {
	if !g.seen[text] {
		g.seen[text] = true
		_, _ = g.call(link.Message{Op: link.Log, Data: link.Text(text)}) // If Renode has gone, Serve ends.
	}
}
