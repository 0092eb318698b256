package sensor

import (
	"fmt"
	"strings"

	"github.com/voln-vp/voln-vp/model"
)

var catalogue = [...]struct {
	kind  string
	build func(env *model.Env, kind string) Part
}{
	{"mpu6050", newMPU6050},
	{"bme280", newBME280},
	{"mcp3008", newMCP3008},
	{"24c01", newEEPROM},
	{"24c02", newEEPROM},
	{"24c04", newEEPROM},
	{"24c08", newEEPROM},
	{"24c16", newEEPROM},
	{"24c32", newEEPROM},
	{"24c64", newEEPROM},
	{"24c128", newEEPROM},
	{"24c256", newEEPROM},
	{"24c512", newEEPROM},
	{"loopback", newLoopback},
}

// Kinds lists the names that [New] takes.
func Kinds() []string {
	kinds := make([]string, len(catalogue))
	for i, entry := range catalogue {
		kinds[i] = entry.kind
	}
	return kinds
}

// New builds a part, powered on, in an Env of its own. Letter case and hyphens in its kind
// do not matter, so that it can be copied from a datasheet.
func New(kind string, env *model.Env) (Part, error) {
	plain := strings.ToLower(strings.ReplaceAll(kind, "-", ""))
	for _, entry := range catalogue {
		if entry.kind == plain {
			return entry.build(env, plain), nil
		}
	}
	return nil, fmt.Errorf("unknown part %q; the parts are %s", kind, strings.Join(Kinds(), ", "))
}
