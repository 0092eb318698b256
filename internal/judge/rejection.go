package judge

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Rejection says why a compiler or linker must refuse a fixture.
type Rejection struct {
	// Diagnostics must each be part of an error, and every error must hold one of them.
	Diagnostics []string
	// Fixture is the fixture's name on the command line. It satisfies no diagnostic.
	Fixture string
}

var (
	// rustc's "error[E0308]: ", GCC's and Clang's "a.c:1:2: error: ", and "ld.lld: error: ".
	diagnosticHeading = pattern(`^(?:\S.*?: )??((?:fatal )?(error|warning)(?:\[\w+\])?: .*)$`)
	// Go's compiler and GNU ld do not use the word.
	bareError = pattern(`^\S+\.go:\d+:\d+: (.*)$|^[^\s=].*?: ((?:undefined reference|multiple definition) .*)$`)
	// These errors only say that others came before.
	closingError = pattern(`^error: (?:aborting due to|could not compile|ld returned|linker command failed)`)
	// Quoted source and its location could hold any text, such as a comment that names the diagnostic.
	quotedSource = pattern(`^\s*(?:\d+ +[|+~-](?: |$)|--> |::: )`)
	continuation = pattern(`^(?:\s|$|note: |help: |\.\.\.|\S.*: note: )`)
)

// rejectionReader groups a compiler's lines into diagnostics.
type rejectionReader struct {
	Rejection
	seen       []bool // for each of Diagnostics
	heading    string // of the open error
	declared   bool   // the open error holds one of Diagnostics
	inWarning  bool
	undeclared string // the first error that holds none
}

// Judge reads the output of a build that failed, and returns why that failure
// is not the declared one. It returns "" if it is.
func (r Rejection) Judge(output io.Reader) (string, error) {
	reader := rejectionReader{Rejection: r, seen: make([]bool, len(r.Diagnostics))}
	err := Lines(output, reader.line)
	reader.endDiagnostic()
	switch missing := slices.Index(reader.seen, false); {
	case missing >= 0 && reader.undeclared != "":
		return fmt.Sprintf("it fails with %q, and not with the declared %q", reader.undeclared, r.Diagnostics[missing]), err
	case missing >= 0:
		return fmt.Sprintf("it fails without the declared %q", r.Diagnostics[missing]), err
	case reader.undeclared != "":
		return fmt.Sprintf("it also fails with %q, which is not declared", reader.undeclared), err
	}
	return "", err
}

func (r *rejectionReader) line(text string) {
	if quotedSource().MatchString(text) {
		return
	}
	if m := diagnosticHeading().FindStringSubmatch(text); m != nil {
		r.endDiagnostic()
		text, r.inWarning = m[1], m[2] == "warning"
		if !r.inWarning && !closingError().MatchString(text) {
			r.heading = clip(text)
		}
	} else if m := bareError().FindStringSubmatch(text); m != nil {
		r.endDiagnostic()
		text = m[1] + m[2]
		r.heading = clip(text)
	} else if !continuation().MatchString(text) {
		r.endDiagnostic() // what follows stands alone, as a linker's "region overflowed" does
	}
	if r.inWarning {
		return
	}
	for i, diagnostic := range r.Diagnostics {
		if r.holds(text, diagnostic) {
			r.seen[i], r.declared = true, true
		}
	}
}

func (r *rejectionReader) holds(text, diagnostic string) bool {
	if r.Fixture != "" && strings.Contains(r.Fixture, diagnostic) {
		text = strings.ReplaceAll(text, r.Fixture, "")
	}
	return strings.Contains(text, diagnostic)
}

func (r *rejectionReader) endDiagnostic() {
	if r.undeclared == "" && !r.declared {
		r.undeclared = r.heading
	}
	r.heading, r.declared, r.inWarning = "", false, false
}
