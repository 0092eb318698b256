package trace

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// Indexes into board.
const gpio17, accelX, imuFault, duty = 0, 1, 3, 5

func record(t testing.TB, end time.Duration, changes func(*Recorder)) string {
	var spool, out bytes.Buffer
	initial := make([]Value, len(board()))
	initial[gpio17], initial[imuFault] = Value{State: Floating}, Number(0)
	r := NewRecorder(&spool, board(), initial)
	changes(r)
	if err := r.Flush(); err != nil {
		t.Fatal(err)
	}
	if err := r.WriteVCD(&out, &spool, end); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func shortRun(t testing.TB) string {
	return record(t, 900, func(r *Recorder) {
		r.Record(100, gpio17, Number(1))
		r.Record(100, duty, Number(0.25))
		r.Record(200, gpio17, Number(1))
		r.Record(300, imuFault, Number(2))
		r.Record(400, duty, Value{})
		r.Record(400, gpio17, Value{State: Unknown})
	})
}

func TestVCDHoldsWhatMoved(t *testing.T) {
	const want = `$version voln-vp $end
$timescale 1ns $end
$scope module board $end
$var wire 1 A gpio17 $end
$var string 1 D imu.fault $end
$comment unit pwm0.ch0.duty ratio $end
$var real 64 F pwm0.ch0.duty $end
$upscope $end
$enddefinitions $end
#0
$dumpvars
zA
snone D
rnan F
$end
#100
1A
r0.25 F
#300
sabsent D
#400
rnan F
xA
#900
`
	if diff := cmp.Diff(want, shortRun(t)); diff != "" {
		t.Error(diff)
	}
}

// story tells each track's points, as in "gpio17 0:z 100:1".
func story(t *testing.T, vcd string, from, to time.Duration) []string {
	t.Helper()
	w, err := ReadWaveform("vcd", strings.NewReader(vcd), from, to, 100)
	if err != nil {
		t.Fatal(err)
	}
	var tracks []string
	for _, track := range w.Tracks {
		text := track.Name
		for _, p := range track.Points {
			text += " " + p.At.String() + ":" + track.Format(p.Value)
		}
		tracks = append(tracks, text)
	}
	return append(tracks, "until "+w.To.String())
}

func TestWaveformReadsAStretchBack(t *testing.T) {
	want := []string{"gpio17 150ns:1", "imu.fault 150ns:none 300ns:absent", "pwm0.ch0.duty 150ns:25%", "until 350ns"}
	if diff := cmp.Diff(want, story(t, shortRun(t), 150, 350)); diff != "" {
		t.Error(diff)
	}
}

func TestGTKWaveReadsTheVCD(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, dir, "in.vcd", shortRun(t))
	testenv.Run(t, dir, "vcd2fst", "in.vcd", "out.fst")
	want := []string{
		"gpio17 0s:z 100ns:1 400ns:x",
		"imu.fault 0s:none 300ns:absent",
		"pwm0.ch0.duty 0s:no value 100ns:0.25 400ns:no value",
		"until 900ns",
	}
	if diff := cmp.Diff(want, story(t, testenv.Run(t, dir, "fst2vcd", "out.fst"), 0, math.MaxInt64)); diff != "" {
		t.Error(diff)
	}
}

func TestThinningKeepsSpikes(t *testing.T) {
	const changes, spikeAt, maxPoints = 50_000, 31_337, 64
	vcd := record(t, changes, func(r *Recorder) {
		for at := range time.Duration(changes) {
			n := float64(at % 2)
			if at == spikeAt {
				n = 99
			}
			r.Record(at, accelX, Number(n))
		}
	})
	w, err := ReadWaveform("vcd", strings.NewReader(vcd), 0, math.MaxInt64, maxPoints)
	if err != nil {
		t.Fatal(err)
	}
	points := w.Tracks[0].Points
	if len(points) > maxPoints || len(points) < maxPoints/2 || w.Tracks[0].Max != 99 {
		t.Errorf("%d points, up to %v", len(points), w.Tracks[0].Max)
	}
	for _, p := range points {
		if (p.Max == 99) != (p.At <= spikeAt && spikeAt <= p.Until) {
			t.Errorf("the spike is misplaced: %+v", p)
		}
	}
}

func TestDamagedVCDIsAnError(t *testing.T) {
	for old, want := range map[string]string{"$enddefinitions": "ends before", "#300": "vcd:19: bad time", "1A": "vcd:17: bad value change"} {
		_, err := ReadWaveform("vcd", strings.NewReader(strings.Replace(shortRun(t), old, old[:1]+"?", 1)), 0, math.MaxInt64, 100)
		wantError(t, err, want)
	}
}

func FuzzWaveform(f *testing.F) {
	f.Add(shortRun(f))
	f.Fuzz(func(t *testing.T, vcd string) {
		w, err := ReadWaveform("vcd", strings.NewReader(vcd), 0, math.MaxInt64, 3)
		if err != nil {
			return
		}
		for _, track := range w.Tracks {
			if len(track.Points) > 3 {
				t.Fatalf("%d points", len(track.Points))
			}
		}
	})
}
