// Package renode runs boards on Renode, with their Go device models in this
// process. The C# in backends/renode is the other half.
package renode

import (
	"context"
	"fmt"
	"strings"

	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/rig"
)

// Backend is the Renode backend.
type Backend struct{ pool *pool }

// New returns a backend that has started nothing yet.
func New() *Backend { return &Backend{pool: newPool()} }

// Plan checks the board and the images.
func (b *Backend) Plan(spec machine.Spec) (machine.Plan, error) {
	_, handoff, err := planBoot(spec)
	if err != nil {
		return machine.Plan{}, err
	}
	in, missing := Find()
	if missing != nil {
		in.Launcher = "renode"
	}
	var files []result.InputFile
	for _, path := range spec.Board.Machine.Files() {
		files = append(files, result.InputFile{Role: "platform", Path: path})
	}
	return withSignals(spec, machine.Plan{
		Arch:      string(handoff.Arch),
		Command:   plainCommand(in.Launcher, spec.Args, serveCommand),
		Abilities: machine.ReadsMemory | machine.CountsInstructions | machine.SavesState | machine.TripsWire,
		Clock:     "instructions",
		Handoff:   strings.Join(handoff.Summary, "; "),
		Files:     files,
	})
}

func checkBoard(board *hardware.Machine) error {
	if !board.HasPlatform() {
		return result.Errorf(result.Unresolved, "%s describes no machine for Renode: add [machine.cpu], or a platform under [machine.renode]", board.Source.File)
	}
	if err := rig.Check(board); err != nil {
		return result.Errorf(result.Unresolved, "%w", err)
	}
	return nil
}

func planBoot(spec machine.Spec) (hardware.Config, *boot.Handoff, error) {
	board := &spec.Board.Machine
	if err := checkBoard(board); err != nil {
		return nil, nil, err
	}
	config, err := board.Configure(spec.Config)
	if err != nil {
		return nil, nil, result.Errorf(result.BadInput, "%w", err)
	}
	for _, role := range []machine.Role{machine.Disk, machine.ISO, machine.UEFICode, machine.UEFIVars} {
		if spec.Inputs[role] != "" {
			return nil, nil, result.Errorf(result.Unsupported, "board %s takes no %s on Renode", spec.Board.Name, role)
		}
	}
	handoff, err := boot.Plan(board, boot.Inputs{
		Kernel: spec.Inputs[machine.Kernel], Firmware: spec.Inputs[machine.Firmware],
		DTB: spec.Inputs[machine.DTB], Initrd: spec.Inputs[machine.Initrd], Append: spec.Append,
	}, config)
	switch {
	case err != nil:
		return nil, nil, result.Errorf(result.BadInput, "%w", err)
	case spec.Arch != "" && spec.Arch != string(handoff.Arch):
		return nil, nil, result.Errorf(result.BadInput, "board %s is not %s; leave the architecture out", spec.Board.Name, spec.Arch)
	case spec.Semihosting && handoff.Arch != image.ARM:
		return nil, nil, result.Errorf(result.Unsupported, "Renode has semihosting only on 32-bit Arm; turn it off for board %s", spec.Board.Name)
	}
	return config, handoff, nil
}

// Version returns Renode's version. It also starts a worker, as a machine is about to be wanted.
func (b *Backend) Version(ctx context.Context, spec machine.Spec) (string, error) {
	_, host, err := b.pool.prepare(ctx)
	if err != nil {
		return "", err
	}
	if len(spec.Inputs) > 0 && len(spec.Args) == 0 {
		b.pool.warm(spec.Board.Name)
	}
	return host.version, nil
}

// Start builds a machine in a worker.
func (b *Backend) Start(ctx context.Context, spec machine.Spec, place machine.Place) (machine.Machine, error) {
	config, handoff, err := planBoot(spec)
	if err != nil {
		return nil, err
	}
	return b.start(ctx, spec, place, config, handoff)
}

func (b *Backend) start(ctx context.Context, spec machine.Spec, place machine.Place, config hardware.Config, handoff *boot.Handoff) (machine.Machine, error) {
	work := spec.Board.Name
	if place.Restore != "" {
		work += " restored"
	}
	w, err := b.pool.take(ctx, work, spec.Args)
	if err != nil {
		return nil, err
	}
	w.used = true
	w.output.to(place.Log)
	m := &Machine{
		pool: b.pool, worker: w, spec: spec, handoff: handoff, log: journal{w: place.Log},
		single: len(spec.Args) > 0, hung: make(chan error, 1),
	}
	m.link, m.owner = w.link, m
	err = m.drive(ctx, nil, func() error { return m.build(ctx, config, place) })
	if err != nil {
		if closeErr := m.Close(); closeErr != nil {
			fmt.Fprintln(place.Log, closeErr)
		}
		return nil, err
	}
	return m, nil
}

// Close ends the workers.
func (b *Backend) Close() error {
	b.pool.close()
	return nil
}
