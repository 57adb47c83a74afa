package sidecar_test

import (
	"fmt"
	"strings"
	"testing"

	"custody/shared/internal/sidecar"
)

func TestIs(t *testing.T) {
	for _, name := range []string{".DS_Store", "log/.DS_Store", "._checkpoint", "items/._000000.parquet", "Desktop.ini", "a/Thumbs.db"} {
		if !sidecar.Is(name) {
			t.Errorf("%q is a sidecar", name)
		}
	}
	for _, name := range []string{"", "checkpoint", ".partial-1", "Thumbs.db/a.pdf", "._a/b.pdf", "my desktop.ini", "a._b"} {
		if sidecar.Is(name) {
			t.Errorf("%q is no sidecar", name)
		}
	}
}

func TestANoteNamesTheFirstFew(t *testing.T) {
	var list sidecar.List
	if list.Note() != "" {
		t.Errorf("with none: %q", list.Note())
	}
	for i := range 7 {
		list.Add(fmt.Sprint("._", i))
	}
	if !strings.Contains(list.Note(), `"._4" and 2 more`) {
		t.Error(list.Note())
	}
}
