//go:build !windows

package upload

import "os"

// exactPath returns a path under which every name opens the file of that very name.
func exactPath(path string) string { return path }

// checkName has nothing to check, since a name that a folder lists opens that file.
func checkName(*os.File) error { return nil }
