package trace

import (
	"math"
	"strings"
	"testing"
)

// board is a small machine's signals.
func board() Catalogue {
	return Catalogue{
		{Name: "gpio17", Kind: Pin},
		{Name: "imu.accel_x", Kind: Quantity, Unit: Acceleration, Min: -2000, Max: 2000, Part: "mpu6050"},
		{Name: "imu.temperature", Kind: Quantity, Unit: Celsius, Min: -40, Max: 85, Part: "mpu6050"},
		{Name: "imu.fault", Kind: Choice, Choices: []string{"none", "nack", "absent"}, Part: "mpu6050"},
		{Name: "air.temperature", Kind: Quantity, Unit: Celsius, Min: -40, Max: 85, Part: "bme280"},
		{Name: "pwm0.ch0.duty", Kind: Measure, Unit: Ratio, Max: 1},
		{Name: "pwm0.ch0.period", Kind: Measure, Unit: Second, Max: math.MaxFloat64},
		{Name: "pwm0.ch0.frequency", Kind: Measure, Unit: Hertz, Max: math.MaxFloat64},
	}
}

func find(t *testing.T, name string) *Signal {
	t.Helper()
	i, err := board().Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return &board()[i]
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestValuesParseAndFormat(t *testing.T) {
	for _, c := range []struct{ signal, text, want string }{
		{"gpio17", "1", "1"}, {"GPIO17", "LOW", "0"}, {"gpio17", "Z", "z"}, {"gpio17", "1.0", "1"},
		{"imu.accel_x", "9.81", "9.81m/s²"}, {"imu.accel_x", "-0.5g", "-4.903325m/s²"}, {"imu.accel_x", "1e1 m/s^2", "10m/s²"},
		{"imu.temperature", "300K", "26.85°C"}, {"imu.temperature", "185F", "85°C"},
		{"imu.fault", "NACK", "nack"},
		{"pwm0.ch0.duty", "12.5%", "12.5%"}, {"pwm0.ch0.duty", "0.5", "50%"},
		{"pwm0.ch0.period", "50us", "50µs"}, {"pwm0.ch0.period", "0.02", "20ms"},
		{"pwm0.ch0.frequency", "20000", "20kHz"}, {"pwm0.ch0.frequency", "2.5MHz", "2.5MHz"},
	} {
		s := find(t, c.signal)
		v, err := s.Parse(c.text)
		if err != nil || s.Format(v) != c.want {
			t.Errorf("%s %s = %s, %v; want %s", c.signal, c.text, s.Format(v), err, c.want)
		}
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for _, c := range []struct{ signal, text, want string }{
		{"gpio17", "2", "takes 0, 1 or z"}, {"gpio17", "x", "takes 0, 1 or z"},
		{"imu.accel_x", "NaN", "takes a number"}, {"imu.accel_x", "1e999", "takes a number"}, {"imu.accel_x", "z", "takes a number"},
		{"imu.accel_x", "3V", "expected one of: m/s², g, mg"},
		{"imu.temperature", "90", "outside the range of imu.temperature, -40°C to 85°C"},
		{"imu.fault", "nak", `did you mean "nack"`},
		{"pwm0.ch0.duty", "50", "a number with no % is a fraction"},
	} {
		_, err := find(t, c.signal).Parse(c.text)
		wantError(t, err, c.want)
	}
}

func TestUnknownSignalsNameTheNearest(t *testing.T) {
	for name, want := range map[string]string{
		"gpoi17":        `did you mean "gpio17"`,
		"imu.acel_x":    `did you mean "imu.accel_x"`,
		"gyro.accel_x":  `no part is attached as "gyro"`,
		"pwm0.ch0.freq": "pwm0.ch0.frequency",
	} {
		_, err := board().Find(name)
		wantError(t, err, want)
	}
}

func TestConditions(t *testing.T) {
	z, x := Value{State: Floating}, Value{State: Unknown}
	for _, c := range []struct {
		signal, operator, value, tolerance string
		holds, fails                       []Value
	}{
		{"gpio17", "==", "0", "", []Value{Number(0)}, []Value{Number(1), z, x}},
		{"gpio17", "!=", "1", "", []Value{Number(0)}, []Value{Number(1), z, x}},
		{"gpio17", "<", "1", "", []Value{Number(0)}, []Value{Number(1), z, x}},
		{"gpio17", "==", "z", "", []Value{z}, []Value{Number(0), x}},
		{"gpio17", "!=", "z", "", []Value{Number(0), Number(1)}, []Value{z, x}},
		{"pwm0.ch0.duty", "<=", "30%", "", []Value{Number(0), Number(0.1 + 0.2)}, []Value{Number(0.3000001), {}}},
		{"pwm0.ch0.duty", ">", "30%", "", []Value{Number(0.31)}, []Value{Number(0.1 + 0.2), {}}},
		{"pwm0.ch0.duty", "!=", "0", "", []Value{Number(1e-9)}, []Value{Number(0), {}}},
		{"pwm0.ch0.duty", "==", "none", "", []Value{{}}, []Value{Number(0)}},
		{"pwm0.ch0.duty", "==", "50%", "1%", []Value{Number(0.49), Number(0.51)}, []Value{Number(0.489), Number(0.511), {}}},
		{"pwm0.ch0.frequency", "==", "20kHz", "1%", []Value{Number(19800)}, []Value{Number(19799)}},
		{"pwm0.ch0.frequency", "!=", "20kHz", "5Hz", []Value{Number(20006)}, []Value{Number(20005), {}}},
	} {
		condition, err := find(t, c.signal).Condition(c.operator, c.value, c.tolerance)
		if err != nil {
			t.Fatal(err)
		}
		for i, v := range append(c.holds, c.fails...) {
			if want := i < len(c.holds); condition.Holds(v) != want {
				t.Errorf("%s %s %s at %+v: want %v", c.signal, c.operator, c.value, v, want)
			}
		}
	}
}

func TestBadConditionsAreRefused(t *testing.T) {
	for _, c := range [][5]string{
		{"gpio17", "=", "1", "", "unknown comparison"},
		{"gpio17", ">", "z", "", "compare it with == or !="},
		{"gpio17", "==", "1", "1", "a tolerance goes with"},
		{"pwm0.ch0.duty", ">", "5%", "1%", "a tolerance goes with"},
		{"pwm0.ch0.period", "==", "20kHz", "", `the unit "kHz" does not fit`},
	} {
		_, err := find(t, c[0]).Condition(c[1], c[2], c[3])
		wantError(t, err, c[4])
	}
}
