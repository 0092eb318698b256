package scenario_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// pulseGuest holds gpio17 low, but for 1 ms from 1.5 ms.
func pulseGuest() []poke {
	return slices.Concat(pinOutput(0, 17, false), pinOutput(1500*time.Microsecond, 17, true), pinOutput(2500*time.Microsecond, 17, false))
}

func TestSignalExpectations(t *testing.T) {
	pwm := pinPWM(0, 50, 10) // 1 MHz, 20%
	for _, c := range []struct {
		guest  []poke
		steps  string
		code   int
		reason string
	}{
		{pulseGuest(), "expect gpio17 == 1", 0, ""},
		{pulseGuest(), "expect GPIO17 == high within 1500us for 1ms", 0, ""},
		{pulseGuest(), "expect gpio17 == 1 within 1499999ns", 1, "but 1ns too late; gpio17 was 0, then 1 at +1.5ms$"},
		{pulseGuest(), "expect gpio17 == 1 within 5ms for 1000001ns", 1, "it held for only 1ms; gpio17 was 0, then 1 at +1.5ms, 0 at +2.5ms$"},
		{pulseGuest(), "expect gpio17 == 1 for 1us", 1, "add `within` to wait for it; gpio17 was 0$"},
		{pulseGuest(), "wait 3ms\nexpect gpio17 == 1 within 1s", 1, "not seen within 1s of guest time; gpio17 stayed 0$"},
		{pulseGuest(), "wait 3ms\nexpect gpio17 == 1", 124, "the watchdog fired; gpio17 was 0$"},
		{pulseGuest(), "expect gpio17 == z", 124, "the watchdog fired; gpio17 was 0, then 1 at +1.5ms, 0 at +2.5ms$"},
		{pulseGuest(), "inject gpio17 1\nexpect gpio17 == 1 within 1ms", 1, "gpio17 was x, then 1 at +1.5ms$"},
		{pulseGuest(), "wire gpio17 gpio4\nexpect gpio4 == 1 within 1500us", 0, ""},
		{pulseGuest(), "wait 2ms\nreset\nexpect gpio17 == z for 100us", 0, ""},

		{nil, "expect gpio17 == 0 within 1ms", 1, "gpio17 stayed z (the output of gpio17's pad is disabled)$"},
		{pulseGuest()[3:4], "expect gpio17 == 0 within 1ms", 1, "(gpio17's CTRL selects function 31, which drives nothing here)$"},
		{pulseGuest()[2:4], "expect gpio17 == 0 within 1ms", 1, "(gpio17's bit in RIO's OE is clear)$"},
		{nil, "expect gpio17 != 1 within 1ms", 1, "gpio17 stayed z"},
		{nil, "expect pwm0.ch0.duty <= 100% within 1ms", 1, "pwm0.ch0.duty stayed no value"},
		{nil, "expect pwm0.ch0.frequency != 0 within 1ms", 1, "stayed no value"},
		{pwm[:6], "expect pwm0.ch0.duty >= 0% within 1ms", 1, "no value (no pin selects the channel, as function 0 of gpio12 would)$"},
		{pwm[:7], "expect pwm0.ch0.duty >= 0% within 1ms", 1, "no value (the output of gpio12's pad is disabled)$"},
		{pwm, "inject gpio12 0\nexpect pwm0.ch0.duty >= 0% within 1ms", 1, "no value (something else drives gpio12)$"},
		{slices.Concat(pwm[:5], pwm[6:]), "expect pwm0.ch0.period > 0 within 1ms", 1, "no value (the channel is disabled"},
		{pwm[2:], "expect pwm0.ch0.duty >= 0% within 1ms", 1, "no value (clk_pwm0 is off)$"},

		{pwm, "expect pwm0.ch0.duty == 20% within 0 for 1s\nexpect pwm0.ch0.period == 1 us\nexpect pwm0.ch0.frequency == 1.01MHz +- 1%", 0, ""},
		{pwm, "expect pwm0.ch0.duty == 21 % +- 1 % within 0", 0, ""},
		{pwm, "expect pwm0.ch0.duty >= 50% within 1ms", 1, "pwm0.ch0.duty stayed 20%$"},
		{pwm, "wait 10us\nexpect gpio12 == 0 within 200ns for 800ns", 0, ""},
		{pwm, "wait 10us\nexpect gpio12 == 0 within 1us for 1us", 1, "it held for only 800ns; gpio12 was 1, then 0 at +200ns, 1 at +1µs$"},
		{pwm, "wait 10us\nexpect gpio12 == z within 1s", 1, "gpio12 stayed pulsing (1MHz, 20% high)$"},

		{nil, "inject gpio4 1 at 3ms\ninject gpio4 0 after 2ms\nexpect gpio4 == 0 within 2ms for 1ms\nexpect gpio4 == 1 within 0", 0, ""},
		{nil, "inject gpio4 1\nreset\nexpect gpio4 == 1 for 1ms", 0, ""},
		{nil, "wait 2ms\ninject gpio4 1 at 1ms", 1, "guest time is already 2ms"},
		{nil, `expect uart3 "x" within 1ms`, 1, "nothing has left uart3's transmit pin$"},
	} {
		t.Run(c.steps, func(t *testing.T) {
			// The guest's first pokes are at time 0, before the first step looks.
			steps := c.steps
			if !strings.HasPrefix(steps, "wire") {
				steps = "wait 0\n" + steps
			}
			(&rigMachine{pokes: c.guest}).play(t, steps, "").want(t, c.code, c.reason)
		})
	}
}

