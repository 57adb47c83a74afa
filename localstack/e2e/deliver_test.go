package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/localstack/emulator"
)

// volumeFiles reads what a review platform would load: all of a volume but the
// report and the receipt, which name the matter and the time.
func volumeFiles(t *testing.T, dir string) files {
	t.Helper()
	found := files{}
	volume := os.DirFS(dir)
	must(t, fs.WalkDir(volume, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == "report.html" || path == "volume.json" || strings.HasPrefix(path, "tables/") {
			return err
		}
		data, err := fs.ReadFile(volume, path)
		found[path] = string(data)
		return err
	}))
	return found
}

func TestStackDeliversWhatAnEmbeddedMatterDoes(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	letter := mail(7, recipients, notes("papers", 2).zip(t))
	first := files{"alice/letter.eml": letter, "alice/inbox.mbox": mailbox(2), "bob/copy.eml": mail(1, recipients, ""), "bob/empty.txt": ""}
	late := files{"carol/letter.eml": letter, "carol/þ®.txt": "Found later.\n"}
	matter := filepath.Join(t.TempDir(), "matter")
	custody := filepath.Join(account.Programs, "custody")

	for _, step := range []struct {
		collection string
		files      files
		loadFile   string
		holds      string
		documents  int
	}{
		{"c", first, "VOL001.dat", "þalice;bobþ", 6},
		{"late", late, "overlay/VOL002_overlay.dat", "þalice;carolþ", 1},
	} {
		dir := step.files.write(t)
		onStack := t.TempDir()
		embedded := t.TempDir()
		d.custody(emulator.Uploader, 0, "upload", dir, "--collection", step.collection, "--ocr", "off")
		d.custody(emulator.Operator, 0, "close", step.collection)
		d.custody(emulator.Auditor, 0, "status", "--watch")
		d.custody(emulator.Operator, 0, "deliver", "--out", onStack)
		execute(t, nil, 0, custody, "run", dir, "--matter", matter, "--collection", step.collection, "--ocr", "off")
		execute(t, nil, 0, custody, "deliver", "--matter", matter, "--out", embedded)

		got := volumeFiles(t, onStack)
		want := volumeFiles(t, embedded)
		if !maps.Equal(got, want) {
			t.Fatalf("the stack delivered\n%q\nand the embedded matter\n%q", got, want)
		}
		texts := slices.DeleteFunc(slices.Collect(maps.Keys(got)), func(path string) bool { return !strings.HasPrefix(path, "TEXT/") })
		if len(texts) != step.documents || !strings.Contains(got[step.loadFile], step.holds) {
			t.Fatalf("got %d documents, want %d, and %q in %q", len(texts), step.documents, step.holds, got[step.loadFile])
		}
	}
	d.verify()
}
