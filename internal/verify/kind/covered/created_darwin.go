package covered

import (
	"time"

	"golang.org/x/sys/unix"
)

// created returns when a file was made. It is now if the file is gone.
func created(file string) time.Time {
	var stat unix.Stat_t
	if unix.Stat(file, &stat) != nil {
		return time.Now()
	}
	return time.Unix(stat.Btim.Unix())
}
