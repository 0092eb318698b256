package link

import "golang.org/x/sys/unix"

// yield offers this core to another thread.
func yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
