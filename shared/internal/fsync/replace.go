package fsync

import (
	"io"
	"os"
	"path/filepath"
)

// Partial starts the name of a file that is still being written.
const Partial = ".partial-"

// Replace writes a file that is to be handed to others, whole or not at all, and makes
// its folder if need be. A killed process may leave a file whose name starts with Partial.
func Replace(path string, content io.Reader) error {
	dir := filepath.Dir(path)
	if err := MakeDir(dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, Partial)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	// Some file systems have no permissions to set.
	_ = file.Chmod(0o644)
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if err := Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}
