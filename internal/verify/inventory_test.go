package verify_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

func area(name string, packages ...string) string {
	return fmt.Sprintf("[areas.%s]\npackages = [\"%s\"]", name, strings.Join(packages, `", "`))
}

func TestEveryPackageIsInExactlyOneArea(t *testing.T) {
	t.Setenv("PATH", testenv.Cached(t, "tools/rust/bin")+":"+os.Getenv("PATH"))
	crate := func(name string) string { return "[package]\nname = \"" + name + "\"\nedition = \"2021\"\n" }
	files := map[string]string{
		"firmware/Cargo.toml":     "[workspace]\nmembers = [\"pid\", \"mix\"]\nresolver = \"2\"\n",
		"firmware/pid/Cargo.toml": crate("control"), "firmware/pid/src/lib.rs": "",
		"firmware/mix/Cargo.toml": crate("mixer"), "firmware/mix/src/lib.rs": "",
		"ground/go.mod": "module example.com/ground\n", "ground/main.go": "package main\n", "ground/link/link.go": "package link\n",
		"drivers/imu/imu.c": "", "drivers/gps/gps.c": "", "drivers/.cache/x": "", "docs/index.md": "",
		// Neither of these is the project's own.
		"ground/testdata/go.mod": "module fixture\n", "ground/testdata/x.go": "package x\n",
		"demo/verification.toml": "", "demo/Cargo.toml": crate("demo"),
	}
	rest := []string{script("a", "true"), "[inventory]\ndirectories = [\"drivers/*\"]", area("ground", "./ground/...", "docs")}
	for _, c := range []struct {
		areas []string
		fault string
	}{
		{[]string{area("air", "control", "firmware/mix", "drivers/*")}, ""},
		{[]string{area("air", "control", "drivers/imu")}, "packages in no area: drivers/gps, mixer;"},
		{[]string{area("air", "firmware/...", "drivers/*"), area("radio", "example.com/ground/link")}, "package example.com/ground/link is in two areas, ground and radio"},
		{[]string{area("air", "control", "mixer", "drivers/*", "mixxer")}, `verification.toml:12: area air lists "mixxer", which is no package and no directory; did you mean "mixer"?`},
	} {
		dir := project(t, append(rest, c.areas...)...)
		for name, content := range files {
			testenv.Write(t, dir, name, content)
		}
		r := verifytest.Run(t, dir)
		if c.fault != "" {
			want(t, r, 1, "a=pass", c.fault)
			continue
		}
		want(t, r, 0, "a=pass")
		const packages = "[{example.com/ground go ground} {example.com/ground/link go ground/link} {docs directory docs}]" +
			"[{control cargo firmware/pid} {mixer cargo firmware/mix} {drivers/gps directory drivers/gps} {drivers/imu directory drivers/imu}]"
		if got := fmt.Sprintf("%v%v", r.Areas[0].Packages, r.Areas[1].Packages); got != packages {
			t.Errorf("the packages are %s", got)
		}
	}
}
