package qemu

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/proc"
)

func start(ctx context.Context, l launch) (_ *Machine, err error) {
	if err := l.prepareFiles(); err != nil {
		return nil, err
	}
	m := &Machine{
		arch: l.hw.Arch, overlay: l.overlay,
		// Without one of these, only QEMU itself can end with a code other than 0.
		guestSetsCode: l.spec.Semihosting || l.hw.Arch == image.RISCV64 || len(l.spec.Args)+len(l.hw.Args) > 0,
		// Reading the instruction clock would resume a guest that the debugger holds.
		countsInstructions: l.spec.Deterministic && !l.spec.GDB,
	}
	stdin, theirs, err := m.streams.open()
	defer func() {
		closeAll(theirs)
		if err != nil {
			m.Close()
		}
	}()
	if err != nil {
		return nil, err
	}
	var extra *os.File
	switch {
	case l.spec.GDB:
		extra, m.gdbAddress, err = listenOnLoopback(l.spec.GDBPort)
	case l.place.Restore != "":
		extra, err = m.streamFrom(filepath.Join(l.place.Restore, machineStateFile))
	}
	if err != nil {
		return nil, err
	}
	if extra != nil {
		theirs = append(theirs, extra)
	}
	if l.spec.Coverage != nil {
		var files []*os.File
		if m.recorder, files, err = newRecorder(l.spec.Coverage); err != nil {
			return nil, err
		}
		theirs = append(theirs, files...)
	}

	stderr := io.MultiWriter(l.place.Log, &m.stderr)
	if l.spec.Semihosting {
		stderr = io.MultiWriter(stderr, &guestErrors{print: m.streams.print})
	}
	m.process, err = proc.Start(proc.Spec{
		Args: l.command(), Env: l.environment(),
		Stdin: stdin, Stdout: theirs[0], Stderr: stderr, Files: theirs[1:],
	})
	if err != nil {
		return nil, err
	}
	m.host.pid = m.process.Pid()
	go func() {
		<-m.process.Done()
		m.streams.wake()
	}()

	// Commands queue in the socket, so the guest starts with no round trip.
	m.post("qmp_capabilities", nil)
	if m.countsInstructions {
		m.keepClockRunning()
	}
	if l.place.Restore != "" {
		if err := m.restore(ctx, l.place.Restore); err != nil {
			return nil, fmt.Errorf("restore the saved state: %w", err)
		}
	}
	if m.recorder != nil {
		closeAll(theirs) // Only then does the end of QEMU end the recorder's wait.
		if err := m.recorder.startStepping(ctx, m.process); err != nil {
			return nil, err
		}
	}
	if !l.spec.GDB {
		m.post("cont", nil)
	}
	return m, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// prepareFiles makes what QEMU needs beside the inputs.
func (l *launch) prepareFiles() error {
	if kernel := l.spec.Inputs[machine.Kernel]; kernel != "" {
		loadable, err := loadableKernel(kernel, l.hw.Arch, l.place.Scratch)
		if err != nil {
			return err
		}
		l.spec = l.spec.With(map[machine.Role]string{machine.Kernel: loadable})
	}
	path := l.spec.Inputs[machine.Disk]
	if path == "" || !l.place.WillSave && l.place.Restore == "" {
		return nil
	}
	l.overlay = filepath.Join(l.place.Scratch, overlayFile)
	if l.place.Restore != "" {
		return evidence.Copy(l.overlay, filepath.Join(l.place.Restore, overlayFile))
	}
	disk, err := inspectDisk(path)
	if err != nil {
		return err
	}
	return createOverlay(l.overlay, disk.size)
}

// listenOnLoopback returns a listening socket for QEMU to inherit, so no one can take its port meanwhile.
func listenOnLoopback(port uint16) (*os.File, string, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if err != nil {
		return nil, "", fmt.Errorf("wait for the debugger: %w", err)
	}
	defer listener.Close()
	file, err := listener.File()
	return file, listener.Addr().String(), err
}
