//go:build !linux

package volume

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"custody/shared/internal/fsync"

	"golang.org/x/sync/errgroup"
)

// syncTree makes everything under dir durable. Syncs that wait together share
// the disk's flush.
func syncTree(dir string) error {
	var group errgroup.Group
	group.SetLimit(4 * filesAtOnce)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == lockFile {
			return err
		}
		group.Go(func() error {
			if entry.IsDir() {
				return fsync.SyncDir(path)
			}
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			return errors.Join(file.Sync(), file.Close())
		})
		return nil
	})
	return errors.Join(err, group.Wait())
}