func TestBothEndsOfAUARTMustAgree(t *testing.T) {
	const eightBits, evenParity = 0x70, 0x76
	guest := func(divisor, line uint64) []poke {
		return []poke{
			{0, 0xd0074, 4}, {0, 0xf003c, 0x40}, {0, 0xd007c, 4}, {0, 0xf0040, 0x48},
			{0, 0x30024, divisor}, {0, 0x3002c, line}, {0, 0x30030, 0x301}, {0, 0x30000, 'k'},
		}
	}
	const hears = `expect uart0 "k"`
	for _, c := range []struct {
		guest  []poke
		steps  string
		code   int
		reason string
	}{
		{guest(27, eightBits), hears, 0, ""},
		{guest(26, eightBits), hears, 0, ""},
		{guest(25, eightBits), hears, 1, "the guest has set uart0 to 125000 8N1, and the scenario's end is at 115200 8N1"},
		{guest(27, evenParity), hears, 1, "115741 8E1"},
		{guest(325, evenParity), "baud uart0 9600 8e2\n" + hears, 0, ""},
		{guest(27, eightBits), "baud uart0 9600\n" + hears, 1, "garbled"},
		{guest(325, eightBits), "wait 5ms\nbaud uart0 9600\n" + hears + " within 5ms", 1, "not seen"},
		{guest(325, eightBits), `forbid uart0 "x"`, 1, "the output of uart0 is garbled"},
		{guest(325, eightBits), `send uart0 "x"`, 1, "what was sent arrives garbled"},
		{guest(325, eightBits), "wait 5ms", 0, ""},
	} {
		t.Run(c.steps, func(t *testing.T) { (&rigMachine{pokes: c.guest}).play(t, c.steps, "").want(t, c.code, c.reason) })
	}
}

func TestAReplayThatNeverBeganFails(t *testing.T) {
	const uptime, steps = "millis,gpio4\n523000,0\n523010,1\n", "replay log.csv\nexpect gpio17 == 0 within 1ms\n"
	(&rigMachine{pokes: pulseGuest()}).play(t, steps, uptime).want(t, 1, "its first sample is due at 8m43s")
	(&rigMachine{pokes: pulseGuest()}).play(t, steps+"wait replay", uptime).want(t, 0, "")
}

