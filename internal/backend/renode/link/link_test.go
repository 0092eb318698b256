package link

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// pair returns both ends of a link, and a function that ends Renode's.
func pair(t *testing.T) (ours, theirs *Link, hangUp func()) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	shared, err := os.Create(filepath.Join(t.TempDir(), "link"))
	must(err)
	defer shared.Close()
	must(shared.Truncate(Size))
	ourIn, theirOut, err := os.Pipe()
	must(err)
	theirIn, ourOut, err := os.Pipe()
	must(err)
	ours, err = New(shared, ourIn, ourOut)
	must(err)
	theirs = &Link{slot: ours.slot, side: renodeSide, asleep: ours.peerAsleep, peerAsleep: ours.asleep, bellIn: theirIn, bellOut: theirOut}
	t.Cleanup(func() {
		for _, pipe := range []*os.File{ourIn, ourOut, theirIn, theirOut} {
			pipe.Close()
		}
	})
	return ours, theirs, func() { theirOut.Close() }
}

func TestCallsNestAndWakeASleeper(t *testing.T) {
	ours, theirs, hangUp := pair(t)
	// Each side answers a call by calling the other with one less.
	countdown := func(l *Link) (serve Handler) {
		serve = func(call Message) (Message, error) {
			if call.A == 0 {
				time.Sleep(time.Duration(call.B))
				return Message{Data: bytes.Clone(call.Data)}, nil
			}
			call.A--
			answer, err := l.Call(call, serve)
			answer.A++
			return answer, err
		}
		return serve
	}
	served := make(chan struct{})
	go func() {
		ours.Serve(countdown(ours))
		close(served)
	}()
	for i := range uint64(300) {
		data := bytes.Repeat([]byte{byte(i)}, int(i))
		answer, err := theirs.Call(Message{Op: Run, A: i % 7, B: i % 3 * 100_000, Data: data}, countdown(theirs))
		if err != nil || answer.A != i%7 || !bytes.Equal(answer.Data, data) {
			t.Fatalf("call %d: %+v, %v", i, answer, err)
		}
	}
	hangUp()
	<-served
	if _, err := ours.Call(Message{Op: Run}, nil); !errors.Is(err, ErrClosed) {
		t.Errorf("a call after the other side has gone gave %v", err)
	}
}

func TestAHandlersErrorIsARefusal(t *testing.T) {
	ours, theirs, _ := pair(t)
	go ours.Serve(func(Message) (Message, error) { return Message{}, errors.New("no such window") })
	if _, err := theirs.Call(Message{Op: Open}, nil); !errors.Is(err, Refusal("no such window")) {
		t.Errorf("got %v", err)
	}
}

func TestAFileOfAnotherSizeIsRefused(t *testing.T) {
	file, err := os.Open("link.go")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := New(file, nil, nil); err == nil {
		t.Error("no error")
	}
}

func TestBothSidesListTheSameOperations(t *testing.T) {
	names := func(path, list string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		code := regexp.MustCompile(`//.*| Op = iota`).ReplaceAll(text, nil)
		return strings.Join(regexp.MustCompile(`\w+`).FindAllString(string(regexp.MustCompile(list).FindSubmatch(code)[1]), -1), " ")
	}
	inGo, inCSharp := names("message.go", `const \(([^)]*)`), names("../../../../backends/renode/link.cs", `enum Op\s*\{([^}]*)`)
	if inGo != inCSharp {
		t.Errorf("Go has\n%s\nand C# has\n%s", inGo, inCSharp)
	}
}
