package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
)

// rp1LinuxProject returns the scenarios of testdata/rp1linux, with the files that they name.
func rp1LinuxProject(t *testing.T) string {
	t.Helper()
	renodeInstall(t)
	dir := t.TempDir()
	testenv.Copy(t, dir, "testdata/rp1linux")
	testenv.Initramfs(t, dir, unpackModules(t,
		"irq-bcm2712-mip", "rp1_pci", "clk-rp1", "pinctrl-rp1",
		"i2c-designware-platform", "i2c-mux", "industrialio", "kfifo_buf", "industrialio-triggered-buffer",
		"inv_sensors_timestamp", "inv-mpu6050", "inv-mpu6050-i2c", "bmp280", "bmp280-i2c")...)

	var edges strings.Builder
	edges.WriteString("time,gpio17\n")
	for i := range 400 {
		fmt.Fprintf(&edges, "%.3f,%d\n", float64(i)/1000, i%2)
	}
	testenv.Write(t, dir, "edges.csv", edges.String())
	return dir
}

// unpackModules returns the paths of Debian's modules, decompressed, which spares the guest that work.
func unpackModules(t *testing.T, names ...string) (paths []string) {
	t.Helper()
	dir := t.TempDir()
	err := filepath.WalkDir(testenv.Cached(t, testenv.LinuxModules), func(path string, _ fs.DirEntry, err error) error {
		if name := strings.TrimSuffix(filepath.Base(path), ".ko.xz"); strings.HasSuffix(path, ".ko.xz") && slices.Contains(names, name) {
			paths = append(paths, testenv.Write(t, dir, name+".ko", testenv.Run(t, dir, "xz", "-dc", path)))
		}
		return err
	})
	if err != nil || len(paths) != len(names) {
		t.Fatalf("found %q of the modules %q: %v", paths, names, err)
	}
	return paths
}

func runRP1Linux(t *testing.T, dir, dtb string, scenarios ...string) {
	t.Helper()
	args := append([]string{"KERNEL=" + testenv.Cached(t, testenv.Linux), "DTB=" + dtb, "test", "--strict"}, scenarios...)
	run := volnVP(t, dir, args...).want(0).result()
	if len(run.Scenarios) != len(scenarios) {
		t.Errorf("ran %d scenarios, want %d", len(run.Scenarios), len(scenarios))
	}
}

func TestLinuxDrivesRP1sPinsAndTakesItsInterrupts(t *testing.T) {
	runRP1Linux(t, rp1LinuxProject(t), testenv.Cached(t, testenv.Pi5DTB), "output.scenario", "interrupts.scenario", "system.scenario")
}

func TestLinuxReadsInjectedValuesOverI2C(t *testing.T) {
	dir := rp1LinuxProject(t)
	dtb := testenv.Write(t, dir, "i2c4.dtb", testenv.Read(t, testenv.Cached(t, testenv.Pi5DTB)))
	node := strings.TrimSpace(testenv.Run(t, dir, "fdtget", dtb, "/__symbols__", "rp1_i2c4"))
	testenv.Run(t, dir, "fdtput", "-t", "s", dtb, node, "status", "okay")
	runRP1Linux(t, dir, dtb, "sensors.scenario")
}
