package qemu

import (
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/voln-vp/voln-vp/internal/proc"
)

const (
	// readSize is also the console pipe's capacity, so that one read empties it.
	readSize = 256 << 10
	// mostBuffered bounds what is read ahead of its use; beyond it, QEMU waits.
	mostBuffered = 4 << 20
)

// streams are our ends of QEMU's console and QMP socket. One thread polls them
// all, so that the order of output and events is known rather than raced for.
type streams struct {
	files                   []*os.File
	keyboard, screen, qmp   int // descriptors; -1 after the other end has closed
	wakeReader, wakeWriter  int
	stdin                   int    // QEMU's end of keyboard, for takeBack
	output, control, typing []byte // read from screen and qmp; to be written to keyboard

	mu      sync.Mutex // guards typing and what follows
	printed []byte     // console output that came another way
	closed  bool
}

// open returns QEMU's ends: standard input, which we keep open too, and then standard output and QMP.
func (s *streams) open() (stdin *os.File, theirs []*os.File, err error) {
	keep := func(file *os.File) int {
		s.files = append(s.files, file)
		fd := int(file.Fd())
		err = errors.Join(err, unix.SetNonblock(fd, true))
		return fd
	}
	stdin, keyboard, err1 := os.Pipe()
	screen, stdout, err2 := os.Pipe()
	wakeReader, wakeWriter, err3 := os.Pipe()
	qmp, control, err4 := proc.SocketPair()
	s.keyboard, s.screen, s.qmp = keep(keyboard), keep(screen), keep(qmp)
	s.wakeReader, s.wakeWriter = keep(wakeReader), keep(wakeWriter)
	s.files, s.stdin = append(s.files, stdin), int(stdin.Fd())
	growPipe(s.screen, readSize)
	return stdin, []*os.File{stdout, control}, errors.Join(err, err1, err2, err3, err4)
}

func (s *streams) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, file := range s.files {
		file.Close()
	}
}

// wake ends a pump that is waiting. Any goroutine may call it.
func (s *streams) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		_, _ = unix.Write(s.wakeWriter, []byte{0}) // A full pipe wakes as well.
	}
}

// typeIn queues console input. QEMU takes it only as the UART has room.
func (s *streams) typeIn(input []byte) {
	s.mu.Lock()
	s.typing = append(s.typing, input...)
	s.mu.Unlock()
	// The next step's deadline is about to start, and must not pay for a delay of ours.
	if s.feed() {
		s.wake()
	}
}

// print adds to the console's output. Any goroutine may call it.
func (s *streams) print(text []byte) {
	s.mu.Lock()
	if len(s.printed) < mostBuffered {
		s.printed = append(s.printed, text...)
	}
	s.mu.Unlock()
	s.wake()
}

// takeBack returns the input that a halted guest's UART has not taken.
func (s *streams) takeBack() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	input := s.typing
	if s.typing = nil; unix.SetNonblock(s.stdin, true) == nil {
		input = append(readReady(&s.stdin, nil, readSize), input...)
	}
	return input
}

// pump waits up to timeout, or without limit if that is negative, and moves
// what is ready. Output that preceded a QMP message is read no later than it.
func (s *streams) pump(timeout time.Duration) error {
	fds := []unix.PollFd{
		{Fd: int32(s.wakeReader), Events: unix.POLLIN},
		{Fd: int32(s.qmp), Events: unix.POLLIN},
		{Fd: -1, Events: unix.POLLIN},
		{Fd: -1, Events: unix.POLLOUT},
	}
	if len(s.output) < mostBuffered {
		fds[2].Fd = int32(s.screen)
	}
	if s.feed() {
		fds[3].Fd = int32(s.keyboard)
	}
	milliseconds := -1
	if timeout >= 0 {
		milliseconds = int((timeout + time.Millisecond - 1) / time.Millisecond)
	}
	if _, err := unix.Poll(fds, milliseconds); err != nil && !errors.Is(err, unix.EINTR) {
		return err
	}
	if fds[0].Revents != 0 {
		var drained [64]byte
		_, _ = unix.Read(s.wakeReader, drained[:])
	}
	s.control = readReady(&s.qmp, s.control, 4<<10)
	if len(s.output) < mostBuffered {
		s.output = readReady(&s.screen, s.output, readSize)
		s.mu.Lock()
		s.output, s.printed = append(s.output, s.printed...), s.printed[:0]
		s.mu.Unlock()
	}
	return nil
}

// feed writes what input QEMU will take, and reports whether some is left.
func (s *streams) feed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.typing) > 0 && !s.closed {
		n, _ := unix.Write(s.keyboard, s.typing) // It can only be full, as we hold the other end too.
		s.typing = s.typing[max(n, 0):]
	}
	return len(s.typing) > 0
}

func readReady(fd *int, buf []byte, size int) []byte {
	if *fd < 0 {
		return buf
	}
	buf = slices.Grow(buf, size)
	n, err := unix.Read(*fd, buf[len(buf):len(buf)+size])
	if n <= 0 && !wouldBlock(err) {
		*fd = -1
	}
	return buf[:len(buf)+max(n, 0)]
}

func wouldBlock(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) }
