package console

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// feed adds raw in reads of at most size bytes, and calls after behind each.
func feed(c *Console, raw string, size int, after func()) {
	for ; raw != ""; raw = raw[min(size, len(raw)):] {
		c.Add([]byte(raw[:min(size, len(raw))]))
		after()
	}
}

func TestCleaning(t *testing.T) {
	for name, test := range map[string]struct{ raw, want string }{
		"colours and CRs":             {"\x1b[1;32mre\rady\x1b[0m\r\r\n", "ready\n"},
		"cursor query after a prompt": {"# \x1b[6n", "# "},
		"window title":                {"\x1b]0;title\a$ \x1b]0;t\x1b\\x", "$ x"},
		"character set":               {"a\x1b(Bb\x1b7c\x1b8", "abc"},
		"two-byte letter":             {"Grüße", "Grüße"},
		"junk cannot hide a line":     {"\xff\x1b]\x00junk\nKernel", "\xff\nKernel"},
		"junk after an escape":        {"\x1b\xffok", "\xffok"},
	} {
		for _, size := range []int{1, 2, 1000} {
			var c Console
			if feed(&c, test.raw, size, func() {}); string(c.Window) != test.want {
				t.Errorf("%s, in reads of %d: got %q, want %q", name, size, c.Window, test.want)
			}
		}
	}
}

func TestEcho(t *testing.T) {
	redrawn := ""
	for i := range len("echo hii") {
		redrawn += "\r> " + "echo hii"[:i+1] + "\x1b[0K"
	}
	for name, test := range map[string]struct {
		typed        []string
		output, want string
	}{
		"plain":                   {[]string{"echo hi"}, "echo hi\r\nhi\r\n> ", "\nhi\n> "},
		"wrapped with a new line": {[]string{"echo marker"}, "echo mar\r\r\nker\r\nout\n", "\n\nout\n"},
		"wrapped with a blank":    {[]string{"echo marker"}, "echo mar \rker\r\nout\n", "\nout\n"},
		"wrapped with a repeat":   {[]string{"echo marker"}, "echo mar\rrker\r\nout\n", "\nout\n"},
		"scrolled sideways":       {[]string{"echo one two three"}, "echo one\r<one two three\r\nout\n", "\nout\n"},
		"redrawn at each key":     {[]string{"echo hii"}, redrawn + "\r\nhii\n", "\nhii\n"},
		"redrawn once whole":      {[]string{"echo hi"}, "echo hi\r> echo hi\r\nhi\n", "> \nhi\n"},
		"recoloured":              {[]string{"ls x"}, "ls x\b\b\b\b\x1b[32mls\x1b[0m x\r\nout\n", "\nout\n"},
		"placed key by key":       {[]string{"ver"}, "\x1b[5;8Hv\x1b[5;9He\x1b[5;10Hr\r\n2.7\n", "\n2.7\n"},
		"cut by a kernel message": {[]string{"echo MARK; no"}, "echo MARK[ 1.0] eth0 up\r\n; no\r\n", "[ 1.0] eth0 up\n\n"},
		"erased for a log line":   {[]string{"echo MARK x"}, "echo MARK\x1b[11D\x1b[Jlog\r\n> echo MARK x\r\n", "log\n> \n"},
		"typed ahead":             {[]string{"echo hi"}, "echo hi\r\n> echo hi\r\nhi\r\n", "\n> \nhi\n"},
		"after other output":      {[]string{"y"}, "ready\ny\n", "ready\n\n"},
		"answered in kind":        {[]string{"ping"}, "ping\r\nping\r\n", "\nping\n"},
		"answered after a CR":     {[]string{"ping"}, "ping\rgot ping\n", "got ping\n"},
		"not echoed":              {[]string{"ping"}, "pong\n> ", "pong\n> "},
		"after a password":        {[]string{"swordfish", "su"}, "\n> su\nswordfish\n", "\n> \nswordfish\n"},
		"two lines":               {[]string{"a 1", "a 2"}, "a 1\none\n> a 2\ntwo\n", "\none\n> \ntwo\n"},
		"two lines typed ahead":   {[]string{"z", "echo one", "echo two"}, "z\necho one\necho two\n> echo one\none\n> echo two\ntwo\n", "\n\n\n> \none\n> \ntwo\n"},
		"ahead of a new prompt":   {[]string{"cd x", "echo hi"}, "cd x\necho hi\nx # echo hi\nhi\n", "\n\nx # \nhi\n"},
		"answered with an arrow":  {[]string{"5"}, "5\n=> 5\n> ", "\n=> 5\n> "},
		"too long for the editor": {[]string{"echo marker abcdef"}, "echo marker ab\r\ncan't\n> ", "\ncan't\n> "},
		"its start lost":          {[]string{"md", "echo marker"}, "md\n00\n> cho marker\r\nunknown\n", "\n00\n> \nunknown\n"},
		"cut by the prompt":       {[]string{"z", "echo marker more"}, "z\necho marker sh# echo marker more\nmarker more\n", "\nsh# \nmarker more\n"},
		"cut by other output":     {[]string{"z", "echo marker; echo more"}, "z\necho marker;17\n echo more\n18\n", "\n17\n \n18\n"},
		"answered on its line":    {[]string{"go"}, "\n> go: done\n", "\n> : done\n"},
		"only mentioned":          {[]string{"1"}, "option 1 is 100\n", "option 1 is 100\n"},
		"answered in like words":  {[]string{"set the speed 5"}, "set the speed to 5\n", "set the speed to 5\n"},
		"half an echo":            {[]string{"echo hi there"}, "echo hi", ""},
	} {
		for _, size := range []int{1, 3, 1000} {
			var c Console
			c.Add([]byte("> "))
			for _, line := range test.typed {
				c.Typed(line + "\r")
			}
			if feed(&c, test.output, size, func() {}); string(c.From(2)) != test.want {
				t.Errorf("%s, in reads of %d: got %q, want %q", name, size, c.From(2), test.want)
			}
		}
	}
}

