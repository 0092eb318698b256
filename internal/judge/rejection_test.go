package judge_test

import (
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/judge"
)

func TestRejection(t *testing.T) {
	const (
		mismatch = "error[E0308]: mismatched types\n --> a.rs:4:5\n  |\n4 |     a + b\n  |         ^ expected `Body`, found `World`\n\n"
		typo     = "error[E0425]: cannot find value `c`\n --> ui/E0308.rs:4:5\n  |\n4 |     c // E0308\n  |     ^ not found\n\n"
		closing  = "error: aborting due to 1 previous error\n\nFor more information about this error, try `rustc --explain`.\n"
		collect  = "collect2: error: ld returned 1 exit status\nmake: *** [Makefile:2: a] Error 1\n"
	)
	for _, tt := range []struct {
		name, output string
		declared     []string
		problem      string
	}{
		{"rustc", mismatch + closing, []string{"E0308", "found `World`"}, ""},
		{"gcc", "a.c: In function 'f':\na.c:3:1: error: static assertion failed: \"too big\"\n    3 | CHECK(x);\n      | ^~~~~\n", []string{"too big"}, ""},
		{"gcc's note", "a.c:3:1: error: incompatible type\na.c:1:8: note: expected 'struct body'\n", []string{"struct body"}, ""},
		{"ld", "ld: a.o: in function `f':\na.c:(.text+0x5): undefined reference to `heap_is_banned'\n" + collect, []string{"heap_is_banned"}, ""},
		{"ld's region", "ld: region `flash' overflowed by 4 bytes\n" + collect, []string{"`flash' overflowed"}, ""},
		{"go", "# ring\n./a.go:3:9: cannot use w as Body value\n", []string{"as Body value"}, ""},

		{"typo", typo + closing, []string{"E0308"}, "fails with \"error[E0425]"},
		{"typo as well", mismatch + typo + closing, []string{"E0308"}, "also fails with \"error[E0425]"},
		{"typo for the linker", "a.c:(.text+0x5): undefined reference to `pritnf'\n" + collect, []string{"undefined reference to `malloc'"}, "pritnf"},
		{"other types", mismatch + closing, []string{"E0308", "found `Sensor`"}, "without the declared"},
		{"only a warning", "a.c:3:1: warning: too big\na.c:1:1: note: too big here\n", []string{"too big"}, "without the declared"},
		{"only in the command", "cc -c ui/E0308.rs\nmake: *** Error 1\n", []string{"E0308"}, "without the declared"},
		{"missing file", "cc1: fatal error: a.c: No such file or directory\n", []string{"too big"}, "No such file"},
		{"silence", "", []string{"E0308"}, "without the declared"},
	} {
		problem, err := judge.Rejection{Diagnostics: tt.declared, Fixture: "ui/E0308.rs"}.Judge(strings.NewReader(tt.output))
		if err != nil || (problem == "") != (tt.problem == "") || !strings.Contains(problem, tt.problem) {
			t.Errorf("%s: problem %q and error %v, want %q", tt.name, problem, err, tt.problem)
		}
	}
}
