package qemu

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const hostClockName = "host time, less the time that the emulator waited for a CPU"

// readSchedule reads each thread's schedstat: nanoseconds on a CPU, and waiting for one.
// A thread that has just ended counts for nothing.
func readSchedule(pid int) (s schedule) {
	dir := fmt.Sprintf("/proc/%d/task/", pid)
	threads, _ := os.ReadDir(dir)
	for _, thread := range threads {
		var ran, waited time.Duration
		stat, _ := os.ReadFile(dir + thread.Name() + "/schedstat")
		if _, err := fmt.Sscan(string(stat), &ran, &waited); err == nil {
			s.waited, s.busiest = s.waited+waited, max(s.busiest, ran)
		}
	}
	return s
}

// growPipe gives a fast guest room while we are kept from a CPU. The default also works.
func growPipe(fd, size int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) }
