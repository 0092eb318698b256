//go:build !linux

package link

import "runtime"

// yield offers this thread to another goroutine, for want of a way to offer the core.
func yield() { runtime.Gosched() }
