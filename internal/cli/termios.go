package cli

import "golang.org/x/sys/unix"

// keepLineFeeds lets a raw terminal start a new line at a bare LF, which is all that many guests send.
func keepLineFeeds(fd int) {
	if mode, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
		mode.Oflag |= unix.OPOST | unix.ONLCR
		_ = unix.IoctlSetTermios(fd, setTermios, mode) // Only looks depend on it.
	}
}