func TestSignalMistakesAreRefusedBeforeBoot(t *testing.T) {
	const imu = "attach imu mpu6050 i2c1 0x68\n"
	for text, reason := range map[string]string{
		"expect gpoi17 == 1":                   `:1: expect gpoi17 == 1: unknown signal "gpoi17"; did you mean "gpio17"?`,
		"expect gpio17==1":                     "with blanks around OP",
		"expect gpio17 = 1":                    `:1: unknown word "="`,
		"expect gpio17 ==":                     "expect needs a value",
		"expect gpio17 == 1 withn 5ms":         `did you mean "within"?`,
		"expect gpio17 == 1 within":            "needs a duration",
		"expect gpio17 == 1 within 5 ms":       `unexpected "ms"`,
		"expect gpio17 == 3.3":                 "takes 0, 1 or z",
		"expect pwm0.ch0.duty > 50":            "a number with no % is a fraction",
		"expect pwm0.ch0.period < 5kHz":        `the unit "kHz" does not fit`,
		"inject pwm0.ch0.duty 5%":              "can be expected, but not injected",
		"inject imu.accel_x 1":                 `no part is attached as "imu"`,
		"wait replay":                          "no `replay` comes before",
		"replay absent.csv":                    "absent.csv: no such file",
		"replay .":                             "not a regular file",
		"replay log.csv":                       "log.csv:3: time runs backwards",
		`send uart9 "x"`:                       "the board has no uart9",
		"baud 9600":                            "baud needs one of RP1's UARTs",
		"baud uart9 9600":                      "the board has no uart9",
		"baud uart0 fast":                      "is not a baud rate",
		"baud uart0 9600 9N1":                  "is not a format",
		"wire gpio1":                           "wire needs two pins",
		"wire gpio1 gpio1":                     ":1: wire: a wire needs two different pins",
		"wire gpio1 adc.in0":                   `"adc.in0" is not a pin`,
		"attach imu mpu6050 i2c1":              "attach needs NAME PART BUS ADDRESS",
		"attach a.b mpu6050 i2c1 0x68":         "cannot name a part",
		"attach pwm0 mpu6050 i2c1 0x68":        `the name "pwm0" is taken`,
		"attach imu mpu650 i2c1 0x68":          `:1: attach imu: unknown part "mpu650"; did you mean "mpu6050"?`,
		"attach imu mpu6050 i2c9 0x68":         `unknown bus "i2c9"`,
		imu + "attach imu bme280 i2c1 0x76":    `:2: attach imu: the name "imu" is taken`,
		imu + "attach other mpu6050 i2c1 0x68": ":2: attach other: ",
		imu + "inject imu.accel_x 1 V":         `the unit "V" does not fit`,
		imu + "inject imu.accel_x 99g":         "outside the range of imu.accel_x",
		imu + "inject imu.fault broken":        "expected one of: none, nack, absent",
		imu + "expect imu.accel_x > 0":         "only the scenario moves",
		imu + "replay log.csv into imo":        `did you mean "imu"?`,
	} {
		t.Run(text, func(t *testing.T) {
			m := &rigMachine{}
			m.play(t, text, "time,gpio4\n2,1\n1,0\n").want(t, 2, reason)
			if m.rig != nil {
				t.Error("the board was started")
			}
		})
	}
}

