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
)

// found is something in the source that is not a folder, or a folder that could
// not be read.
type found struct {
	// source is where it is on this machine, and path where it is in the collection.
	source, path string
	fault        *evidence.Fault
}

// walkSource sends everything under a folder, or a single file. Source itself may be a link.
func walkSource(ctx context.Context, source string, to chan<- found) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return walk(ctx, source, "", to)
	}
	target, err := filepath.EvalSymlinks(source)
	if err != nil {
		return err
	}
	select {
	case to <- found{source: target, path: evidence.EscapeName(filepath.Base(source))}:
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
				f.fault = notAFile(f.source, entry.Type())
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
