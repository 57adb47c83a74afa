// Package export writes the audit manifest at one size of the sealed log.
// docs/expert/export.md describes the files.
package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"custody/shared/audit/derive"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/store"
	"custody/shared/internal/filesys"
	"custody/shared/internal/fsync"
	"custody/shared/internal/sidecar"
	"custody/shared/matter"
)

// Options adjusts an export. The zero value is ready for use.
type Options struct {
	// Wait is how long the sealer may add none of the missing events. Zero is five minutes.
	Wait time.Duration
	// Waiting, unless it is nil, hears now and then how many events the log lacks.
	Waiting func(events int64)
	// Automatic says that nobody asked for this export, so ToMatter may remove it once
	// there is a later one. Its checkpoint is kept.
	Automatic bool
}

// A Result describes an export that is whole and signed.
type Result struct {
	Report     *reconcile.Report
	Checkpoint seal.Checkpoint
	// Location is the folder or URL of the export itself.
	Location string
	// Reused is set when nothing had changed since an export that the matter has.
	Reused bool
}

// takeTurn waits until no other process is exporting an embedded matter. In a
// folder, an export under way looks like one that was killed, and would be cleared.
func takeTurn(ctx context.Context, m *matter.Matter) (unlock func(), err error) {
	if m.Scratch == "" {
		return func() {}, nil
	}
	lock := flock.New(filepath.Join(m.Scratch, "export.lock"))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another export: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

// begin cuts the log. The caller closes the cut.
func begin(ctx context.Context, m *matter.Matter, options Options) (*cut, seal.Key, error) {
	key, err := seal.PublicKey(ctx, m)
	if err != nil {
		return nil, key, err
	}
	if options.Wait <= 0 {
		options.Wait = 5 * time.Minute
	}
	c := newCut(m, key)
	if err = c.take(ctx, options); err == nil && c.checkpoint.Signed == nil {
		c.checkpoint, err = seal.SignEmpty(ctx, m, key)
	}
	if err != nil {
		c.close()
		return nil, key, err
	}
	return c, key, nil
}

// ToFolder exports a matter so that dir is the export itself. The folder must be
// new or empty, or hold just an earlier export of this matter, which is replaced.
func ToFolder(ctx context.Context, m *matter.Matter, dir string, options Options) (*Result, error) {
	unlock, err := takeTurn(ctx, m)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := earlierFiles(dir, seal.Origin(m)); err != nil {
		return nil, err
	}
	c, key, err := begin(ctx, m, options)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if err := clearFolder(dir, key.Origin()); err != nil {
		return nil, err
	}
	t := target{store: func(ctx context.Context, name string, content store.Content) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return fsync.Replace(filepath.Join(dir, filepath.FromSlash(name)), store.Stream(content))
	}}
	report, err := t.write(ctx, c, key)
	if err != nil {
		return nil, err
	}
	return &Result{Report: report, Checkpoint: c.checkpoint, Location: dir}, nil
}

// earlierFiles returns what dir holds, if that is no more than an export of this
// matter, whole or interrupted. Any other file makes it refuse the folder.
func earlierFiles(dir, origin string) ([]string, error) {
	var names []string
	var hasExportFiles bool
	refuse := func(why string) error {
		return fmt.Errorf("cannot export to %s: %s; name a new or empty folder", dir, why)
	}
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, refuse("it is not a folder")
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot export to %s: %w", dir, err)
		case entry.IsDir() && (name == "." || slices.Contains(derive.Folders(), name+"/")):
		case filesys.Type(entry).IsRegular() && sidecar.Is(name):
			// It is left where it is, and `verify` passes over it.
		case filesys.Type(entry).IsRegular() && name == derive.FormatFile:
			hasExportFiles = true
		case filesys.Type(entry).IsRegular() && strings.HasPrefix(entry.Name(), fsync.Partial):
			names = append(names, name)
		case filesys.Type(entry).IsRegular() && derive.IsExportFile(name):
			names = append(names, name)
			hasExportFiles = true
		default:
			return refuse(fmt.Sprintf("it holds %q, which is no part of an export", name))
		}
		return nil
	})
	if err != nil || !hasExportFiles {
		return names, err
	}
	var header derive.Header
	if file, err := os.Open(filepath.Join(dir, derive.FormatFile)); err == nil {
		// A header that cannot be read names no origin.
		_ = json.NewDecoder(io.LimitReader(file, seal.MaxNote)).Decode(&header)
		file.Close()
	}
	if header.Origin != origin {
		return nil, refuse("it holds files that are not an export of this matter")
	}
	return names, nil
}

// clearFolder removes an earlier export, all but its header.
func clearFolder(dir, origin string) error {
	names, err := earlierFiles(dir, origin)
	if err != nil || len(names) == 0 {
		return err
	}
	// The signature goes first, so that what is left never looks finished.
	for _, name := range append([]string{derive.SignatureFile}, names...) {
		if err := os.Remove(filepath.Join(dir, filepath.FromSlash(name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("replacing the earlier export: %w", err)
		}
	}
	return fsync.SyncDir(dir)
}
