package production

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/internal/fsync"
	"custody/shared/internal/sidecar"
	"custody/shared/meter"
	"custody/shared/production/record"
)

// With the folders that `custody redact` writes too, these are all that a production holds.
const (
	nativesFolder = "NATIVES"
	proofFolder   = "proof"
)

// ErrCheck means that what was written is not what should have been.
var ErrCheck = errors.New("the production failed its check")

var loadFileName = regexp.MustCompile(`^PROD\d+(-overlay)?\.(dat|opt)$`)

func (p *producer) staging() string { return filepath.Join(p.Out, stagingFolder) }

// A folderState is what --out holds.
type folderState struct {
	empty bool
	// loadFile is the name of a finished production's DAT.
	loadFile string
}

// inspectFolder refuses a folder that holds anything but one production, finished or interrupted.
func inspectFolder(dir string) (folderState, error) {
	names, err := namesIn(dir)
	if err != nil {
		return folderState{}, err
	}
	staged, err := namesIn(filepath.Join(dir, stagingFolder))
	if err != nil {
		return folderState{}, err
	}
	isDAT := func(name string) bool { return loadFileName.MatchString(name) && strings.HasSuffix(name, ".dat") }
	state := folderState{empty: len(names) == 0}
	if i := slices.IndexFunc(names, isDAT); i >= 0 {
		state.loadFile = names[i]
	}
	// The DAT is the last thing to leave the staging folder, so it marks what has left as ours.
	ours := state.loadFile != "" || slices.ContainsFunc(staged, isDAT)
	for _, name := range names {
		known := loadFileName.MatchString(name) || slices.Contains([]string{imagesFolder, textFolder, nativesFolder, proofFolder}, name)
		if name != stagingFolder && (!ours || !known) {
			return state, refusef("%q holds %q, which custody produce did not write; give --out a new or empty folder", dir, name)
		}
	}
	return state, nil
}

// namesIn lists a folder that need not exist, without the files of Finder and Explorer.
func namesIn(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !sidecar.Is(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// clearFolder removes what an interrupted production left.
func clearFolder(dir string) error {
	state, err := inspectFolder(dir)
	if err != nil {
		return err
	}
	if state.loadFile != "" {
		return record.ErrOvertaken
	}
	names, err := namesIn(dir)
	if err != nil {
		return err
	}
	// The staging folder goes last, since it shows whose the rest is.
	for _, name := range append(slices.DeleteFunc(names, func(name string) bool { return name == stagingFolder }), stagingFolder) {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// moveUp moves a production out of the staging folder, with its DAT last.
func moveUp(dir, loadFile string) error {
	staging := filepath.Join(dir, stagingFolder)
	names, err := namesIn(staging)
	if err != nil {
		return err
	}
	for _, name := range append(slices.DeleteFunc(names, func(name string) bool { return name == loadFile }), loadFile) {
		if err := fsync.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(staging), fsync.SyncDir(dir))
}

// writeServed writes one file, and returns its path, size and digest.
func writeServed(dir, name string, write func(io.Writer) error) (*record.File, error) {
	sum := sha256.New()
	var size byteCounter
	err := writeFile(dir, name, func(w io.Writer) error {
		out := bufio.NewWriter(io.MultiWriter(w, sum, &size))
		if err := write(out); err != nil {
			return err
		}
		return out.Flush()
	})
	return &record.File{Path: name, SHA256: evidence.DigestOf(sum), Size: int64(size)}, err
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// checkFiles reads every file back, and fails unless dir holds these and no other but the proof.
func checkFiles(ctx context.Context, dir string, files iter.Seq2[*record.File, error]) error {
	check := func(ctx context.Context, want *record.File) error {
		file, err := os.Open(filepath.Join(dir, filepath.FromSlash(want.Path)))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w: %s is missing from %q", ErrCheck, want.Path, dir)
		}
		if err != nil {
			return err
		}
		defer file.Close()
		digests, _, err := spool.Sum(ctx, spool.SHA256, file)
		if err == nil && digests.SHA256 != want.SHA256 {
			return fmt.Errorf("%w: %s in %q is not the file that was written", ErrCheck, want.Path, dir)
		}
		return err
	}
	extra := 0
	err := eachInOrder(ctx, meter.Count(ctx, "Checking the production", "files", 0, files), check, func(*record.File) error {
		extra--
		return nil
	})
	if err != nil {
		return err
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == proofFolder || sidecar.Is(entry.Name())):
			return fs.SkipDir
		case !entry.IsDir() && !sidecar.Is(entry.Name()):
			extra++
		}
		return nil
	})
	if err == nil && extra != 0 {
		return fmt.Errorf("%w: %q holds files that are no part of it (%d)", ErrCheck, dir, extra)
	}
	return err
}
