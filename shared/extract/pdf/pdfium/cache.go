package pdfium

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/zstd"
	"github.com/samyfodil/wazy"
	"golang.org/x/sys/cpu"
)

// A Cache is a folder for PDFium's machine code. What it holds is executed, so
// it and any saved copy must be as well guarded as the program itself.
type Cache struct{ Dir string }

// CacheKey names the machine code that this program needs on this kind of CPU.
func CacheKey() string {
	sum := crc32.NewIEEE()
	sum.Write(module)
	_, _ = fmt.Fprint(sum, cpu.X86, cpu.ARM64)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == "github.com/samyfodil/wazy" {
				sum.Write([]byte(dependency.Version))
			}
		}
	}
	return fmt.Sprintf("pdfium-%s-%s-%08x", runtime.GOOS, runtime.GOARCH, sum.Sum32())
}

// DefaultCache returns the folder named CacheKey under $CUSTODY_CACHE, or else
// under the user's cache directory. If that is neither filled nor writable, it
// falls back on a private folder in the temporary directory.
func DefaultCache() (Cache, error) {
	key, root := CacheKey(), os.Getenv("CUSTODY_CACHE")
	if user, err := os.UserCacheDir(); root == "" && err == nil {
		root = filepath.Join(user, "custody")
	}
	if cache := (Cache{filepath.Join(root, key)}); root != "" && (cache.Filled() || cache.writable() == nil) {
		return cache, nil
	}
	root = filepath.Join(os.TempDir(), "custody-cache-"+strconv.Itoa(os.Getuid()))
	if err := os.MkdirAll(root, 0o700); err != nil {
		return Cache{}, err
	}
	if info, err := os.Lstat(root); err != nil || !private(info) {
		return Cache{}, fmt.Errorf("%s is open to other users; set CUSTODY_CACHE to a private folder", root)
	}
	cache := Cache{filepath.Join(root, key)}
	return cache, cache.writable()
}

// code is the folder that wazy keeps. It is absent until it is complete.
func (c Cache) code() string { return filepath.Join(c.Dir, "code") }

// Filled reports whether the cache holds machine code.
func (c Cache) Filled() bool {
	_, err := os.Stat(c.code())
	return err == nil
}

// Fill compiles PDFium into the cache, unless it holds usable code already.
func (c Cache) Fill() error {
	var r Runtime
	if err := c.load(&r); err != nil {
		return err
	}
	return r.engine.Close(context.Background())
}

func (c Cache) load(r *Runtime) error {
	compileWith := func(open func(string) (wazy.CompilationCache, error), dir string) error {
		cache, err := open(dir)
		if err != nil {
			return err
		}
		return r.compile(cache)
	}
	if compileWith(wazy.NewCompilationCacheWithDirReadOnly, c.code()) == nil {
		return nil
	}
	unlock, err := c.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if compileWith(wazy.NewCompilationCacheWithDirReadOnly, c.code()) == nil {
		return nil
	}
	return c.replace(func(dir string) error { return compileWith(wazy.NewCompilationCacheWithDir, dir) })
}

// replace swaps the code for what fill writes. The caller holds the lock.
func (c Cache) replace(fill func(dir string) error) error {
	draft := filepath.Join(c.Dir, "draft")
	defer os.RemoveAll(draft)
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700)); err != nil {
		return err
	}
	if err := fill(draft); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(c.code()), os.Rename(draft, c.code()))
}

func (c Cache) lockPath() string { return filepath.Join(c.Dir, "lock") }

// writable makes the cache's folder, and fails if files cannot be written there.
func (c Cache) writable() error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(c.lockPath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// lock waits for other processes. The system frees the lock of one that dies.
func (c Cache) lock() (unlock func(), err error) {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(c.lockPath(), flock.SetFlag(os.O_RDWR|os.O_CREATE))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Save writes a filled cache as one object, to be kept under CacheKey.
func (c Cache) Save(to io.Writer) error {
	packer, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	archive := tar.NewWriter(packer)
	if err := errors.Join(archive.AddFS(os.DirFS(c.code())), archive.Close(), packer.Close()); err != nil {
		return fmt.Errorf("saving PDFium's code: %w", err)
	}
	return nil
}

// Restore fills the cache from what Save wrote, in full or not at all.
func (c Cache) Restore(from io.Reader) error {
	unlock, err := c.lock()
	if err == nil {
		defer unlock()
		err = c.replace(func(dir string) error { return unpack(from, dir) })
	}
	if err != nil {
		return fmt.Errorf("restoring PDFium's code: %w", err)
	}
	return nil
}

func unpack(from io.Reader, dir string) error {
	unpacker, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer unpacker.Close()
	archive := tar.NewReader(unpacker)
	for files := 0; ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && files > 0:
			// The checksum comes last.
			_, err = io.Copy(io.Discard, unpacker)
			return err
		case err != nil:
			return err
		case !filepath.IsLocal(header.Name):
			return fs.ErrInvalid
		case header.Typeflag == tar.TypeReg:
			files++
			if err := writeFile(filepath.Join(dir, header.Name), archive); err != nil {
				return err
			}
		}
	}
}

func writeFile(path string, from io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close())
}
