package proc

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestStatus(t *testing.T) {
	for script, want := range map[string]Status{"exit 0": {}, "exit 7": {Code: 7}, "kill -TERM $$": {143, syscall.SIGTERM}} {
		if got, err := Run(t.Context(), Spec{Args: shell(script)}); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", script, got, err)
		}
	}
}

func TestProgramsAreFoundAsTheChildWould(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, dir, "bin/mine", "#!/bin/sh\necho found")
	for _, spec := range []Spec{{Args: []string{"mine"}, Env: []string{"PATH=" + dir + "/bin"}}, {Args: []string{"bin/mine"}, Dir: dir}} {
		if out, err := Output(t.Context(), spec); string(out) != "found\n" {
			t.Errorf("%v: %q, %v", spec.Args, out, err)
		}
	}
	if _, err := Output(t.Context(), Spec{Args: []string{"mine"}}); result.CauseOf(err) != result.MissingTool {
		t.Errorf("got %v for a missing program", err)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestStopKillsWhatIgnoresTERM(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	whenReady := writerFunc(func(p []byte) (int, error) { cancel(cause); return len(p), nil })
	status, err := Run(ctx, Spec{Args: shell("trap '' TERM; echo; sleep 600"), Stdout: whenReady, Grace: 10 * time.Millisecond})
	if status.Signal != syscall.SIGKILL || !errors.Is(err, cause) {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestHelpersEndWithTheirParent(t *testing.T) {
	for _, helper := range []string{"sleep 600", "setsid sleep 600", "env -i sleep 600"} {
		// The pipe reaches its end only once no process holds it.
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		out, err := Output(t.Context(), Spec{Args: shell(helper + " & echo done"), Files: []*os.File{w}})
		w.Close()
		_ = r.SetReadDeadline(time.Now().Add(time.Minute))
		if _, readErr := r.Read(make([]byte, 1)); string(out) != "done\n" || err != nil || errors.Is(readErr, os.ErrDeadlineExceeded) {
			t.Errorf("%s: %q, %v, %v", helper, out, err, readErr)
		}
		r.Close()
	}
}

func TestASlowWriterLosesNothing(t *testing.T) {
	var got bytes.Buffer
	slow := writerFunc(func(p []byte) (int, error) {
		if got.Len() == 0 {
			time.Sleep(3 * drainTime)
		}
		return got.Write(p)
	})
	if _, err := Run(t.Context(), Spec{Args: shell("head -c 60000 /dev/zero"), Stdout: slow}); got.Len() != 60000 || err != nil {
		t.Errorf("got %d bytes, %v", got.Len(), err)
	}
}

func TestAFailedWriteIsAnError(t *testing.T) {
	full := writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	if _, err := Run(t.Context(), Spec{Args: shell("echo x"), Stdout: full}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestQuoteSurvivesAShell(t *testing.T) {
	args := []string{"", "a b", "it's", `"$HOME"`, "a;b", "*", "~", "é\n"}
	out, err := Output(t.Context(), Spec{Args: shell(`printf '%s\0' ` + Quote(args))})
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); !slices.Equal(got, args) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
