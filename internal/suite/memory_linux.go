package suite

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// availableMemory returns the bytes that the host and our container have to spare.
func availableMemory() int64 {
	available := int64(math.MaxInt64)
	meminfo, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(meminfo), "MemAvailable:")
	var kibibytes, limit int64
	if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
		available = kibibytes << 10
	}
	// With no limit, the file is absent or says "max".
	cgroup, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if _, err := fmt.Sscan(string(cgroup), &limit); err == nil {
		available = min(available, limit)
	}
	return available
}
