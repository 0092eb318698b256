package qemu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/voln-vp/voln-vp/internal/result"
)

// arguments are those of a QMP command.
type arguments map[string]any

// message is a greeting, an event or a reply.
type message struct {
	Event string `json:"event"`
	Data  struct {
		Reason string `json:"reason"`
		Status string `json:"status"`
	} `json:"data"`
	ID     int             `json:"id"`
	Return json.RawMessage `json:"return"`
	Error  *struct {
		Description string `json:"desc"`
	} `json:"error"`
}

// errExited is what a call gets when QEMU ends instead of answering.
var errExited = errors.New("QEMU has exited")

// post sends a command without waiting for its reply, and returns its id.
// QEMU carries commands out in order. If it is gone, its exit will say so.
func (m *Machine) post(command string, args arguments, files ...*os.File) int {
	m.lastID++
	var rights []byte
	for _, file := range files {
		rights = append(rights, unix.UnixRights(int(file.Fd()))...)
	}
	_ = unix.Sendmsg(m.streams.qmp, encodeCommand(command, args, m.lastID), rights, nil, 0)
	return m.lastID
}

func encodeCommand(command string, args arguments, id int) []byte {
	line, _ := json.Marshal(struct { // Strings, numbers and booleans always encode.
		Execute   string    `json:"execute"`
		Arguments arguments `json:"arguments,omitempty"`
		ID        int       `json:"id"`
	}{command, args, id})
	return append(line, '\n')
}

// call sends a command and decodes its reply into reply, unless that is nil.
func (m *Machine) call(ctx context.Context, command string, args arguments, reply any) error {
	id := m.post(command, args)
	if err := m.pumpUntil(ctx, func() bool { return m.reply.ID == id }); err != nil {
		return err
	}
	if m.reply.Error != nil {
		return result.Errorf(result.EmulatorFailed, "QEMU refused %s: %s", command, m.reply.Error.Description)
	}
	if reply == nil {
		return nil
	}
	if err := json.Unmarshal(m.reply.Return, reply); err != nil {
		return result.Errorf(result.EmulatorFailed, "QEMU's reply to %s: %w", command, err)
	}
	return nil
}

func (m *Machine) pumpUntil(ctx context.Context, done func() bool) error {
	defer context.AfterFunc(ctx, m.streams.wake)()
	for !done() {
		if m.exited {
			if _, err := m.exitEvent(); err != nil {
				return err
			}
			return &result.Error{Cause: result.EmulatorFailed, Err: errExited}
		}
		if err := m.pump(ctx, -1); err != nil {
			return err
		}
	}
	return nil
}

// readMessages acts on each whole message that has come.
func (m *Machine) readMessages() error {
	for {
		line, rest, whole := bytes.Cut(m.streams.control, []byte{'\n'})
		if !whole {
			return nil
		}
		var msg message
		if err := json.Unmarshal(line, &msg); err != nil {
			return result.Errorf(result.EmulatorFailed, "QEMU sent %s, which is not QMP", fmt.Sprintf("%.80q", line))
		}
		m.streams.control = rest
		switch msg.Event {
		case "":
			m.reply = msg
		case "RESUME":
			m.resumed = true
			m.host.start()
		case "RESET":
			m.resets++
		case "MIGRATION":
			m.migration = msg.Data.Status
		case "SHUTDOWN":
			m.shutDown(msg.Data.Reason)
		}
	}
}
