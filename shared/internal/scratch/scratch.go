// Package scratch makes temporary files that nothing needs by name.
package scratch

import "os"

// A File is gone once it is closed.
type File struct{ *os.File }

// New returns an empty File in dir, or in the system's folder if dir is empty.
func New(dir string) (*File, error) {
	file, err := os.CreateTemp(dir, "scratch-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be unlinked, a killed process leaves nothing behind.
	_ = os.Remove(file.Name())
	return &File{file}, nil
}

// Close releases the file.
func (f *File) Close() error {
	err := f.File.Close()
	_ = os.Remove(f.Name())
	return err
}
