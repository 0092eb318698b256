package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func open(r io.Reader, into string) (*Reader, error) {
	table, err := NewTable("in", r)
	if err != nil {
		return nil, err
	}
	return NewReader(table, board(), into)
}

// play returns a file's samples as text, sorted within each row.
func play(text, into string) (samples []string, err error) {
	var in io.Reader = strings.NewReader(text)
	if len(text) < maxLine {
		in = iotest.OneByteReader(in) // so that every line end is split across reads
	}
	r, err := open(in, into)
	for err == nil {
		var s Sample
		if s, err = r.Next(); err == nil {
			signal := &r.catalogue[s.Signal]
			samples = append(samples, fmt.Sprintf("%012d %s=%s", s.At, signal.Name, signal.Format(s.Value)))
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.Sort(samples)
	return samples, nil
}

const clean = "time,imu.accel_x,gpio17\n0,0.5,0\n0.001,-1234.5,1\n"

func cleanSamples() []string {
	return []string{
		"000000000000 gpio17=0", "000000000000 imu.accel_x=0.5m/s²",
		"000001000000 gpio17=1", "000001000000 imu.accel_x=-1234.5m/s²",
	}
}

func convert(t *testing.T, c Conversion, text string) string {
	t.Helper()
	var out bytes.Buffer
	if _, err := c.Convert(&out, "in", strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEverySpellingGivesTheSameSamples(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	trace := convert(t, Conversion{Part: "mpu6050"}, clean)
	for name, text := range map[string]string{
		"clean":           clean,
		"trace":           trace,
		"trace, CRLF":     "\ufeff" + strings.ReplaceAll(trace, "\n", "\r\n") + "\r\n",
		"CR":              swap("\n", "\r"),
		"UTF-16":          utf16,
		"upper case":      strings.ToUpper(clean),
		"semicolons":      "sep=;\n" + swap(",", ";"),
		"decimal commas":  "time;accel_x;gpio17\n0;0,5;0\n0,001;−1234,5;1",
		"quoted commas":   "\"time\",\"accel_x\",\"gpio17\"\n\"0\", \"0,5\",\"0\"\n\"0,001\",\"-1234,5\",\"1\"\n",
		"aligned":         "# time [ms]  accel_x  gpio17\n  0   0.5   0\n  1   -1234.5   1\n",
		"bars":            swap(",", " | "),
		"titles":          "Run 4, time trial\nTime,12:30:00\nRate;1000\n\n" + clean,
		"gaps":            swap("\n", ",\n,,,\n  \n# note\n"),
		"words":           "Time (ms),IMU Accel X (m/s^2),GPIO 17\n0,0.5,low\n1,-1234.5,HIGH\n",
		"unit in name":    "time_us,accel_x_mps2,gpio17\n0,5e-1,FALSE\n1000,-1.2345E3,TRUE\n",
		"units row":       "t,accel_x,gpio17\n[ms],[m/s²],-\n0,0.5,0\n1,-1234.5,1.0\n",
		"unit in cell":    "time,accel_x,gpio17\n0ms,0.5 m/s2,0\n1 ms,-1234.5,1\n",
		"reordered":       "gpio17,accel_x,millis\n0,0.5,0\n1,-1234.5,1\n",
		"row numbers":     ",time,accel_x,gpio17\n0,0,0.5,0\n1,0.001,-1234.5,1\n",
		"sparse":          "time,accel_x,gpio17\n0,0.5,\n0,,0\n0.001,-1234.5,1\n",
		"Unix time":       "timestamp,accel_x,gpio17\n1798761600.123456789,0.5,0\n1798761600.124456789,-1234.5,1\n",
		"Unix time in ns": "timestamp_ns,accel_x,gpio17\n1798761600123456789,0.5,0\n1798761600124456789,-1234.5,1\n",
		"dates":           "time,accel_x,gpio17\n2026-12-31 23:59:59.9995,0.5,0\n2027-01-01T00:00:00.0005Z,-1234.5,1\n",
		"time of day":     "time;accel_x;gpio17\n9:05:00.250;0,5;0\n9:05:00.251;-1234,5;1\n",
		"before trigger":  "time,accel_x,gpio17\n-0.0005,0.5,0\n0.0005,-1234.5,1\n",
	} {
		for _, form := range []string{text, convert(t, Conversion{}, text)} {
			got, err := play(form, "")
			if diff := cmp.Diff(cleanSamples(), got); diff != "" || err != nil {
				t.Errorf("%s: %v\n%s\n%s", name, err, form, diff)
			}
		}
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	trace := convert(t, Conversion{Part: "mpu6050"}, clean)
	edit := func(old, text string) string { return strings.Replace(trace, old, text, 1) }
	for _, c := range [][2]string{
		{"", "in:1: the file is empty"},
		{"PK\x03\x04", "in:1: this is not a text file"},
		{"0,1\n1,0\n", "in:1: no row of column names"},
		{"title\n0,1\ntime,gpio17\n1,0\n", "in:1: no row of column names"},
		{"time,gpio17\n", "in:1: no samples"},
		{"time,gpio17\n2,1\n\n1,0\n", "in:4: time runs backwards, from 2 to 1"},
		{"title\ntime,gpoi17\n0,1\n", `in:2: column "gpoi17": unknown signal "gpoi17"; did you mean "gpio17"?`},
		{"time,pwm0.ch0.duty\n0,1\n", "in:1: column \"pwm0.ch0.duty\": pwm0.ch0.duty is an output"},
		{"time,gpio17,GPIO17\n0,1,1\n", "already drives gpio17"},
		{"time,temperature\n0,1\n", "fits both imu.temperature and air.temperature"},
		{"time,accel_x [V]\n0,1\n", `in:1: column "accel_x": the unit "V" does not fit`},
		{"time,air.temperature [\xb0C]\n0,1\n", "save the file as UTF-8"},
		{"time [kg],gpio17\n0,1\n", `in:1: column "time": the unit "kg"`},
		{"time,gpio17,accel_x\n0,,1\n", `in:1: column "gpio17": it has no values`},
		{"time,gpio17,accel_x\n0,1,1\n1,0", `in:3: the row ends before column "accel_x"`},
		{"time,accel_x\n0,1,5\n", `in:2: "5" is in column 3, which has no name`},
		{"time,accel_x\n0,NaN\n", "in:2: imu.accel_x takes a number"},
		{"time,accel_x\n0,1\n#N/A,2\n", `in:3: "#N/A" is not a time`},
		{"time,accel_x\n,1\n1,1\n", "in:2: the row has no time"},
		{"time,accel_x\n0,3000\n", "in:2: 3000m/s² is outside the range"},
		{"time,accel_x\n0,\"1\n", "in:2: a quote"},
		{"time,accel_x\n0,\"1,234.5\"\n", "in:2: \"1,234.5\" has a thousands separator"},
		{"time,accel_x\n0,1\n1,\"1,234\"\n", `in:3: "1,234" may be a fraction or thousands`},
		{"time;accel_x\n0;0,5\n1;1.234\n", `in:3: "1.234" has '.' where line 2 has ','`},
		{"timestamp,gpio17\n1798761600123,1\n", "in:2: the time 1798761600123 is too large"},
		{"time,gpio17\n01/02/2027 10:00,1\n", "in:2: \"01/02/2027 10:00\" is not a time"},
		{"time,gpio17\n0,1\n" + strings.Repeat("1", maxLine), "in:3: the line is longer than the limit"},
		{edit("trace 1", "trace 2"), `in:1: this is a trace of version "2"`},
		{edit("rate:", "rat:"), `in:3: unknown header key "rat"; did you mean "rate"?`},
		{edit("rate:", "part:"), `in:3: the header has "part" twice`},
		{edit("sha256:", "recorded:"), "in:6: the header must end with"},
		{edit("voln-vp trace 1\n", ""), "in:3: a checksum belongs to a trace"},
		{edit("0.5", "0.6"), "in:4: wrong checksum"},
		{edit("1kHz", "2kHz"), "in:4: wrong checksum"},
		{edit("0.001,-1234.5,1\n", ""), "in:4: wrong checksum"},
		{convert(t, Conversion{Part: "mcp3008"}, clean), `in:2: the trace was recorded from a part "mcp3008"`},
	} {
		_, err := play(c[0], "")
		wantError(t, err, c[1])
	}
}

func TestBareColumnsFindTheirPart(t *testing.T) {
	const csv = "time,temperature [K]\n0.5,300\n"
	for _, c := range [][3]string{
		{csv, "imu", "imu"},
		{csv, "air", "air"},
		{convert(t, Conversion{Part: "BME280"}, csv), "", "air"},
	} {
		got, err := play(c[0], c[1])
		if want := "000500000000 " + c[2] + ".temperature=26.85°C"; err != nil || got[0] != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestConvertPicksAndRenames(t *testing.T) {
	c := Conversion{
		Part: "mpu6050", Recorded: "the ramp,\nrun 2", Time: ParseColumn("Uptime [ms]"), Zero: true,
		Columns: []Renaming{{From: "AX", To: ParseColumn("accel_x [g]")}},
	}
	// The checksum is from sha256sum.
	const want = "voln-vp trace 1\npart: mpu6050\nrate: 400Hz\nrecorded: the ramp, run 2\n" +
		"sha256: 39b4023425c2d68ea21b9b16924e502a3fb3008749085114cb1081e1e4aecc42\n\ntime [s],accel_x [g]\n0,0.25\n0.0025,-1\n"
	const csv = "uptime;note;ax\n5000;a b;0,25\n5002,5;;-1\n"
	if diff := cmp.Diff(want, convert(t, c, csv)); diff != "" {
		t.Error(diff)
	}

	var out bytes.Buffer
	c.Columns[0].From = "ay"
	_, err := c.Convert(&out, "in", strings.NewReader(csv))
	wantError(t, err, `in:1: no column is named "ay"; did you mean "ax"?`)
	c.Columns = nil
	_, err = c.Convert(&out, "in", strings.NewReader(csv))
	wantError(t, err, `in:2: column "note": "a b" is not a number`)
	if out.Len() > 0 {
		t.Errorf("a failed conversion wrote %q", &out)
	}
}

func TestNoDamageToATraceChangesItsSamples(t *testing.T) {
	trace := convert(t, Conversion{Part: "mpu6050", Recorded: "here"}, clean)
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		damaged := []byte(trace)
		at := random.IntN(len(damaged))
		if random.IntN(2) == 0 {
			damaged = damaged[:at]
		} else {
			damaged[at] = byte(random.IntN(128))
		}
		if got, err := play(string(damaged), ""); err == nil && !slices.Equal(got, cleanSamples()) {
			t.Fatalf("accepted as %q:\n%s", got, damaged)
		}
	}
}

// ramp streams a CSV with one sample a microsecond.
func ramp(samples int) io.Reader {
	r, w := io.Pipe()
	go func() {
		text := []byte("time_us,accel_x\n")
		for i := range samples {
			if text = fmt.Appendf(text, "%d,%d.25\n", i, i%100); len(text) > 1<<15 || i == samples-1 {
				_, _ = w.Write(text) // The reader takes it all.
				text = text[:0]
			}
		}
		w.Close()
	}()
	return r
}

func TestLongFilesTakeConstantMemory(t *testing.T) {
	const samples = 100_000
	r, err := open(ramp(samples), "")
	if err != nil {
		t.Fatal(err)
	}
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	got, err := r.Check()
	if want := (Summary{Samples: samples, Last: (samples - 1) * time.Microsecond}); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if grown := live() - before; grown > samples {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	runtime.KeepAlive(r)
}

func BenchmarkCheck(b *testing.B) {
	text, _ := io.ReadAll(ramp(100_000))
	for b.Loop() {
		r, _ := open(bytes.NewReader(text), "")
		if _, err := r.Check(); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(clean)
	f.Add("voln-vp trace 1\npart: mpu6050\nsha256: 0\nt;accel_x;imu.fault\nms;g;\n1,5;\"2\";nack\n")
	f.Add("# time [s] gpio17\n12:00:00 z\n")
	f.Fuzz(func(t *testing.T, text string) {
		direct, err := play(text, "")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "in:") {
				t.Fatalf("no file and line in %q", err)
			}
			return
		}
		var out bytes.Buffer
		if _, err := (Conversion{}).Convert(&out, "in", strings.NewReader(text)); err != nil {
			return
		}
		if converted, err := play(out.String(), ""); err != nil || !slices.Equal(direct, converted) {
			t.Fatalf("%q became %q, %v", direct, converted, err)
		}
	})
}
