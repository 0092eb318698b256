package covered

import (
	"time"

	"golang.org/x/sys/unix"
)

// created returns when a file was made, or else last changed. It is now if the file is gone.
func created(file string) time.Time {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, file, 0, unix.STATX_BTIME|unix.STATX_MTIME, &stat) != nil {
		return time.Now()
	}
	if stat.Mask&unix.STATX_BTIME == 0 {
		stat.Btime = stat.Mtime
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
