package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

// manual returns the text of each Markdown page, by path.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	err := filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != testenv.Root() && slices.Contains([]string{".git", ".voln-vp", "target", "dist"}, entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".md") {
			pages[path] = testenv.Read(t, path)
		}
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return pages
}

// fenced matches a code block: the file that a comment above it names, its language, and its text.
var fenced = regexp.MustCompile("(?ms)^(?:<!-- file: (\\S+) -->\n)?```(\\w*)\n(.*?)^```$")

func anchors(page string) []string {
	var all []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestManualLinks(t *testing.T) {
	pages, linked := manual(t), map[string]bool{}
	for path, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^)\s:]+)\)`).FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
				linked[target] = true
			}
			if !exists(target) || anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s: the link %s leads nowhere", path, link[1])
			}
		}
	}
	for path := range pages {
		if strings.HasPrefix(path, filepath.Join(testenv.Root(), "docs")) && !linked[path] {
			t.Errorf("nothing links to %s", path)
		}
	}
}

// Every scenario and TOML block parses, every flag exists, and every console block prints what it shows.
func TestManualExamples(t *testing.T) {
	for path, page := range manual(t) {
		t.Run(strings.TrimPrefix(path, testenv.Root()+"/"), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if strings.Contains(page, "```console") {
				dir = helloProject(t)
			}
			for _, block := range fenced.FindAllStringSubmatch(page, -1) {
				file, language, text := block[1], block[2], block[3]
				if file != "" {
					testenv.Write(t, dir, file, text)
				}
				switch language {
				case "scenario":
					parseScenarioExample(t, text)
				case "toml":
					if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
						t.Errorf("%v in:\n%s", err, text)
					}
				case "sh":
					checkFlagsExist(t, text)
				case "console":
					playTranscript(t, dir, text)
				}
			}
		})
	}
}

func parseScenarioExample(t *testing.T, text string) {
	dir := t.TempDir()
	if from := regexp.MustCompile(`(?m)^from (\S+)`).FindStringSubmatch(text); from != nil {
		testenv.Write(t, dir, from[1], "")
	}
	loader := scenario.Loader{LookupEnv: os.LookupEnv}
	if _, err := loader.Load(testenv.Write(t, dir, "example", text)); err != nil {
		t.Errorf("%v in:\n%s", err, text)
	}
}

func checkFlagsExist(t *testing.T, script string) {
	for _, call := range regexp.MustCompile(`(?m)^voln-vp((?: [a-z]+){1,2})(.*)`).FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", ""), -1) {
		help := volnVP(t, t.TempDir(), append(strings.Fields(call[1]), "--help")...).want(0).stdout
		ours, _, _ := strings.Cut(call[2], " -- ")
		for _, flag := range regexp.MustCompile(` --[a-z-]+`).FindAllString(ours, -1) {
			if !strings.Contains(help, flag+" ") {
				t.Errorf("%s: there is no flag%s", call[0], flag)
			}
		}
	}
}

// playTranscript runs each "$ " line, and compares its output with the lines below. In those, "..." is any text.
func playTranscript(t *testing.T, dir, transcript string) {
	for _, exchange := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		line, want, _ := strings.Cut(exchange, "\n")
		cmd := command(t, dir, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
		cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", line}
		got, err := cmd.CombinedOutput()
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\.\.\.`, ".*")
		if !regexp.MustCompile(`(?s)^`+pattern+`\s*$`).Match(got) || (err != nil) != strings.Contains(want, "FAIL") {
			t.Errorf("$ %s\n%s(%v), but the manual shows:\n%s", line, got, err, want)
		}
	}
}

func TestExampleAdapter(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for program, code := range map[string]int{"echo ready; sleep 600": 0, "echo ready": 0, "echo other": 1, "exit 9": 9, "sleep 600": 124} {
		timeout := "60"
		if code == 124 {
			timeout = "200ms"
		}
		volnVP(t, filepath.Join(testenv.Root(), "examples", "adapter"), "test", "--board", "host", "--timeout", timeout, "--artifacts", dir,
			"--kernel", testenv.Write(t, dir, "program", "#!/bin/sh\n"+program), "--", "ready").want(code, "Artifacts: ", "the adapter's own verdict")
	}
}
