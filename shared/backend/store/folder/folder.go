// Package folder is a store.Blobs of plain files, one for each key.
package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/fsync"
)

// partial starts the name of a file that is still being written.
const partial = ".partial-"

// A Folder is the path of a directory, which is made on the first write.
type Folder string

func (f Folder) path(key string) (string, error) {
	local, err := filepath.Localize(key)
	if err != nil {
		return "", fmt.Errorf("%q cannot name a file: %w", key, err)
	}
	return filepath.Join(string(f), local), nil
}

// Put implements store.Blobs.
func (f Folder) Put(ctx context.Context, key string, content store.Content) error {
	return f.write(ctx, key, content, fsync.Rename)
}

// Create implements store.Blobs.
func (f Folder) Create(ctx context.Context, key string, content store.Content) error {
	return f.write(ctx, key, content, Link)
}

// Link gives a file a name that must be new, or returns store.ErrExists.
func Link(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	if _, err := os.Lstat(to); err == nil {
		return store.ErrExists
	}
	// Some file systems, such as exFAT, have no links. There a race between two
	// processes goes unnoticed.
	return fsync.Rename(from, to)
}

func (f Folder) write(ctx context.Context, key string, content store.Content, publish func(from, to string) error) error {
	target, err := f.path(key)
	if err != nil {
		return err
	}
	return Write(ctx, filepath.Dir(target), target, content, publish)
}

// Write fills a temporary file in scratch, and has publish give it the name
// target. Both the bytes and the name are durable when it returns.
func Write(ctx context.Context, scratch, target string, content store.Content, publish func(from, to string) error) error {
	dir := filepath.Dir(target)
	if err := fsync.MakeDir(dir); err != nil {
		return err
	}
	// A finished file in scratch needs no copy, only a sync and another name.
	// Windows renames no name of a file that is open, as this one is.
	if local, ok := content.(store.LocalFile); ok && runtime.GOOS != "windows" && isIn(scratch, local) {
		if twin := local.LocalPath() + ".kept"; os.Link(local.LocalPath(), twin) == nil {
			defer os.Remove(twin)
			if err := fsync.Path(twin, os.O_RDWR); err != nil {
				return err
			}
			return errors.Join(publish(twin, target), fsync.SyncDir(dir))
		}
	}
	file, err := os.CreateTemp(scratch, partial)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	// Exports are handed to others. A matter's own folder keeps its files private.
	_ = file.Chmod(0o644)
	if err := fill(ctx, file, content); err != nil {
		return err
	}
	if err := publish(file.Name(), target); err != nil {
		return err
	}
	return fsync.SyncDir(dir)
}

func isIn(dir string, file store.LocalFile) bool {
	return file.LocalPath() != "" && filepath.Dir(file.LocalPath()) == dir
}

// fill writes content to a new file, makes it durable and closes it.
func fill(ctx context.Context, file *os.File, content store.Content) error {
	defer file.Close()
	buf := bufpool.Get(int(min(content.Size(), bufpool.Max)))
	defer bufpool.Put(buf)
	for at := int64(0); at < content.Size(); at += int64(len(buf)) {
		buf = buf[:min(int64(len(buf)), content.Size()-at)]
		if n, err := content.ReadAt(buf, at); n < len(buf) {
			return fmt.Errorf("reading what is to be stored: %w", err)
		}
		if _, err := file.Write(buf); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return file.Close()
}

// A File is a stored file that is open for reading.
type File struct{ *os.File }

// LocalPath implements store.LocalFile.
func (f File) LocalPath() string { return f.Name() }

// OpenFile opens a stored file, or returns store.ErrNotFound.
func OpenFile(path string) (File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: %w", path, store.ErrNotFound)
	}
	return File{file}, err
}

// Open implements store.Blobs.
func (f Folder) Open(_ context.Context, key string) (io.ReadCloser, error) {
	target, err := f.path(key)
	if err != nil {
		return nil, err
	}
	file, err := OpenFile(target)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Keys implements store.Blobs.
func (f Folder) Keys(_ context.Context, prefix, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		dir, _ := path.Split(prefix)
		f.walk(dir, prefix, after, yield)
	}
}

func (f Folder) walk(dir, prefix, after string, yield func(string, error) bool) bool {
	entries, err := os.ReadDir(filepath.Join(string(f), filepath.FromSlash(dir)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		yield("", err)
		return false
	}
	var keys []string
	for _, entry := range entries {
		if entry.IsDir() {
			keys = append(keys, dir+entry.Name()+"/")
		} else if !strings.HasPrefix(entry.Name(), partial) && dir+entry.Name() > after {
			keys = append(keys, dir+entry.Name())
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		switch {
		case !strings.HasPrefix(key, prefix):
		case strings.HasSuffix(key, "/"):
			if !f.walk(key, prefix, after, yield) {
				return false
			}
		case !yield(key, nil):
			return false
		}
	}
	return true
}

// Delete implements store.Blobs.
func (f Folder) Delete(_ context.Context, key string) error {
	target, err := f.path(key)
	if err != nil {
		return err
	}
	if err := os.Remove(target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
