package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/seal"
	"custody/shared/audit/verify"
	"custody/shared/backend/store/folder"
)

func TestAutomaticExportsDoNotPileUp(t *testing.T) {
	for _, test := range []struct {
		name string
		// automatic has the option of each export that is made of the first state.
		automatic []bool
		kept      bool
	}{
		{name: "an automatic one goes", automatic: []bool{true}},
		{name: "one made twice goes", automatic: []bool{true, true}},
		{name: "one that was asked for stays", automatic: []bool{false}, kept: true},
		{name: "one that was asked for afterwards stays", automatic: []bool{true, false}, kept: true},
		{name: "one that was asked for beforehand stays", automatic: []bool{false, true}, kept: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := exporttest.New(t)
			dir := t.TempDir()
			c.Exports = folder.Folder(dir)
			c.ExportsURL = dir + "/"
			toMatter := func(automatic bool) string {
				result, err := export.ToMatter(t.Context(), c.Matter, export.Options{Automatic: automatic})
				c.Must(err)
				return result.Location
			}
			var first string
			for _, automatic := range test.automatic {
				first = toMatter(automatic)
			}
			c.Root("a.txt", "a")
			second := toMatter(true)

			since, err := seal.ReadCheckpointFile(first)
			c.Must(err)
			_, err = verify.Folder(t.Context(), second, verify.Options{Key: c.Key(), Since: &since, Problem: func(p string) { t.Error(p) }})
			c.Must(err)
			if test.kept {
				sound(t, c, first)
				return
			}
			left, err := os.ReadDir(first)
			c.Must(err)
			_, err = verify.Folder(t.Context(), first, verify.Options{Key: c.Key()})
			if len(left) != 1 || err == nil || !strings.Contains(err.Error(), "holds only a checkpoint") {
				t.Errorf("it holds %v, and verifying it gives %v", left, err)
			}
		})
	}
}

func TestAFileManagersOwnFilesAreNoProblem(t *testing.T) {
	c := exporttest.New(t)
	dir := t.TempDir()
	c.Must(os.WriteFile(filepath.Join(dir, ".DS_Store"), nil, 0o600))
	toFolder(t, c, dir)
	c.Must(os.WriteFile(filepath.Join(dir, "log", "._000000.jsonl"), []byte("x"), 0o600))
	toFolder(t, c, dir)
	if summary := sound(t, c, dir).Summary(); !strings.Contains(summary, `".DS_Store", "log/._000000.jsonl"`) {
		t.Error(summary)
	}
}
