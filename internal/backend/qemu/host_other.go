//go:build !linux

package qemu

const hostClockName = "host time"

// readSchedule knows no account here, so the clock is plain host time.
func readSchedule(int) schedule { return schedule{} }

func growPipe(int, int) {}
