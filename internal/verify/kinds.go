package verify

import (
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/kind/command"
	"github.com/voln-vp/voln-vp/internal/verify/kind/compilefail"
	"github.com/voln-vp/voln-vp/internal/verify/kind/covered"
	"github.com/voln-vp/voln-vp/internal/verify/kind/elfimage"
	"github.com/voln-vp/voln-vp/internal/verify/kind/proof"
	"github.com/voln-vp/voln-vp/internal/verify/kind/scenarios"
	"github.com/voln-vp/voln-vp/internal/verify/kind/tests"
)

// kinds returns an empty gate of every kind, by the name that a manifest gives it.
func kinds() map[string]gate.Kind {
	return map[string]gate.Kind{
		"scenarios":    new(scenarios.Gate),
		"command":      new(command.Gate),
		"tests":        new(tests.Gate),
		"miri":         new(tests.Miri),
		"compile-fail": new(compilefail.Gate),
		"image":        new(elfimage.Gate),
		"coverage":     new(covered.Gate),
		"kani":         new(proof.Kani),
		"cbmc":         new(proof.CBMC),
	}
}
