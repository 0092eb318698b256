//go:build !linux

package suite

import "math"

// availableMemory is not known here, so the cores alone limit the jobs.
func availableMemory() int64 { return math.MaxInt64 }
