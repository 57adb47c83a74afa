package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/evidence"
)

func TestNew(t *testing.T) {
	for _, test := range []struct {
		name, matter string
		wantTitle    string
		wantOCR      evidence.OCRChoice
		wantErr      string
	}{
		{name: "a folder", matter: "cases/acme", wantTitle: "acme", wantOCR: evidence.OCROn},
		{name: "a stack", matter: "aws://acme", wantTitle: "acme", wantOCR: evidence.OCRBySetting},
		{name: "nothing", matter: "", wantErr: "give --matter"},
		{name: "a stack with no name", matter: "aws://", wantErr: "give --matter"},
		{name: "a bucket", matter: "s3://acme", wantErr: "neither a folder nor"},
	} {
		t.Run(test.name, func(t *testing.T) {
			h, err := New(test.matter, nil)
			switch {
			case test.wantErr != "":
				if err == nil || !strings.Contains(err.Error(), test.wantErr) {
					t.Errorf("got %v", err)
				}
			case err != nil:
				t.Error(err)
			case h.Title() != test.wantTitle || h.AutoOCR() != test.wantOCR:
				t.Errorf("the title is %q, and the OCR choice %q", h.Title(), h.AutoOCR())
			}
		})
	}
}

func TestNothingIsReadFromOrWrittenAmongTheMattersFiles(t *testing.T) {
	dir := t.TempDir()
	h := &folderHost{dir: filepath.Join(dir, "m")}
	if err := os.MkdirAll(filepath.Join(h.dir, "tmp"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(h.dir, "tmp"), filepath.Join(dir, "link")); err != nil {
		t.Skip("this system makes no links:", err)
	}
	for _, test := range []struct {
		name, path                   string
		refusedSource, refusedOutput bool
	}{
		{name: "the matter", path: "m", refusedSource: true, refusedOutput: true},
		{name: "a folder yet to be made in it", path: "m/tmp/volume/1", refusedSource: true, refusedOutput: true},
		{name: "a link into it", path: "link/volume", refusedSource: true, refusedOutput: true},
		{name: "the folder that holds it", path: ".", refusedSource: true},
		{name: "a neighbour with a longer name", path: "m2"},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := filepath.Join(dir, test.path)
			if err := h.CheckSource(path); (err != nil) != test.refusedSource {
				t.Errorf("as a source: %v", err)
			}
			if err := h.CheckOutput(path); (err != nil) != test.refusedOutput {
				t.Errorf("as an output: %v", err)
			}
		})
	}
}

func TestOnlyMayCreateMakesAMatter(t *testing.T) {
	h := &folderHost{dir: filepath.Join(t.TempDir(), "m")}
	if _, err := h.Open(t.Context(), MustExist); err == nil || !strings.Contains(err.Error(), "there is no matter") {
		t.Fatalf("got %v", err)
	}
	if _, err := h.Open(t.Context(), MayCreate); err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	if attended, err := h.Attended(); attended || err != nil {
		t.Errorf("with no worker, attended is %t (%v)", attended, err)
	}
}
