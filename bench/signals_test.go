package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// BenchmarkReplay plays one second of rising tilt into the example controller,
// in a thousand samples and in a million.
func BenchmarkReplay(b *testing.B) {
	dir := b.TempDir()
	testenv.Run(b, filepath.Join(testenv.Root(), "examples", "controller"), "make", "OUT="+dir)
	scenario := func(samples int) string {
		csv := []byte("time [us],accel_x [g]\n")
		for i := 1; i <= samples; i++ {
			csv = fmt.Appendf(csv, "%d,%.6f\n", i*(1_000_000/samples), float64(i)/float64(samples))
		}
		name := fmt.Sprint(samples)
		testenv.Write(b, dir, name+".csv", string(csv))
		return testenv.Write(b, dir, name+".scenario", `board virt-pi5
kernel controller.elf
attach imu mpu6050 i2c1 0x68
expect "controller ready"
replay `+name+`.csv
wait replay
expect pwm0.ch0.duty == 80% within 3ms
`)
	}
	few, million := scenario(1_000), scenario(1_000_000)

	fewMemory, millionMemory := peakMemory(b, dir, "test", few), peakMemory(b, dir, "test", million)
	times := medians(3, func() { volnVP(b, dir, "test", million) }, func() { volnVP(b, dir, "test", few) })
	overhead(b, "Check, replay and record a million samples", "", times[0], times[1], "a thousand samples over the same guest second")
	record(b, "Memory of that replay", "constant", "%.0f MB, against %.0f MB for a thousand samples", millionMemory, fewMemory)
}
