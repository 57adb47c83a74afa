package embedded

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"custody/shared/backend/ledger/sqlite"
	"custody/shared/backend/store"
	"custody/shared/backend/store/packed"
	"custody/shared/evidence"
	"custody/shared/internal/sqlitedb"
)

func (f *Folder) openStores() (err error) {
	if f.readOnly, err = isReadOnly(f.dir); err != nil {
		return err
	}
	if f.readOnly {
		return f.openReadOnly()
	}
	// With nobody else here, whatever is in the scratch folder was left by a kill.
	// Being alone also lets the first process make the database in peace.
	alone, err := f.using.TryLock()
	if err != nil {
		return err
	}
	if alone {
		err = os.RemoveAll(f.Scratch)
	} else {
		err = f.using.RLock()
	}
	if err == nil {
		err = os.MkdirAll(f.Scratch, 0o700)
	}
	if err != nil {
		return err
	}
	err = f.openDatabase(filepath.Join(f.dir, databaseFile), sqlitedb.Options{BeforeWrite: f.beforeWrite})
	if alone {
		err = errors.Join(err, f.using.Unlock(), f.using.RLock())
	}
	return err
}

func (f *Folder) openDatabase(path string, options sqlitedb.Options) (err error) {
	if f.db, err = sqlitedb.OpenWith(path, options); err != nil {
		return err
	}
	var tableErr error
	f.table, tableErr = sqlite.New(f.db)
	f.Table = f.table
	f.Evidence, f.Derived, err = packed.New(f.db, f.dir, f.Scratch)
	return errors.Join(tableErr, err)
}

// isReadOnly reports whether this process may not write to a matter's folder.
func isReadOnly(dir string) (bool, error) {
	lock, err := os.OpenFile(filepath.Join(dir, openLock), os.O_RDWR|os.O_CREATE, 0o600)
	// Windows says ERROR_WRITE_PROTECT, which has this number, for a read-only disk.
	const writeProtected = syscall.Errno(19)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || runtime.GOOS == "windows" && errors.Is(err, writeProtected) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, lock.Close()
}

// openReadOnly takes no lock, and keeps its temporary files in the system's folder.
func (f *Folder) openReadOnly() error {
	scratch, err := os.MkdirTemp("", "custody-")
	f.Scratch = scratch
	if err != nil {
		return err
	}
	path := filepath.Join(f.dir, databaseFile)
	if info, err := os.Stat(path + "-wal"); err == nil && info.Size() > 0 {
		// The last command was killed, and its writes are in a log that SQLite can
		// take in only where it may write.
		copied := filepath.Join(scratch, databaseFile)
		if err := errors.Join(copyFile(path, copied), copyFile(path+"-wal", copied+"-wal")); err != nil {
			return err
		}
		db, err := sqlitedb.Open(copied)
		if err != nil {
			return err
		}
		if err := db.Close(); err != nil {
			return err
		}
		path = copied
	}
	return f.openDatabase(path, sqlitedb.Options{ReadOnly: true})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// CheckWritable returns store.ErrReadOnly for a folder that can only be read.
func (f *Folder) CheckWritable() error {
	if f.readOnly {
		return store.ErrReadOnly
	}
	return nil
}

// beforeWrite raises the marker of an older matter to this release's format, so that
// the release which made it refuses it whole, and never meets a row that it cannot read.
func (f *Folder) beforeWrite() error {
	if err := f.CheckWritable(); err != nil {
		return err
	}
	f.marking.Lock()
	defer f.marking.Unlock()
	if f.marker.Format == evidence.Format {
		return nil
	}
	raised := marker{Format: evidence.Format, ID: f.marker.ID}
	if err := writeMarker(context.Background(), f.dir, raised); err != nil {
		return err
	}
	f.marker = raised
	return nil
}

// guardedBlobs asks before it changes anything.
type guardedBlobs struct {
	store.Blobs
	beforeWrite func() error
}

func (g guardedBlobs) Put(ctx context.Context, key string, content store.Content) error {
	if err := g.beforeWrite(); err != nil {
		return err
	}
	return g.Blobs.Put(ctx, key, content)
}

func (g guardedBlobs) Create(ctx context.Context, key string, content store.Content) error {
	if err := g.beforeWrite(); err != nil {
		return err
	}
	return g.Blobs.Create(ctx, key, content)
}

func (g guardedBlobs) Delete(ctx context.Context, key string) error {
	if err := g.beforeWrite(); err != nil {
		return err
	}
	return g.Blobs.Delete(ctx, key)
}

// Close releases the folder. Work must have returned.
func (f *Folder) Close() (err error) {
	// Reading an older matter must change nothing in it.
	if f.checked && !f.readOnly && f.marker.Format == evidence.Format {
		f.noteHistory(context.Background())
	}
	if f.db != nil {
		err = f.db.Close()
	}
	if f.readOnly {
		return errors.Join(err, os.RemoveAll(f.Scratch))
	}
	return errors.Join(err, f.using.Unlock())
}
