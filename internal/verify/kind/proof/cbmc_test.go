package proof_test

import (
	"fmt"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

func TestWithCBMC(t *testing.T) {
	cbmc := testenv.Cached(t, "tools/cbmc/bin/cbmc")
	const (
		good   = "__CPROVER_assume(x < 5); assert(x < 10);"
		loop   = "int n = 0; for (int i = 0; i < 3; i++) n++; assert(n == 3);"
		wraps  = "unsigned y = (unsigned)x + 1u; assert(x != 2 || y == 3);"
		accept = `accept = [{ diagnostic = "arithmetic overflow on unsigned + in (unsigned int)x + 1u", function = "h", location = "my src/a.c:4", reason = "meant" }]`
		dead   = good + " if (x > 7) assert(x == 8);"
	)
	for _, tt := range []struct{ name, head, body, keys, harness, cause string }{
		{name: "holds", body: good + " _Bool low = x < 0; __CPROVER_cover(low); __CPROVER_cover(x == 3);", harness: `covers = ["low", "x == 3"]`},
		{name: "bounded loop", body: loop, keys: "unwind = 2", harness: "unwind = 4"},
		{name: "a branch that must be dead", body: good + " if (x > 7) assert(0);"},
		{name: "accepted", body: wraps, keys: `args = ["--unsigned-overflow-check"]`, harness: accept},
		{name: "reviewed", body: dead, harness: `unreachable = [{ diagnostic = "assertion x == 8", function = "h", location = "my src/a.c:4", reason = "dead" }]`},
		{name: "header", head: `#include "limit.h"`, body: "assert(LIMIT == 3 || x);", keys: `args = ["-I", "my include"]`},

		{name: "assertion fails", body: "assert(x < 10);", cause: `"assertion x < 10" in h at my src/a.c:4`},
		{name: "default check fails", body: "int a[2]; a[x] = 1; assert(x || !x);", cause: "array 'a'"},
		{name: "stale acceptance", body: good, harness: accept, cause: "no longer occurs"},
		{name: "contradictory assumptions", body: "__CPROVER_assume(x > 9);" + good, cause: "unreachable"},
		{name: "vacuous without an assertion", body: "__CPROVER_assume(0); x++;", cause: "no check succeeded"},
		{name: "dead assertion", body: dead, cause: `"assertion x == 8"`},
		{name: "nothing to prove", cause: "no check succeeded"},
		{name: "cover unsatisfiable", body: good + " __CPROVER_cover(x == 7);", cause: `cover "x == 7"`},
		{name: "cover missing", body: good, harness: `covers = ["armed"]`, cause: `"armed" is missing`},
		{name: "bound too small", body: loop, keys: "unwind = 2", cause: "bound is too small"},
		{name: "no body", head: "int sensor(void);", body: "sensor();" + good, cause: "has no body"},
		{name: "quantifier dropped", body: "__CPROVER_assume(__CPROVER_forall { int i; i > x ==> i > 3 }); assert(x > 2);", cause: "quantifier"},
		{name: "syntax error", body: "retrun 1;", cause: "syntax error"},
		{name: "no such harness", head: "#define h other", body: good, cause: "couldn't find entry"},

		{name: "weakened by an option", body: loop, keys: `args = ["--partial-loops"]`, cause: "--partial-loops, from args"},
		{name: "weakened by a macro", body: good, keys: `args = ["-D", "NDEBUG"]`, cause: "-DNDEBUG"},
		{name: "weakened by a definition", head: "#define NDEBUG", body: good, cause: "defines NDEBUG"},
		{name: "weakened after a first inclusion", head: "#include <assert.h>\n#define NDEBUG", body: "int a[2]; a[x & 1] = 1; assert(x);", cause: "assertion at my src/a.c:5 is gone"},
		{name: "weakened by a pragma", head: `_Pragma("CPROVER check disable \"bounds\"")`, body: good, cause: `disable "bounds" at my src/a.c:1`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			keys := fmt.Sprintf("kind = 'cbmc'\ncommand = [%q]\nsources = ['my src/a.c']\n%s\n[[gates.g.harnesses]]\nname = 'h'\n%s", cbmc, tt.keys, tt.harness)
			source := fmt.Sprintf("%s\n#include <assert.h>\nvoid h(int x) {\n%s\n}\n", tt.head, tt.body)
			g := verifytest.Gate(t, keys, files{"my src/a.c": source, "my include/limit.h": "#define LIMIT 3\n"})
			verifytest.Want(t, g, tt.cause)
			if qualified := len(g.Qualifications) > 0; qualified != (tt.name == "accepted") {
				t.Errorf("the qualifications are %+v", g.Qualifications)
			}
		})
	}
}
