// Package renode holds the C# that runs inside Renode, which compiles it itself.
package renode

import _ "embed" // The sources are part of the binary.

var (
	//go:embed link.cs
	link string
	//go:embed bridge.cs
	bridge string
	//go:embed core.cs
	core string
	//go:embed gic.cs
	gic string
	//go:embed uart.cs
	uart string
	//go:embed scheduler.cs
	scheduler string
	//go:embed waker.cs
	waker string
	//go:embed debugger.cs
	debugger string
	//go:embed semihosting.cs
	semihosting string
	//go:embed scripts.cs
	scripts string
	//go:embed coverage.cs
	coverage string
	//go:embed host.cs
	host string
)

// Bridge returns the source that attaches Go models to a machine, which is all that Renode needs on its own.
func Bridge() string { return link + bridge + core + gic + uart }

// Host returns the bridge, and the source with which voln-vp drives Renode.
func Host() string { return Bridge() + scheduler + waker + debugger + semihosting + scripts + coverage + host }
