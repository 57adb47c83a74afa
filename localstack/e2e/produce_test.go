package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"custody/localstack/emulator"
	"custody/shared/extract/pdf/pdftest"
)

func TestProductionOnAStackIsTheSameAsEmbedded(t *testing.T) {
	t.Parallel()
	dir, scratch := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{"a.pdf": "For the other side", "b.pdf": "For counsel alone"} {
		var source pdftest.Builder
		source.Page(pdftest.Lines(text), "/CropBox[60 700 300 740]")
		must(t, os.WriteFile(filepath.Join(dir, name), source.Bytes(), 0o600))
	}
	list := filepath.Join(scratch, "list.csv")
	must(t, os.WriteFile(list, []byte("ControlNumber,Treatment\nDOC00000001,produce\nDOC00000002,withhold\n"), 0o600))
	produce := []string{"produce", "--list", list, "--prefix", "ABC", "--images", "tiff", "--out"}

	d := deploy(t, nil)
	d.process(0, dir)
	d.custody(emulator.Operator, 0, "deliver", "--out", filepath.Join(scratch, "volume"))
	d.custody(emulator.Operator, 0, append(produce, filepath.Join(scratch, "stack"))...)
	d.verify()

	custody, matter := filepath.Join(account.Programs, "custody"), filepath.Join(scratch, "matter")
	execute(t, nil, 0, custody, "run", dir, "--matter", matter, "--collection", "c")
	execute(t, nil, 0, custody, "deliver", "--matter", matter, "--out", filepath.Join(scratch, "embedded-volume"))
	execute(t, nil, 0, custody, append(produce, filepath.Join(scratch, "embedded"), "--matter", matter)...)
	for _, name := range []string{"IMAGES/0001/ABC000001.tif", "IMAGES/0001/ABC000002.tif", "TEXT/0001/ABC000001.txt", "PROD001.opt"} {
		got, err := os.ReadFile(filepath.Join(scratch, "stack", name))
		must(t, err)
		want, err := os.ReadFile(filepath.Join(scratch, "embedded", name))
		must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("%s is not what an embedded matter writes", name)
		}
	}
}
