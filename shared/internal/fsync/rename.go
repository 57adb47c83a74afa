package fsync

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// Rename is os.Rename. On Windows it waits a little for a file that another program has
// open, since virus scanners and indexers open each new file for a moment.
func Rename(from, to string) error {
	if runtime.GOOS != "windows" {
		return os.Rename(from, to)
	}
	return whileInUse(func() error { return os.Rename(from, to) })
}

// Windows refuses to rename an open file, or a folder that holds one, with one of these.
const (
	errorAccessDenied     = syscall.Errno(5)
	errorSharingViolation = syscall.Errno(32)
)

// whileInUse tries for about four seconds.
func whileInUse(try func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := try()
		if !errors.Is(err, errorAccessDenied) && !errors.Is(err, errorSharingViolation) {
			return err
		}
		if pause > 3*time.Second {
			return fmt.Errorf("%w (if another program has it open, close that and run the same command again)", err)
		}
		time.Sleep(pause)
	}
}

// Swap moves the named files and folders from staging to dir, in order, in place of those
// that are there. If one cannot be moved, as when Excel has it open, dir is put back as
// it was. What was replaced is left in staging, which the caller removes.
func Swap(staging, dir string, names []string) error { return swap(staging, dir, names, Rename) }

func swap(staging, dir string, names []string, rename func(from, to string) error) error {
	aside, err := os.MkdirTemp(staging, "replaced-")
	if err != nil {
		return err
	}
	type move struct{ from, to string }
	var moves []move
	for i, name := range slices.Backward(names) {
		old, err := os.Lstat(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if staged, err := os.Lstat(filepath.Join(staging, name)); err == nil && old.IsDir() && !staged.IsDir() {
			return fmt.Errorf("%q is a folder, and a file was to be written there", filepath.Join(dir, name))
		}
		moves = append(moves, move{filepath.Join(dir, name), filepath.Join(aside, strconv.Itoa(i))})
	}
	for _, name := range names {
		moves = append(moves, move{filepath.Join(staging, name), filepath.Join(dir, name)})
	}
	for i, next := range moves {
		if err := rename(next.from, next.to); err != nil {
			for _, done := range slices.Backward(moves[:i]) {
				err = errors.Join(err, rename(done.to, done.from))
			}
			return err
		}
	}
	return nil
}
