// Package renode holds the C# that runs inside Renode, which compiles it itself.
package renode

import (
	_ "embed" // The sources are part of the binary.
	"strings"
)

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
	//go:embed parking.cs
	parking string
	//go:embed coverage.cs
	coverage string
	//go:embed host.cs
	host string
)

// Bridge returns the source that attaches Go models to a machine, which is all that Renode needs on its own.
func Bridge() string { return link + bridge + core + gic + uart }

// Host returns the bridge, and the source with which voln-vp drives Renode.
func Host() string {
	return Bridge() + scheduler + waker + debugger + semihosting + scripts + parking + coverage + host
}

// Quote makes text one word of a Monitor command. The Monitor takes a
// backslash as it stands, except before a quote.
func Quote(text string) string {
	return `"` + strings.NewReplacer(`"`, `\"`, "\n", `\n`).Replace(text) + `"`
}
