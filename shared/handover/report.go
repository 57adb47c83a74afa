package handover

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"custody/shared/handover/options"
	"custody/shared/handover/volume"
	"custody/shared/internal/fsync"
)

// Report writes the page that a delivery with these options would have, less the
// control numbers that it would give. Its tables go in the folder tables, unless
// that is empty. It works on a matter in any state, and changes nothing.
func (s *Snapshot) Report(ctx context.Context, o options.Options, page io.Writer, tables string) error {
	d, err := s.cull(ctx, culling{options: o, tables: tables})
	if err != nil {
		return err
	}
	defer d.Close()
	// A page is short however large the matter, and half of one would mislead.
	var whole bytes.Buffer
	if err := d.Finish(&whole, d.facts); err != nil {
		return err
	}
	_, err = whole.WriteTo(page)
	return err
}

// SaveReport is Report into a folder, or into an .html file for the page alone. It returns the page's path.
func (s *Snapshot) SaveReport(ctx context.Context, o options.Options, out string) (page string, err error) {
	extension := strings.ToLower(filepath.Ext(out))
	pageAlone := extension == ".html" || extension == ".htm"
	page = out
	if !pageAlone {
		page = filepath.Join(out, volume.ReportFile)
	}
	if filepath.Base(page) == volume.ReportFile && volume.Finished(filepath.Dir(page)) {
		return "", fmt.Errorf("%q is a delivered volume, whose own report must stay as it is; choose another folder", filepath.Dir(page))
	}
	return page, replaceFiles(filepath.Dir(page), func(staging string) error {
		var tables string
		if !pageAlone {
			tables = filepath.Join(staging, volume.TablesFolder)
			if err := os.Mkdir(tables, 0o777); err != nil {
				return err
			}
		}
		var text bytes.Buffer
		if err := s.Report(ctx, o, &text, tables); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(staging, filepath.Base(page)), text.Bytes(), 0o666)
	})
}

// replaceFiles changes the files in a folder only if write succeeds, since empty tables
// beside an earlier page would pass for a matter with nothing in them.
func replaceFiles(folder string, write func(staging string) error) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(folder, "unfinished-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := write(staging); err != nil {
		return err
	}
	var files []string
	err = fs.WalkDir(os.DirFS(staging), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(folder, name), 0o777)
		}
		files = append(files, name)
		return nil
	})
	if err != nil {
		return err
	}
	return fsync.Swap(staging, folder, files)
}
