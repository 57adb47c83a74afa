package proof

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/filesys"
	"custody/shared/internal/fsync"
	"custody/shared/internal/scratch"
	"custody/shared/internal/sidecar"
	"custody/shared/proof/census"
)

// leftovers returns the files of an earlier proof in dir, and refuses a folder that holds
// anything else. A signed proof may have been served, so it is refused too unless replace is set.
func leftovers(dir string, replace bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot write a proof to %s: %w", dir, err)
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		ours := slices.Contains(census.Files(), name) || strings.HasPrefix(name, fsync.Partial)
		switch {
		case filesys.Type(entry).IsRegular() && sidecar.Is(name):
		case name == census.SignatureFile && !replace:
			return nil, fmt.Errorf("%s holds a proof already, which may have been served; name a new or empty folder", dir)
		case !ours || !filesys.Type(entry).IsRegular():
			return nil, fmt.Errorf("%s holds %q, which is no part of a proof; name a new or empty folder", dir, name)
		default:
			names = append(names, name)
		}
	}
	return names, nil
}

// clearFolder removes the signature first, so that what is left never looks finished.
func clearFolder(dir string, names []string) error {
	for _, name := range append([]string{census.SignatureFile}, names...) {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// A draft is a file of the proof that is kept in scratch space until the proof is recorded.
type draft struct {
	file *scratch.File
	out  *bufio.Writer
	sum  hash.Hash
	// content is set by end.
	content store.Content
}

func newDraft(dir string) (*draft, error) {
	file, err := scratch.New(dir)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	return &draft{file: file, out: bufio.NewWriterSize(io.MultiWriter(file, sum), 64<<10), sum: sum}, nil
}

// addLine leaves any error to end, since a bufio.Writer keeps its first.
func (d *draft) addLine(line string) {
	_, _ = d.out.WriteString(line)
	_ = d.out.WriteByte('\n')
}

// encodeLine writes value as one line of JSON.
func encodeLine(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	// A Message-ID should read as it does in the mail.
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// end follows the last line, and returns the file's digest.
func (d *draft) end() (evidence.Digest, error) {
	if err := d.out.Flush(); err != nil {
		return "", err
	}
	size, err := d.file.Seek(0, io.SeekCurrent)
	d.content = io.NewSectionReader(d.file, 0, size)
	return evidence.DigestOf(d.sum), err
}
