package production

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"custody/shared/handover/loadfile"
	"custody/shared/internal/fsync"
	"custody/shared/internal/sidecar"
)

// What the folder of `custody redact` holds.
const (
	imagesFolder = "IMAGES"
	textFolder   = "TEXT"
	datFile      = "production.dat"
	optFile      = "production.opt"
	omittedFile  = "not-redacted.csv"
	logFile      = "redaction-log.csv"
	// Files gather in stagingFolder, so that an interruption leaves none half written.
	stagingFolder = ".unfinished"
)

// entries are in the order in which they are put in place: the Opticon file is
// there whenever the files that it lists are, and the log marks the end.
func entries() []string {
	return []string{optFile, imagesFolder, textFolder, omittedFile, datFile, logFile}
}

// CheckFolder refuses a folder that holds anything but an earlier production.
func CheckFolder(dir string) error {
	found, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	refuse := func(name string) error {
		return fmt.Errorf("%q holds %q, which custody redact did not write; give --out a new or empty folder", dir, name)
	}
	ours := hasOurLog(dir) || hasOurLog(filepath.Join(dir, stagingFolder))
	for _, entry := range found {
		if name := entry.Name(); name[0] != '.' && !sidecar.Is(name) && (!ours || !slices.Contains(entries(), name)) {
			return refuse(name)
		}
	}
	written, err := writtenFiles(dir)
	if err != nil {
		return err
	}
	for _, name := range entries() {
		err := fs.WalkDir(os.DirFS(dir), name, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && entry.Name()[0] != '.' && !sidecar.Is(entry.Name()) && !written[name] {
				return refuse(name)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// hasOurLog tells our log from another program's of the same name.
func hasOurLog(dir string) bool {
	var want bytes.Buffer
	header := loadfile.NewWriter(&want, loadfile.CSV, true)
	file, err := os.Open(filepath.Join(dir, logFile))
	if err != nil {
		return false
	}
	defer file.Close()
	err = errors.Join(header.Write(logColumns()...), header.Flush())
	got := make([]byte, want.Len())
	_, short := io.ReadFull(file, got)
	return err == nil && short == nil && bytes.Equal(got, want.Bytes())
}

// writtenFiles returns the paths of the production in dir, which its Opticon file lists.
func writtenFiles(dir string) (map[string]bool, error) {
	written := map[string]bool{omittedFile: true, optFile: true, datFile: true, logFile: true}
	opt, err := os.ReadFile(filepath.Join(dir, optFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.Lines(string(opt)) {
		if columns := strings.Split(line, ","); len(columns) > 2 {
			pdf := strings.ReplaceAll(columns[2], `\`, "/")
			written[pdf] = true
			written[textFolder+strings.TrimSuffix(strings.TrimPrefix(pdf, imagesFolder), ".pdf")+".txt"] = true
		}
	}
	return written, nil
}

// replace has fill write a whole production, and then puts it in place of dir's.
func replace(dir string, fill func(staging string) error) error {
	if err := CheckFolder(dir); err != nil {
		return err
	}
	staging := filepath.Join(dir, stagingFolder)
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	err := errors.Join(os.MkdirAll(filepath.Join(staging, imagesFolder), 0o777), os.MkdirAll(filepath.Join(staging, textFolder), 0o777))
	if err != nil {
		return err
	}
	if err := fill(staging); err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	return errors.Join(fsync.Swap(staging, dir, entries()), os.RemoveAll(staging))
}

func writeFile(dir, name string, write func(io.Writer) error) error {
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}