func loadSignalScenario(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := (&scenario.Loader{LookupEnv: os.LookupEnv}).Load(testenv.Write(t, t.TempDir(), "s.scenario", text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSignalsAreRefusedWithoutTheAbility(t *testing.T) {
	for _, text := range []string{
		"attach imu mpu6050 i2c1 0x68", "wire gpio1 gpio2", "inject gpio1 1", "replay log.csv", "expect gpio1 == 1",
		`send uart0 "x"`, `write uart0 "x"`, `expect uart0 "x"`, `forbid uart0 /x/`,
	} {
		err := loadSignalScenario(t, text).Check(scenario.Target{Backend: "qemu"})
		if result.CauseOf(err) != result.Unsupported || !strings.Contains(err.Error(), ":1: ") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestWhatHoldsOfAnIdleBoardIsNoExpectation(t *testing.T) {
	for text, want := range map[string]bool{
		"expect gpio1 == Z": false, "expect pwm0.ch0.duty == none": false, "expect gpio1 != z": true, "expect gpio1 == 0": true,
	} {
		if got := loadSignalScenario(t, text).Observes(); got != want {
			t.Errorf("%s: observes = %v", text, got)
		}
	}
}

func TestVerdictsDoNotDependOnWhenTheEmulatorStops(t *testing.T) {
	const pulse = "inject gpio4 1 at 100ns\ninject gpio4 0 at 110ns\n"
	late := func() *rigMachine { return &rigMachine{overshoot: time.Microsecond} }
	late().play(t, pulse+"expect gpio4 == 1 within 1ms for 10ns", "").want(t, 0, "")
	late().play(t, pulse+"expect gpio4 == 1 within 1ms for 11ns", "").want(t, 1, "it held for only 10ns")
	late().play(t, pulse+"expect gpio4 == 1 within 100ns", "").want(t, 0, "")
	late().play(t, pulse+"expect gpio4 == 1 within 99ns", "").want(t, 1, "1ns too late")
}

func TestAWriteIsDatedByWhereTheGuestStopped(t *testing.T) {
	early := func() *rigMachine { return &rigMachine{pokes: pulseGuest(), block: 110} }
	early().play(t, "wait 1ms\nexpect gpio17 == 1 within 500us for 1ms", "").want(t, 0, "")
	early().play(t, "wait 1ms\nexpect gpio17 == 1 within 499990ns", "").want(t, 1, "but 10ns too late; gpio17 was 0, then 1 at +500µs$")
	early().play(t, "wait 1ms\nexpect gpio17 == 1 within 500us for 1000010ns", "").want(t, 1, "it held for only 1ms")
}

func TestALongHistoryIsCutInTheMiddle(t *testing.T) {
	guest := pinPWM(0, 50, 0)
	for i := range uint64(20) {
		guest = append(guest, poke{time.Duration(i+1)*time.Millisecond - 1, 0x98020, i + 1})
	}
	(&rigMachine{pokes: guest}).play(t, "wait 0\nexpect pwm0.ch0.duty > 50% within 30ms", "").want(t, 1,
		"pwm0.ch0.duty was 0%, then 2% at +1ms, 4% at +2ms, 6% at +3ms, (13 more changes), 34% at +17ms, 36% at +18ms, 38% at +19ms, 40% at +20ms$")
}

func TestStepsArePlacedOnTheWaveform(t *testing.T) {
	const text = "wait 1ms\ninject gpio4 1 after 1ms\nreplay log.csv\nexpect gpio17 == 1 within 2ms for 1ms\n"
	run := (&rigMachine{pokes: pulseGuest()}).play(t, text, "time_ms,adc.in0\n1,0.5\n2,1.5\n")
	run.want(t, 0, "")
	const ms = time.Millisecond
	want := []*result.SignalStep{
		nil,
		{Action: result.Inject, Name: "gpio4", Start: 2 * ms},
		{Action: result.Replay, Start: 2 * ms, Until: 3 * ms, Samples: 2},
		{Action: result.Expect, Name: "gpio17", Start: ms, Met: new(3 * ms / 2), Until: 5 * ms / 2, Changes: []result.SignalChange{
			{At: ms, Value: "0"}, {At: 3 * ms / 2, Value: "1"}, {At: 5 * ms / 2, Value: "0"},
		}},
	}
	for i, step := range run.Steps {
		if diff := cmp.Diff(want[i], step.Signal); diff != "" {
			t.Errorf("%s:\n%s", step.Text, diff)
		}
	}
	if got := run.Steps[3].Deadline; got != 3*ms {
		t.Errorf("the deadline is %v", got)
	}
	if _, changes, _ := strings.Cut(run.vcd, "#1500000\n"); changes != "1R\n#2000000\nr0.5 aB\n1E\n#2500000\n0R\n#3000000\nr1.5 aB\n#102500000\n" {
		t.Errorf("the waveform is\n%s", run.vcd)
	}
}

func TestNoWaveformWhereNothingMoved(t *testing.T) {
	if run := (&rigMachine{}).play(t, "expect gpio4 == z", ""); run.verdict != nil || run.vcd != "" {
		t.Errorf("%v\n%s", run.verdict, run.vcd)
	}
}

func TestAFastPWMCostsNoEventPerEdge(t *testing.T) {
	m := &rigMachine{pokes: pinPWM(0, 2, 1)} // 25 MHz: 500 million edges
	run := m.play(t, "expect gpio12 != z within 0 for 10s", "")
	run.want(t, 0, "")
	if m.stops > 10 || len(run.vcd) > 1<<20 || !strings.Contains(run.vcd, "#20\n0M\n#40\n1M\n") || !strings.Contains(run.vcd, "\nxM\n") {
		t.Errorf("%d stops, and %d bytes of waveform", m.stops, len(run.vcd))
	}
}

func TestReplayStopsTheEmulatorOnlyWherePinsChange(t *testing.T) {
	const rows = 30_000
	csv := []byte("time_us,adc.in0,gpio4\n")
	for i := range rows {
		csv = fmt.Appendf(csv, "%d,%d,%d\n", i, i%3, i/20_000)
	}
	m := &rigMachine{}
	run := m.play(t, "replay log.csv\nexpect gpio4 == 0 for 20ms\nexpect gpio4 == 1 within 0\nwait replay", string(csv))
	run.want(t, 0, "")
	if got := strings.Count(run.vcd, "\nr"); m.stops > 20 || got != rows {
		t.Errorf("%d stops, and %d samples in the waveform", m.stops, got)
	}
}

func TestStimulusThatOutlastsTheSteps(t *testing.T) {
	const csv, expectation = "time,gpio4\n0,0\n5,1\n", "expect gpio4 != z\n"
	for text, playsOut := range map[string]bool{
		"replay log.csv\n" + expectation:                       false,
		"inject gpio4 0\ninject gpio4 1 at 5s\n" + expectation: false,
		"forbid \"x\"\nreplay log.csv\n" + expectation:         true,
		"inject gpio4 0\n" + expectation + "replay log.csv":    true,
	} {
		run := (&rigMachine{}).play(t, text, csv)
		run.want(t, 0, "")
		noted := slices.ContainsFunc(run.Steps, func(s result.Step) bool { return strings.HasPrefix(s.Observed, "not finished: due until 5s") })
		if played := strings.Contains(run.vcd, "#5000000000\n1E"); played != playsOut || noted == playsOut {
			t.Errorf("%q: played out = %v, noted = %v", text, played, noted)
		}
	}
}
