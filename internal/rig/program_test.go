package rig_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/devlink"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/rig"
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/program"
)

// The test binary doubles as a user's device program.
func TestMain(m *testing.M) {
	if os.Getenv(devlink.Variable) != "" {
		program.Serve(userDevice)
		return
	}
	m.Run()
}

const (
	userBase = 0x4000_0000

	userPID, userCopy, userPanic, userHang, userExit, userEnd = userBase, userBase + 4, userBase + 8, userBase + 12, userBase + 16, userBase + 20
)

func userDevice(env *model.Env, config program.Config) (model.Device, error) {
	switch config.Properties["start"] {
	case "refuse":
		return nil, errors.New("no such mode")
	case "never":
		time.Sleep(time.Hour)
	}
	fmt.Println("device ready")
	bank, irq := model.NewBank(env, model.Layout{}), env.NewLine(config.Interrupts[0])
	bank.Add(model.Register{Name: "PID", Offset: 0, Reset: uint32(os.Getpid()), ReadOnly: true})

	var from *model.Reg
	copier := env.NewTimer(func() {
		data := make([]byte, 4)
		err := errors.Join(env.Memory().ReadMemory(uint64(from.Get()), data), env.Memory().WriteMemory(0x200, data))
		if err != nil {
			env.Trip("COPY", "%v", err)
		}
		irq.Set(true)
	})
	from = bank.Add(model.Register{Name: "COPY", Offset: 4, Writable: model.All, Write: func(_, _ uint32) { copier.After(time.Millisecond) }})
	for i, act := range []func(){
		func() { panic("oops") },
		func() { time.Sleep(time.Hour) },
		func() { fmt.Fprintln(os.Stderr, "last words"); os.Exit(7) },
		func() { env.RequestReset(); env.RequestPowerOff() },
	} {
		bank.Add(model.Register{Name: "ACT", Offset: 8 + 4*uint64(i), Write: func(_, _ uint32) { act() }})
	}
	return bank, nil
}

func userConfig(t *testing.T, more string) rig.Config {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	return rig.Config{Machine: machineWith(t, fmt.Sprintf("interrupts = [3]\nprogram = [%q]\n%s", self, more)), Patience: time.Minute}
}

func TestAProgramHasTimersInterruptsAndDMA(t *testing.T) {
	var log bytes.Buffer
	config := userConfig(t, "")
	config.Log = &log
	h := startHost(t, config)
	h.must(h.WriteMemory(0x100, []byte("data")))
	h.write(userCopy, 0x100)
	if value, stable, err := h.tryRead(userCopy); value != 0x100 || !stable || err != nil {
		t.Errorf("read %#x, stable %v, %v", value, stable, err)
	}
	h.must(h.Advance(time.Millisecond - 1))
	h.wantLines()
	h.must(h.Advance(time.Millisecond))
	h.wantLines("dut.0=true")
	copied := make([]byte, 4)
	if h.must(h.ReadMemory(0x200, copied)); string(copied) != "data" {
		t.Errorf("copied %q", copied)
	}

	wantError(t, h.tryWrite(userPID, 1), "dut.PID: the register is read-only")
	if h.write(userEnd, 0); h.Resets != 1 || h.PowerOffs != 1 {
		t.Errorf("%d resets, %d power-offs", h.Resets, h.PowerOffs)
	}
	h.must(h.Reset())
	h.wantLines("dut.0=false")
	h.want(userCopy, 0)
	if h.must(h.Close()); log.String() != "device ready\n" {
		t.Errorf("logged %q", &log)
	}
}

func TestAProgramLearnsWhyItsDMAFailed(t *testing.T) {
	h := startHost(t, userConfig(t, ""))
	for i, c := range []struct {
		from uint64
		want string
	}{{0xf000_0000, "no memory at 0xf0000000"}, {userPID, "cannot reach its own registers"}} {
		h.write(userCopy, c.from)
		h.must(h.Advance(h.Now() + time.Second))
		if len(h.Trips) != i+1 {
			t.Fatalf("tripped with %v", h.Trips)
		}
		wantError(t, h.Trips[i], "dut.COPY", c.want)
	}
}

func TestAProgramIsSavedAndRestored(t *testing.T) {
	a, b := startHost(t, userConfig(t, "")), startHost(t, userConfig(t, ""))
	a.must(a.Advance(time.Second))
	a.write(userCopy, 0x100)
	snapshot, err := a.Save()
	a.must(err)
	b.must(b.Restore(snapshot))
	b.want(userCopy, 0x100)
	if next, _ := b.NextTimer(); next != time.Second+time.Millisecond {
		t.Errorf("the next timer is at %v", next)
	}
	b.must(b.Advance(2 * time.Second))
	b.wantLines("dut.0=true")
}

func TestABrokenProgramIsNamedAndEnded(t *testing.T) {
	for address, want := range map[uint64]string{
		userPanic: "the model of dut panicked: oops",
		userHang:  "the model of dut hung",
		userExit:  "exited with code 7:\ndevice ready\nlast words",
	} {
		config := userConfig(t, "")
		if address == userHang {
			config.Patience = 1500 * time.Millisecond
		}
		h := startHost(t, config)
		pid, _, err := h.tryRead(userPID)
		h.must(err)
		err = h.tryWrite(address, 0)
		if _, ok := errors.AsType[*rig.Fault](err); !ok {
			t.Fatalf("got %v", err)
		}
		wantError(t, err, want)
		if h.must(h.Close()); syscall.Kill(int(pid), 0) == nil {
			t.Errorf("%s: the program is still running", want)
		}
	}
}

func TestAProgramThatDoesNotStart(t *testing.T) {
	_, err := rig.New(t.Context(), userConfig(t, `properties = { start = "refuse" }`), nil)
	wantError(t, err, "the model of dut failed: no such mode")

	_, err = rig.New(t.Context(), rig.Config{Machine: machineWith(t, `program = ["true"]`)}, nil)
	wantError(t, err, "true exited with code 0")

	_, err = rig.New(t.Context(), rig.Config{Machine: machineWith(t, `program = ["./absent"]`)}, nil)
	if wantError(t, err, "board.toml:12: device dut: ./absent"); result.CauseOf(err) != result.MissingTool {
		t.Errorf("the cause is %s", result.CauseOf(err))
	}

	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, errors.New("out of time"))
	defer cancel()
	_, err = rig.New(ctx, userConfig(t, `properties = { start = "never" }`), nil)
	wantError(t, err, "device dut had not started: out of time")
}

func TestAProgramRefusesAnotherProtocol(t *testing.T) {
	self := userConfig(t, "").Machine.Devices[0].Program
	_, err := proc.Output(t.Context(), proc.Spec{Args: self, Env: append(os.Environ(), devlink.Variable+"=0")})
	wantError(t, err, "rebuild it")
}