func TestAPasswordIsNotLookedFor(t *testing.T) {
	var c Console
	c.Add([]byte("Password: "))
	c.Typed("admin\r")
	if c.Add([]byte("\r\nWelcome, admin\r\nadmin@box# ")); string(c.Window) != "Password: \nWelcome, admin\nadmin@box# " {
		t.Errorf("got %q", c.Window)
	}
}

func TestAnUnfinishedEchoStaysOutAtTheEnd(t *testing.T) {
	for output, want := range map[string]string{"echo marker a": "", "ec": "ec"} {
		var c Console
		c.Typed("echo marker and more\r")
		c.Add([]byte(output))
		if c.Flush(); string(c.Window) != want {
			t.Errorf("after %q: got %q, want %q", output, c.Window, want)
		}
	}
}

func TestInputOutlastsAReset(t *testing.T) {
	var c Console
	c.Typed("echo marker\r")
	c.Flush()
	if c.Add([]byte("boot\n> echo marker\n")); string(c.Window) != "boot\n> \n" {
		t.Errorf("got %q", c.Window)
	}
}

func mustRegexp(t *testing.T, expr string) *Pattern {
	t.Helper()
	p, err := Regexp(expr)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestOpenMatches(t *testing.T) {
	for _, test := range []struct {
		expr, text string
		open       bool
	}{
		{`n=\d+`, "n=1", true}, {`n=\d+`, "n=1 ", false}, {`n=\d\d`, "n=12", false},
		{`n=1$`, "n=1", true}, {`n=1$`, "n=1\n", false}, {`ok\b`, "ok", true},
		{`\w+# `, "sh# ", false}, {`a.*b`, "a b c", true}, {`a.*?b`, "a b", false},
	} {
		var c Console
		c.Add([]byte(test.text))
		if m, found := mustRegexp(t, test.expr).NewSearch(0).Find(&c); !found || m.Open != test.open {
			t.Errorf("/%s/ in %q: found %v, open %v; want open %v", test.expr, test.text, found, m.Open, test.open)
		}
	}
}

func TestAnchorsSeeTextBeforeTheSearch(t *testing.T) {
	var c Console
	c.Add([]byte("not ok\n"))
	if _, found := mustRegexp(t, `^ok`).NewSearch(4).Find(&c); found {
		t.Error("^ matched in the middle of a line")
	}
}

func TestRefusedPatterns(t *testing.T) {
	for expr, want := range map[string]string{
		`.*`: "empty string", `\b`: "empty string", `^$`: "empty string", `a|`: "empty string",
		`ok\r\n`: "never match", `\x1b\[31m`: "never match", `(`: "missing closing )",
	} {
		if _, err := Regexp(expr); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("/%s/: got %v, want %q", expr, err, want)
		}
	}
	if _, err := Text("\r"); err == nil {
		t.Error("a text that cleans to nothing was accepted")
	}
}

