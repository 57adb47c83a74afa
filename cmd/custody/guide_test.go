//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"custody/shared/testkit/sample"
)

// TestTheGuide follows docs/guide.md. It saves each block whose fence names a file, and
// types each command of a console block, which must print what the guide shows.
func TestTheGuide(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../../docs/guide.md")
	must(t, err)
	dir := t.TempDir()
	must(t, sample.Demo(dir))

	commands := 0
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$").FindAllStringSubmatch(string(guide), -1) {
		language, file, body := block[1], block[2], block[3]
		if file != "" {
			must(t, os.WriteFile(filepath.Join(dir, file), []byte(body), 0o600))
		}
		if language != "console" {
			continue
		}
		for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(body, -1)[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			printed := typeCommand(t, dir, line)
			if !shows(shown, printed) {
				t.Errorf("%s printed\n%s\nand the guide shows\n%s", line, printed, shown)
			}
			commands++
		}
	}
	if want := strings.Count(string(guide), "\n$ "); commands == 0 || commands != want {
		t.Errorf("ran %d of the guide's %d commands", commands, want)
	}
}

func typeCommand(t *testing.T, dir, line string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command("sh", "-c", line)
	command.Dir = dir
	command.Stderr = &stderr
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", line, err, printed, &stderr)
	}
	return string(printed)
}

// shows reports whether shown is what was printed. A line of "..." stands for any lines,
// and a time for any time.
func shows(shown, printed string) bool {
	const anyTime = `\d+ \w+ \d{4}, \d\d:\d\d UTC`
	pattern := `\A`
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern += `(.*\n)*`
			continue
		}
		pattern += regexp.MustCompile(anyTime).ReplaceAllLiteralString(regexp.QuoteMeta(line), anyTime)
	}
	return regexp.MustCompile(pattern + `\z`).MatchString(printed)
}
