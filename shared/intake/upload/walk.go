package upload

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/filesys"
)

// found is something in the source that is not a folder, or a folder that could
// not be read.
type found struct {
	// source is where it is on this machine, and path where it is in the collection.
	source, path string
	fault        *evidence.Fault
	// typed is set for a file that the user named, perhaps in another case than its own.
	typed bool
}

// walkSource sends everything under a folder, or a single file. Source itself may be a link.
func walkSource(ctx context.Context, source string, to chan<- found) error {
	source = exactPath(source)
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return walk(ctx, source, "", to)
	}
	target := source
	if link, err := os.Lstat(source); err == nil && link.Mode()&fs.ModeSymlink != 0 {
		if target, err = filepath.EvalSymlinks(source); err != nil {
			return err
		}
	}
	select {
	case to <- found{source: exactPath(target), path: evidence.EscapeName(filepath.Base(source)), typed: true}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// walk sends everything under a folder. It reads a few names at a time, since
// one folder may hold millions, and follows no link.
func walk(ctx context.Context, source, path string, to chan<- found) error {
	send := func(f found) error {
		select {
		case to <- f:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	dir, err := os.Open(source)
	if err == nil {
		defer dir.Close()
	}
	if err == nil && path != "" {
		err = checkName(dir)
	}
	for err == nil {
		var entries []fs.DirEntry
		entries, err = dir.ReadDir(256)
		for _, entry := range entries {
			f := found{source: filepath.Join(source, entry.Name()), path: evidence.EscapeName(entry.Name())}
			if path != "" {
				f.path = path + "/" + f.path
			}
			var failure error
			if entry.IsDir() {
				failure = walk(ctx, f.source, f.path, to)
			} else {
				f.fault = notAFile(f.source, filesys.Type(entry))
				failure = send(f)
			}
			if failure != nil {
				return failure
			}
		}
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case path == "" || store.Exhausted(err):
		return err
	}
	fault := evidence.FaultOf(evidence.Unreadable.Faultf("This folder could not be read: %v.", cause(err)))
	return send(found{path: path, fault: fault})
}

func notAFile(source string, mode fs.FileMode) *evidence.Fault {
	what := "a device"
	switch {
	case mode.IsRegular():
		return nil
	case mode&fs.ModeSymlink != 0:
		target, _ := os.Readlink(source)
		return evidence.FaultOf(evidence.NotAFile.Faultf("It is a symbolic link to %q, which was not followed.", target))
	case mode&fs.ModeNamedPipe != 0:
		what = "a named pipe"
	case mode&fs.ModeSocket != 0:
		what = "a socket"
	case mode&fs.ModeDevice == 0:
		what = "a special file"
	}
	return evidence.FaultOf(evidence.NotAFile.Faultf("It is %s.", what))
}

// Measure adds the number and size of the files under dir to two counters as it
// goes, for a progress bar.
func Measure(ctx context.Context, dir string, files, bytes *atomic.Int64) {
	all := make(chan found, 256)
	go func() {
		defer close(all)
		_ = walkSource(ctx, dir, all)
	}()
	for f := range all {
		if info, err := os.Lstat(f.source); err == nil && f.fault == nil {
			files.Add(1)
			bytes.Add(info.Size())
		}
	}
}
