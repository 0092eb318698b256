package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// browser is a tab of headless Chromium, driven by the DevTools protocol over a pipe.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
	// events counts what the tab has announced, by method.
	events map[string]int
}

type devToolsMessage struct {
	ID      int             `json:"id,omitempty"`
	Session string          `json:"sessionId,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	home := t.TempDir()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir=" + home,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start otherwise.
	}
	theirIn, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	from, theirOut, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	cmd := exec.CommandContext(ctx, testenv.Tool(t, "chromium"), args...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// Every one of its processes has this pipe, so Wait returns only when none is left to write in home.
	cmd.Stderr = new(strings.Builder)
	t.Cleanup(func() {
		to.Close() // It leaves at that.
		_ = cmd.Wait()
		cancel()
		from.Close()
	})
	if err := errors.Join(cmd.Start(), theirIn.Close(), theirOut.Close()); err != nil {
		t.Fatal(err)
	}

	b := &browser{t: t, to: to, from: bufio.NewReader(from), events: map[string]int{}}
	tab := b.call("Target.createTarget", `{"url": "about:blank"}`)
	b.session = b.call("Target.attachToTarget", `{"targetId": %q, "flatten": true}`, tab.TargetID).SessionID
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.call(domain+".enable", `{}`)
	}
	return b
}

// devToolsResult has the fields that are used of all methods' results.
type devToolsResult struct {
	TargetID, SessionID string
	Result              struct{ Value json.RawMessage }
	ExceptionDetails    json.RawMessage
}

func (b *browser) call(method, params string, values ...any) (result devToolsResult) {
	b.t.Helper()
	b.calls++
	request, err := json.Marshal(devToolsMessage{ID: b.calls, Session: b.session, Method: method, Params: fmt.Appendf(nil, params, values...)})
	if err == nil {
		_, err = b.to.Write(append(request, 0))
	}
	for err == nil {
		if reply := b.receive(); reply.ID == b.calls {
			if json.Unmarshal(reply.Result, &result) == nil && result.ExceptionDetails == nil {
				return result
			}
			err = fmt.Errorf("%s%s", reply.Error, result.ExceptionDetails)
		}
	}
	b.t.Fatalf("%s: %v", request, err)
	return result
}

func (b *browser) receive() (message devToolsMessage) {
	b.t.Helper()
	text, err := b.from.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(text[:len(text)-1], &message)
	}
	if err != nil {
		b.t.Fatal("read from Chromium:", err)
	}
	b.events[message.Method]++
	if message.Method == "Log.entryAdded" || message.Method == "Runtime.exceptionThrown" {
		b.t.Errorf("the page complains: %s", message.Params)
	}
	return message
}

// open loads a file in a window of the given width and colour scheme.
func (b *browser) open(path string, width int, scheme string) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", `{"width": %d, "height": 720, "deviceScaleFactor": 1, "mobile": false}`, width)
	b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": %q}]}`, scheme)
	clear(b.events)
	b.call("Page.navigate", `{"url": %q}`, &url.URL{Scheme: "file", Path: path})
	for b.events["Page.loadEventFired"] == 0 {
		b.receive()
	}
}

// press presses and releases keys: letters, or Enter.
func (b *browser) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		text, code := key, 0
		if key == "Enter" {
			text, code = "\r", 13
		}
		for _, kind := range []string{"keyDown", "keyUp"} {
			b.call("Input.dispatchKeyEvent", `{"type": %q, "key": %q, "text": %q, "windowsVirtualKeyCode": %d}`, kind, key, text, code)
		}
	}
}

// want fails unless a JavaScript expression comes to have the value that the JSON text spells.
// In it, $ and $$ find elements, and onScreen tells whether one can be seen without scrolling.
func (b *browser) want(expression, value string) {
	b.t.Helper()
	const helpers = `const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];
const onScreen = e => { const r = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(r.left + 3, r.top + 5)) };`
	var got string
	if !eventually(10*time.Second, func() bool {
		got = string(b.call("Runtime.evaluate", `{"expression": %q, "returnByValue": true}`, "{"+helpers+expression+"}").Result.Value)
		return got == value
	}) {
		b.t.Errorf("%s is %s, want %s", expression, got, value)
	}
}
