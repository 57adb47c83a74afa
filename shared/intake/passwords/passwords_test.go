package passwords

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReadFile(t *testing.T) {
	cases := []struct {
		name, file string
		want       []string
		// refusal is part of the error, if there should be one.
		refusal string
	}{
		{name: "UTF-8 from Notepad", file: "\uFEFFsésame\r\n\r\nopen\r\n", want: []string{"sésame", "open"}},
		{name: "Windows-1252", file: "s\xE9same", want: []string{"sésame"}},
		{name: "UTF-16", file: "\xFF\xFEs\x00\xE9\x00\r\x00\n\x00", want: []string{"sé"}},
		{name: "UTF-16 with no mark", file: "\x00s\x00\xE9\x00\n", want: []string{"sé"}},
		{name: "spaces may or may not be meant", file: "open \n", want: []string{"open", "open "}},
		{name: "empty", file: "\r\n", refusal: "holds no password"},
		{name: "a word list", file: strings.Repeat("word\n", maxFile), refusal: "larger than"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "passwords.txt")
			if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
			got, err := ReadFile(path)
			if !slices.Equal(got, c.want) || (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %q and %v", got, err)
			}
		})
	}
}
