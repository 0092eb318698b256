package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/tool"
)

// checkTools identifies the tools of the selected gates, and returns why some gates must not run.
func (r *runner) checkTools(ctx context.Context) (blocked map[string]string) {
	type answer struct {
		record result.Tool
		err    error
	}
	blocked = map[string]string{}
	for _, name := range r.manifest.ToolNames() {
		pin, users := r.manifest.Tools[name], r.manifest.Users(name)
		answers := map[string]answer{} // by shell
		for i := range r.receipt.Gates {
			user := r.receipt.Gates[i].Name
			if len(users) > 0 && !slices.Contains(users, user) || ctx.Err() != nil {
				continue
			}
			sh := r.manifest.Shell(pin.Dir, pin.Setting)
			if len(users) > 0 {
				sh = r.shellOfUser(name, user)
			}
			id := fmt.Sprintf("%q", sh)
			got, asked := answers[id]
			if !asked {
				got.record, got.err = tool.Identify(ctx, name, pin, sh, &r.shared.Binaries)
				answers[id] = got
				if !slices.ContainsFunc(r.receipt.Tools, func(t result.Tool) bool { return reflect.DeepEqual(t, got.record) }) {
					r.receipt.Tools = append(r.receipt.Tools, got.record)
				}
			}
			if got.err != nil {
				r.fail(got.err)
				blocked[user] = cmp.Or(blocked[user], "the tool "+name+" did not pass its check")
			}
		}
	}
	return blocked
}

// shellOfUser is where a gate would find a tool. Its wrapper, environment and
// directory can each select another version, as rustup's toolchain files do.
func (r *runner) shellOfUser(name, user string) gate.Shell {
	pin, keys := r.manifest.Tools[name], r.manifest.Gates[user].Keys()
	sh := r.manifest.Shell(cmp.Or(pin.Dir, keys.Dir), keys.Setting, pin.Setting)
	if _, err := os.Stat(sh.Dir); pin.Dir == "" && (err != nil || strings.Contains(pin.Command[0], "/")) {
		sh.Dir = sh.Root
	}
	return sh
}
