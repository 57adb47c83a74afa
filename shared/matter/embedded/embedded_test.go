package embedded

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newMatter returns the folder of a matter that has one object, and is closed.
func newMatter(t *testing.T, content string) string {
	dir := t.TempDir()
	must(t, Create(t.Context(), dir))
	f, err := Open(t.Context(), dir)
	must(t, err)
	_, err = f.Evidence.Put(t.Context(), "c/a.txt", strings.NewReader(content), store.Notes{SHA256: evidence.SumSHA256([]byte(content))})
	must(t, errors.Join(err, f.Close()))
	return dir
}

func TestCreateRefusesAFolderThatHoldsOtherFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "thesis.docx"), nil, 0o600))
	if err := Create(t.Context(), dir); err == nil {
		t.Error("it made a matter there")
	}
	if _, err := Open(t.Context(), dir); !errors.Is(err, ErrNoMatter) {
		t.Errorf("Open gave %v", err)
	}
}

func TestAnOlderMatterIsRaisedByItsFirstWriteAndNotByReading(t *testing.T) {
	data := store.Bytes([]byte("data"))
	for _, test := range []struct {
		name       string
		use        func(*testing.T, *Folder) error
		wantFormat int
	}{
		{name: "a read", wantFormat: 1, use: func(t *testing.T, f *Folder) error {
			_, err := f.Evidence.Stat(t.Context(), "c/a.txt", "")
			return errors.Join(err, f.Seal(t.Context()))
		}},
		{name: "a write to the database", wantFormat: evidence.Format, use: func(t *testing.T, f *Folder) error {
			return f.Derived.Put(t.Context(), "key", data)
		}},
		{name: "an export", wantFormat: evidence.Format, use: func(t *testing.T, f *Folder) error {
			return f.Exports.Put(t.Context(), "key", data)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := newMatter(t, "alpha")
			must(t, writeMarker(t.Context(), dir, marker{Format: 1, ID: "old"}))
			f, err := Open(t.Context(), dir)
			must(t, err)
			must(t, errors.Join(test.use(t, f), f.Close()))
			got, err := os.ReadFile(filepath.Join(dir, markerFile))
			must(t, err)
			if want := fmt.Sprintf(`{"format":%d,"id":"old"}`, test.wantFormat); strings.TrimSpace(string(got)) != want {
				t.Errorf("the marker is %s", got)
			}
		})
	}
}

func TestADamagedDatabaseIsRefusedAndTheKeyCanStillBeHad(t *testing.T) {
	dir := newMatter(t, "alpha")
	must(t, os.Truncate(filepath.Join(dir, databaseFile), 6000))
	if _, err := Open(t.Context(), dir); !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("Open gave %v", err)
	}
	f, err := OpenUnchecked(dir)
	must(t, err)
	_, err = f.Key.Public(t.Context())
	must(t, errors.Join(err, f.Close()))
}

// The permissions of a folder do not bind root, so this opens it as openStores does once it has been refused.
func TestAReadOnlyMatterShowsWhatAKilledCommandWrote(t *testing.T) {
	dir := newMatter(t, "alpha")
	killed, err := Open(t.Context(), dir)
	must(t, err)
	defer killed.Close()
	must(t, killed.Derived.Put(t.Context(), "late", store.Bytes([]byte("in the write-ahead log"))))

	f := &Folder{Matter: new(*killed.Matter), dir: dir, readOnly: true}
	must(t, f.openReadOnly())
	if got, err := store.ReadAll(t.Context(), f.Derived, "late"); err != nil || string(got) != "in the write-ahead log" {
		t.Errorf("got %q (%v)", got, err)
	}
	if err := f.Derived.Put(t.Context(), "more", store.Bytes(nil)); !errors.Is(err, store.ErrReadOnly) {
		t.Errorf("a write gave %v", err)
	}
	must(t, f.Close())
	if _, err := os.Stat(f.Scratch); err == nil || f.Scratch == killed.Scratch {
		t.Errorf("its scratch folder, %s, is left or is the matter's", f.Scratch)
	}
}

func TestOnlyTheRightBytesRestoreAnObject(t *testing.T) {
	for name, size := range map[string]int{"in a pack": 2 << 10, "in a file of its own": 300 << 10} {
		t.Run(name, func(t *testing.T) {
			content := strings.Repeat("x", size)
			sum := evidence.SumSHA256([]byte(content))
			dir := newMatter(t, content)
			must(t, os.RemoveAll(filepath.Join(dir, "evidence")))
			f, err := Open(t.Context(), dir)
			must(t, err)
			defer f.Close()
			restorer := f.Evidence.(store.Restorer)
			other := strings.NewReader(strings.Repeat("y", size))
			if restored, err := restorer.Restore(t.Context(), "c/a.txt", sum, other); restored || err == nil {
				t.Errorf("other bytes gave %t, %v", restored, err)
			}
			for _, want := range []bool{true, false} {
				if restored, err := restorer.Restore(t.Context(), "c/a.txt", sum, strings.NewReader(content)); restored != want || err != nil {
					t.Errorf("the right bytes gave %t, %v, want %t", restored, err, want)
				}
			}
		})
	}
}
