package outside

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhereAProgramIsFound(t *testing.T) {
	program := Program{
		Title: "Reader", Command: "reader", Variable: "CUSTODY_READER",
		Folders: map[string][]string{"windows": {"${ProgramFiles(x86)}/Reader"}, "linux": {"${TOP}/reader*/program"}},
		Install: map[string]string{"windows": "winget install Reader"},
	}
	for name, c := range map[string]struct {
		system, variable string
		installed        []string
		want, refusal    string
	}{
		"the PATH comes first":     {system: "windows", installed: []string{"bin", "Reader"}, want: "bin"},
		"the installer's folder":   {system: "windows", installed: []string{"Reader"}, want: "Reader"},
		"a folder with a version":  {system: "linux", installed: []string{"reader7.6/program"}, want: "reader7.6/program"},
		"the variable's file":      {variable: "own/reader", installed: []string{"bin", "own"}, want: "own"},
		"the variable's folder":    {variable: "own", installed: []string{"own"}, want: "own"},
		"a variable that is wrong": {variable: "typo", installed: []string{"bin"}, refusal: "which CUSTODY_READER names"},
		"nowhere":                  {system: "windows", refusal: "install it (winget install Reader), or set CUSTODY_READER"},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			t.Setenv("TOP", top)
			t.Setenv("ProgramFiles(x86)", top)
			t.Setenv("PATH", filepath.Join(top, "bin"))
			if c.variable != "" {
				t.Setenv(program.Variable, filepath.Join(top, c.variable))
			}
			for _, folder := range c.installed {
				dir := filepath.Join(top, folder)
				if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "reader"), nil, 0o700)); err != nil {
					t.Fatal(err)
				}
			}
			got, err := program.find(c.system)
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("got %q and %v, want %q", got, err, c.refusal)
				}
			} else if want := filepath.Join(top, c.want, "reader"); got != want {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		})
	}
}
