package proc

import (
	"os"
	"syscall"
)

// SocketPair returns a connection whose second end can be one of Spec.Files.
func SocketPair() (ours, theirs *os.File, err error) {
	// Not every host can set close-on-exec at creation, so no child may start in between.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}
