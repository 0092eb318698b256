package compilefail_test

import (
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

const fixture = "\nfixtures = [{ file = 'bad one.c', twin = 'twin.c', diagnostics = ['heap_is_banned'] }]"

func TestWithGCC(t *testing.T) {
	testenv.Tool(t, "gcc")
	const (
		keys = "kind = 'compile-fail'\ncommand = ['gcc', '-o', '${VOLN_VP_OUT}/a.out', '${FIXTURE}']" + fixture
		good = "int main(void) { return 0; }\n"
		link = "void heap_is_banned(void); int main(void) { heap_is_banned(); }\n"
	)
	for _, tt := range []struct{ name, bad, twin, cause string }{
		{"compiler refuses", good + `_Static_assert(0, "heap_is_banned");`, good, ""},
		{"linker refuses", link, good, ""},
		{"builds", good, good, "bad one: bad one.c builds, and must not"},
		{"typo beside the words", "int main(void) { retrun 0; /* heap_is_banned */ }", good, "'retrun' undeclared"},
		{"typo as well", "int x = y;\n" + `_Static_assert(0, "heap_is_banned");`, good, "also fails with"},
		{"twin fails", link, link, "its twin twin.c must build"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			verifytest.Want(t, verifytest.Gate(t, keys, verifytest.Files{"bad one.c": tt.bad, "twin.c": tt.twin}), tt.cause)
		})
	}
}

func TestABuildThatGoesWrongIsNoRefusal(t *testing.T) {
	const keys = "kind = 'compile-fail'\ncommand = ['sh', 'cc.sh']" + fixture
	crash := verifytest.Files{"cc.sh": `[ "$FIXTURE" = twin.c ] || { echo error: heap_is_banned; kill -KILL $$; }`}
	verifytest.Want(t, verifytest.Gate(t, keys, crash), "did not end normally")
	verifytest.Want(t, verifytest.Gate(t, keys+"\nprepare = ['false']", crash), "prepare: false")
}

func TestBadKeys(t *testing.T) {
	for fixtures, cause := range map[string]string{
		"": "at least one fixture",
		"{ file = 'a', diagnostics = ['E0308'] }":              "twin must name",
		"{ file = 'a', twin = 'b' }":                           "diagnostics must list",
		"{ file = 'a', twin = 'b', diagnostics = ['Error:'] }": "diagnostics must list",
		"{ file = 'x/a', twin = 'b', diagnostics = ['E0308'] }, { file = 'a', twin = 'b', diagnostics = ['E0308'] }": "like an earlier",
	} {
		verifytest.WantInvalid(t, "kind = 'compile-fail'\ncommand = ['cc']\nfixtures = ["+fixtures+"]", cause)
	}
}
