// Package outside finds the optional programs that Custody runs, and starts them so
// that they end when Custody does, even if it is killed.
package outside

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Program says where an outside program is to be looked for.
type Program struct {
	// Title is its name for people, and Command its file's name without an extension.
	Title, Command string
	// Variable is the environment variable that can give its path.
	Variable string
	// Folders are where each system's usual installers put it, since few add to the PATH.
	// They may hold environment variables, and on Linux a star for the version.
	Folders map[string][]string
	// Install tells a user of each system how to get it.
	Install map[string]string
}

// Find returns the program's path, or an error that tells the user what to do.
func (p Program) Find() (string, error) { return p.find(runtime.GOOS) }

func (p Program) find(system string) (string, error) {
	// Windows' shell keeps the quotes of a value.
	if named := strings.Trim(os.Getenv(p.Variable), `"`); named != "" {
		for _, place := range []string{named, filepath.Join(named, p.Command)} {
			if path, err := exec.LookPath(place); err == nil {
				return filepath.Abs(path)
			}
		}
		return "", fmt.Errorf("%s was not found at %s, which %s names; correct or clear that variable", p.Title, named, p.Variable)
	}
	for _, place := range p.places(system) {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
		}
	}
	advice := "install it"
	if how := p.Install[system]; how != "" {
		advice += " (" + how + ")"
	}
	return "", fmt.Errorf("%s was not found; %s, or set %s to its path", p.Title, advice, p.Variable)
}

func (p Program) places(system string) []string {
	places := []string{p.Command}
	for _, folder := range p.Folders[system] {
		known := true
		place := filepath.Join(os.Expand(folder, func(name string) string {
			known = known && os.Getenv(name) != ""
			return os.Getenv(name)
		}), p.Command)
		switch {
		case !known:
		case strings.Contains(folder, "*"):
			versions, _ := filepath.Glob(place)
			slices.Reverse(versions)
			places = append(places, versions...)
		default:
			places = append(places, place)
		}
	}
	return places
}
