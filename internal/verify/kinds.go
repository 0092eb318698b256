package verify

import (
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/kind/command"
)

// kinds returns an empty gate of every kind, by the name that a manifest gives it.
func kinds() map[string]gate.Kind {
	return map[string]gate.Kind{
		"command": new(command.Gate),
	}
}