// agreesWithRegexp checks that reads of any size give package regexp's match, groups included.
func agreesWithRegexp(t rapid.TB, expr, text string, size int) {
	p, err := Regexp(expr)
	if err != nil {
		return
	}
	want := regexp.MustCompile("(?m)" + expr).FindSubmatchIndex(Clean([]byte(text)))
	var c Console
	var got []int
	search, settled := p.NewSearch(0), false
	feed(&c, text, size, func() {
		if m, found := search.Find(&c); !settled {
			got, settled = nil, found && !m.Open
			for _, offset := range m.groups {
				got = append(got, int(offset))
			}
		}
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("/%s/ in %q, in reads of %d (-want +got):\n%s", expr, text, size, diff)
	}
}

func TestSearchAgreesWithRegexp(t *testing.T) {
	pieces := []string{"a", "b", "ab", "é", ".", `\n`, `\d`, "(a|ab)", "(b*)", "(?i:A)", "[^a]", "+", "*", "?", "|", "^", "$", `\b`, "{2}"}
	join := func(parts []string) string { return strings.Join(parts, "") }
	exprs := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6), join)
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "A", "é", "1", " ", "\n", "\xff"}), 1, 12), join)
	for seed := range 5000 {
		agreesWithRegexp(t, exprs.Example(seed), texts.Example(seed), 1+seed%4)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`(\d+)\.x$`, "v\x1b[1m12.x\r\n", uint8(1))
	f.Fuzz(func(t *testing.T, expr, text string, size uint8) {
		agreesWithRegexp(t, expr, text+"\n", int(size)+1)
	})
}

func FuzzEchoKeepsLineNumbers(f *testing.F) {
	f.Add("echo hi", "ec\r\nho\r> echo hi[x\n")
	f.Fuzz(func(t *testing.T, typed, output string) {
		var c Console
		c.Add([]byte("> "))
		c.Typed(typed)
		c.Typed("\r" + typed + "x\r")
		c.Add([]byte(output))
		c.Flush()
		if got, want := c.LineNumber(c.End()), strings.Count(output, "\n")+1; got != want {
			t.Errorf("ends on line %d, want %d", got, want)
		}
	})
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"[ 1.2] Kernel panic - not syncing: VFS\r\n":              "Linux panic: [ 1.2] Kernel panic - not syncing: VFS",
		"Internal error: Oops: 0000000096000004 [#1] SMP\n":       "Linux oops",
		"Oops: general protection fault: 0000 [#1] PREEMPT\n":     "Linux oops",
		"invalid opcode: 0000 [#1] SMP\n":                         "Linux oops: invalid opcode",
		"kernel BUG at mm/slub.c:42!\n":                           "Linux oops",
		"Unable to handle kernel NULL pointer dereference\n":      "Linux oops",
		"\"Synchronous Abort\" handler, esr 0x02000000\n":         "U-Boot exception",
		"Unhandled exception: Load access fault\n":                "U-Boot exception",
		"### ERROR ### Please RESET the board ###\n":              "U-Boot hang",
		"E: >>> ZEPHYR FATAL ERROR 3: Kernel oops on CPU 0\n":     "Zephyr fatal error",
		"\x1b[31mpanicked at src/main.rs:3:5:\x1b[0m\nno frame\n": "Rust panic: panicked at src/main.rs:3:5: no frame",
		"V04_PANIC kind=data_abort\n":                             "axiomOS panic: V04_PANIC kind=data_abort",
		"BOOT_FATAL":                                              "axiomOS boot failure",
		"Kernel command line: panic=-1 oops=panic\n":              "",
		"CONFIG_BOOT_FATAL=n V04_PANIC_COUNT=0\n":                 "",
		"DEBUG at main.c:10 nobody panicked at all\n":             "",
		"Oops, wrong key\n":                                       "",
	} {
		var c Console
		var faults []Fault
		watch := WatchFaults(0)
		feed(&c, text, 1, func() { faults = append(faults, watch.Find(&c, false)...) })
		got := ""
		if faults = append(faults, watch.Find(&c, true)...); len(faults) > 0 {
			got = faults[0].Describe(&c)
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDiscardKeepsMemoryFlatAndLinesCounted(t *testing.T) {
	var c Console
	search := mustRegexp(t, `x[^y]*y`).NewSearch(0)
	for range 3000 {
		c.Add([]byte(strings.Repeat("x", 999) + "\n"))
		search.Find(&c)
		c.Discard(search.Needs())
	}
	if len(c.Window) > 3*MaxMatch || c.LineNumber(c.End()) != 3001 {
		t.Errorf("holds %d bytes and ends on line %d", len(c.Window), c.LineNumber(c.End()))
	}
}
