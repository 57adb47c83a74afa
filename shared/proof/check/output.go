package check

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
)

// CheckOutput refuses a file to be written that is a folder, or would lie inside a proof or a
// production, which would then fail as having been added to. Empty names are passed over.
func CheckOutput(path string, folders ...string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file", path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Dir(absolute)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	for _, folder := range folders {
		checked, err := os.Stat(folder)
		if err != nil {
			continue
		}
		for at := absolute; at != filepath.Dir(at); at = filepath.Dir(at) {
			if info, err := os.Stat(at); err == nil && os.SameFile(info, checked) {
				return fmt.Errorf("%s is inside %s, which must stay as it was served; name a file outside it", path, folder)
			}
		}
	}
	return nil
}

// FolderWithChanges is Folder, and lists every change since the earlier proof in a CSV
// file at path, unless that is empty. Each cell is a token or a fixed word.
func FolderWithChanges(ctx context.Context, dir string, options Options, path string) (*Result, error) {
	if path == "" {
		return Folder(ctx, dir, options)
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table := csv.NewWriter(file)
	// Error reports a failed write, after Flush.
	_ = table.Write([]string{"Token", "Kind", "DispositionBefore", "Disposition", "IntegrityBefore", "Integrity", "Record"})
	options.Change = func(c Change) error {
		record := "same"
		if c.Before.Token == "" {
			record = "new"
		} else if c.Before.Commitment != c.After.Commitment {
			record = "changed"
		}
		return table.Write([]string{
			string(c.After.Token), string(c.After.Kind), string(c.Before.Disposition), string(c.After.Disposition),
			string(c.Before.Integrity), string(c.After.Integrity), record,
		})
	}
	result, err := Folder(ctx, dir, options)
	table.Flush()
	return result, cmp.Or(err, table.Error(), file.Close())
}
