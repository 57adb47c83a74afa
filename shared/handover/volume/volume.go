// Package volume writes a delivery's folder, and checks it. The load file takes
// its name last of all, so a folder that has one is whole.
package volume

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"custody/shared/handover/deliveries"
	"custody/shared/internal/fsync"
	"custody/shared/internal/sidecar"
)

// What a volume holds besides its load file.
const (
	ReportFile   = "report.html"
	TablesFolder = "tables"

	nativeFolder  = "NATIVES"
	textFolder    = "TEXT"
	overlayFolder = "overlay"
	receiptFile   = "volume.json"
	escapesFile   = "escapes.csv"

	// Whatever would make the folder look finished waits in here.
	stagingFolder = "UNFINISHED"
	stagedLoad    = "load.part"
	stagedOverlay = "overlay.part"
	lockFile      = "lock"
)

// A Volume is a folder that one process is delivering to.
type Volume struct {
	// Holds is set if the folder is a finished volume already. It is never changed.
	Holds *Receipt
	// Sidecars are the file manager's own files that the last Check passed over.
	Sidecars sidecar.List

	dir  string
	lock *flock.Flock
	// kept holds the folders in which interrupted runs left their files.
	kept []string
}

// A Receipt says whose delivery a volume is.
type Receipt struct {
	Matter string `json:"matter"`
	*deliveries.Delivery
}

// LoadFile returns the name of a delivery's load file.
func LoadFile(d *deliveries.Delivery) string { return d.Volume() + "." + string(d.Options.Format) }

func overlayFile(d *deliveries.Delivery) string {
	return filepath.Join(overlayFolder, d.Volume()+"_overlay."+string(d.Options.Format))
}

// Open takes a folder that is new, empty, a finished volume, or what an
// interrupted delivery left, whose files Write will use if they are right.
func Open(dir string) (*Volume, error) {
	v := &Volume{dir: dir}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%q cannot hold a delivery: %w", dir, err)
	}
	_, err = os.Stat(v.staged(lockFile))
	interrupted := err == nil
	v.Holds = v.receipt()
	if v.Holds != nil && !interrupted {
		return v, nil
	}
	if !interrupted && slices.ContainsFunc(entries, v.foreign) {
		return nil, fmt.Errorf("%q is not empty; each delivery needs a folder of its own", dir)
	}
	if err := os.MkdirAll(v.staged(), 0o777); err != nil {
		return nil, err
	}
	v.lock = flock.New(v.staged(lockFile))
	if locked, err := v.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another delivery is being written to %q", dir)
	}
	// Only under the lock is the answer final.
	v.Holds = v.receipt()
	if v.Holds != nil {
		return v, nil
	}
	if err := errors.Join(v.clear(), os.Mkdir(v.staged(TablesFolder), 0o777)); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// foreign reports whether an entry of a folder without a lock is somebody else's.
// The lock is the first file that a delivery stages.
func (v *Volume) foreign(entry fs.DirEntry) bool {
	if entry.Name() != stagingFolder {
		return entry.Name() != "lost+found" && (entry.IsDir() || !sidecar.Is(entry.Name()))
	}
	staged, err := os.ReadDir(v.staged())
	return err != nil || slices.ContainsFunc(staged, func(entry fs.DirEntry) bool { return !sidecar.Is(entry.Name()) })
}

// Finished reports whether dir is a finished volume.
func Finished(dir string) bool { return (&Volume{dir: dir}).receipt() != nil }

// Staging returns the folder in which to write ReportFile and TablesFolder.
func (v *Volume) Staging() string { return v.staged() }

func (v *Volume) staged(names ...string) string {
	return filepath.Join(v.dir, stagingFolder, filepath.Join(names...))
}

func (v *Volume) path(relative string) string {
	return filepath.Join(v.dir, filepath.FromSlash(relative))
}

// receipt returns nil unless both a receipt and its load file are there.
func (v *Volume) receipt() *Receipt {
	r := new(Receipt)
	data, err := os.ReadFile(v.path(receiptFile))
	if err != nil || json.Unmarshal(data, r) != nil || r.Delivery == nil {
		return nil
	}
	if _, err := os.Stat(v.path(LoadFile(r.Delivery))); err != nil {
		return nil
	}
	return r
}

// clear keeps the natives and the text out of sight, and removes the rest of what a
// delivery writes, by name, and nothing else.
func (v *Volume) clear() (err error) {
	for _, name := range []string{stagedLoad, stagedOverlay, ReportFile, TablesFolder} {
		err = errors.Join(err, os.RemoveAll(v.staged(name)))
	}
	for _, name := range []string{receiptFile, ReportFile, TablesFolder, overlayFolder} {
		err = errors.Join(err, os.RemoveAll(v.path(name)))
	}
	err = errors.Join(err, v.keep())
	v.kept = v.keptRuns()
	return err
}

// Publish puts the staged files in their places, once everything is durable.
func (v *Volume) Publish(matterID string, d *deliveries.Delivery) error {
	receipt := &Receipt{matterID, new(*d)}
	receipt.Finished = true
	data, err := json.MarshalIndent(receipt, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(v.path(receiptFile), append(data, '\n'), 0o666); err != nil {
		return err
	}
	moves := [][2]string{{TablesFolder, TablesFolder}, {ReportFile, ReportFile}}
	if d.Overlaid > 0 {
		moves = append(moves, [2]string{stagedOverlay, overlayFile(d)})
		if err := os.Mkdir(v.path(overlayFolder), 0o777); err != nil {
			return err
		}
	}
	for _, move := range moves {
		if err := fsync.Rename(v.staged(move[0]), v.path(move[1])); err != nil {
			return err
		}
	}
	if err := syncTree(v.dir); err != nil {
		return fmt.Errorf("writing the volume to disk: %w", err)
	}
	if err := fsync.Rename(v.staged(stagedLoad), v.path(LoadFile(d))); err != nil {
		return err
	}
	v.Holds = receipt
	return fsync.SyncDir(v.dir)
}

// Close releases the folder. Unless it holds a finished volume, nothing is left in it
// but what the next run can go on from, in the staging folder.
func (v *Volume) Close() (err error) {
	if v.lock == nil {
		return nil
	}
	if v.Holds == nil {
		err = v.clear()
	}
	// Windows cannot remove a locked file. What could not be cleared stays marked.
	err = errors.Join(err, v.lock.Close())
	if err == nil && len(v.kept) == 0 {
		err = os.RemoveAll(v.staged())
	}
	v.lock = nil
	return err
}
