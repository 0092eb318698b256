package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// drainTime bounds each wait for output that a helper holds open after its parent ended.
	drainTime = 200 * time.Millisecond
	// pipeCapacity is the most that a pipe holds.
	pipeCapacity = 1 << 20
)

// outputs copies a child's output. os/exec could, but it gives no chance to
// kill a helper that holds the pipe between the child's end and the copy's.
type outputs struct {
	ours, childs []*os.File
	copies       errgroup.Group
}

func (o *outputs) connect(cmd *exec.Cmd, stdout, stderr io.Writer) (err error) {
	if cmd.Stdout, err = o.pipeTo(stdout); err != nil {
		return err
	}
	if stderr == stdout {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = o.pipeTo(stderr)
	return err
}

func (o *outputs) pipeTo(dst io.Writer) (io.Writer, error) {
	if _, isFile := dst.(*os.File); isFile || dst == nil {
		return dst, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o.ours, o.childs = append(o.ours, r), append(o.childs, w)
	o.copies.Go(func() error {
		defer r.Close()
		_, err := io.Copy(dst, r)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return copyBuffered(dst, r)
		}
		return err
	})
	return w, nil
}

// copyBuffered copies what the pipe holds now, so that a slow dst loses nothing to the deadline.
func copyBuffered(dst io.Writer, pipe *os.File) error {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	buf, n := make([]byte, pipeCapacity), 0
	if err := conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buf) }); err != nil || n <= 0 {
		return err
	}
	_, err = dst.Write(buf[:n])
	return err
}

func (o *outputs) closeChildEnds() {
	for _, w := range o.childs {
		w.Close()
	}
}

// linger gives a helper that passes output on, such as tee, a moment to finish.
func (o *outputs) linger() {
	copied := make(chan struct{})
	go func() {
		_ = o.copies.Wait() // finish reports it.
		close(copied)
	}()
	select {
	case <-copied:
	case <-time.After(drainTime):
	}
}

func (o *outputs) finish() error {
	for _, r := range o.ours {
		_ = r.SetReadDeadline(time.Now().Add(drainTime)) // Fails only where the copy is over.
	}
	return o.copies.Wait()
}
