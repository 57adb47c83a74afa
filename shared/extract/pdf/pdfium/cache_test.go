package pdfium

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samyfodil/wazy"
)

func TestSavedCodeLoadsWithoutCompiling(t *testing.T) {
	cache, err := DefaultCache()
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	if err := cache.Fill(); err != nil {
		t.Fatal(err)
	}
	if err := cache.Save(&saved); err != nil {
		t.Fatal(err)
	}
	copied := Cache{t.TempDir()}
	if err := copied.Restore(bytes.NewReader(saved.Bytes()[:saved.Len()/2])); err == nil || copied.Filled() {
		t.Errorf("half a copy was accepted: %v", err)
	}
	if err := copied.Restore(&saved); err != nil {
		t.Fatal(err)
	}
	hitsOnly, err := wazy.NewCompilationCacheWithDirReadOnly(copied.code())
	if err == nil {
		err = new(Runtime).compile(hitsOnly)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestCacheFallsBack(t *testing.T) {
	chosen, temporary := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("TMP", temporary)
	file := filepath.Join(chosen, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for setting, want := range map[string]string{chosen: chosen, file: temporary} {
		t.Setenv("CUSTODY_CACHE", setting)
		if cache, err := DefaultCache(); err != nil || !strings.HasPrefix(cache.Dir, want) {
			t.Errorf("%s gave %v, %v", setting, cache, err)
		}
	}
}
