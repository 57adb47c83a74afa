package upload

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"custody/shared/backend/store"
	"custody/shared/backend/store/memstore"
	"custody/shared/evidence"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder returns a new folder called "c" that holds these files, each with its own path as content.
func folder(t *testing.T, paths ...string) string {
	dir := filepath.Join(t.TempDir(), "c")
	for _, path := range paths {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, path), []byte(path), 0o600))
	}
	return dir
}

func send(t *testing.T, to store.Evidence, u *Upload) error {
	must(t, u.Check())
	return u.Run(t.Context(), to, t.TempDir())
}

func countVersions(t *testing.T, in store.Evidence) (n int) {
	for listing, err := range in.List(t.Context(), "", "") {
		must(t, err)
		n += len(listing.Versions)
	}
	return n
}

func TestAFilesDatesAreTakenBeforeItIsRead(t *testing.T) {
	start := time.Now().Add(-time.Minute)
	dir := folder(t, "ann/a.txt")
	accessed := time.Date(2019, 5, 6, 7, 8, 9, 0, time.UTC)
	modified := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	must(t, os.Chtimes(filepath.Join(dir, "ann/a.txt"), accessed, modified))
	to := new(memstore.Evidence)
	must(t, send(t, to, &Upload{Dir: dir}))
	object, err := to.Stat(t.Context(), "c/ann/a.txt", "")
	must(t, err)
	if notes := object.Notes; !notes.Accessed.Equal(accessed) || !notes.Modified.Equal(modified) {
		t.Errorf("the notes are %+v", notes)
	}
	// Not every file system keeps the date of creation, and macOS moves it back with the others.
	if created := object.Notes.Created; !created.IsZero() && created.Before(start) && runtime.GOOS != "darwin" {
		t.Errorf("a new file was created at %s", created)
	}
}

func TestOneFileIsACollectionOfItsOwn(t *testing.T) {
	to := new(memstore.Evidence)
	u := &Upload{Dir: filepath.Join(folder(t, "smith.pst"), "smith.pst")}
	must(t, send(t, to, u))
	if _, err := to.Stat(t.Context(), "smith.pst/smith.pst", ""); err != nil || u.NoCustodian.Load() != 1 {
		t.Errorf("got %v, and %d files with no custodian", err, u.NoCustodian.Load())
	}
}

func TestACustodianThatDiffersIsRefusedBeforeAnythingIsStored(t *testing.T) {
	for _, test := range []struct {
		name, first, second string
		// assigned is what the ledger says, if it can be asked.
		assigned     string
		wantOnRecord string
	}{
		{name: "the same name", first: "Ann", second: "Ann"},
		{name: "another name", first: "Ann", second: "Bob", wantOnRecord: "Ann"},
		{name: "the folder's name", second: "mail"},
		{name: "not the folder's name", second: "Bob", wantOnRecord: "mail"},
		{name: "the name since assigned", first: "Ann", assigned: "Bob", second: "Bob"},
		{name: "the name since corrected", first: "Ann", assigned: "Bob", second: "Ann", wantOnRecord: "Bob"},
	} {
		t.Run(test.name, func(t *testing.T) {
			to := new(memstore.Evidence)
			must(t, send(t, to, &Upload{Dir: folder(t, "mail/a.txt"), Custodian: test.first}))
			before := countVersions(t, to)
			err := send(t, to, &Upload{
				Dir: folder(t, "mail/a.txt", "mail/new.txt"), Custodian: test.second,
				CustodianOnRecord: func(context.Context, string) (string, bool) { return test.assigned, test.assigned != "" },
			})
			if test.wantOnRecord == "" {
				must(t, err)
				return
			}
			conflict, ok := errors.AsType[*CustodianConflict](err)
			if !ok || conflict.OnRecord != test.wantOnRecord || countVersions(t, to) != before {
				t.Errorf("got %v, and %d more objects", err, countVersions(t, to)-before)
			}
		})
	}
}

// failing is a store that refuses one key.
type failing struct {
	store.Evidence
	key string
}

func (f failing) Put(ctx context.Context, key string, content store.Content, notes store.Notes) (string, error) {
	if key == f.key {
		return "", errors.New("the connection was reset")
	}
	return f.Evidence.Put(ctx, key, content, notes)
}

func TestAnInterruptedUploadIsUnfinishedUntilItsOwnSourceIsSentAgain(t *testing.T) {
	to := new(memstore.Evidence)
	dir := folder(t, "a.txt", "b.txt")
	expectUnfinished := func(want bool) {
		t.Helper()
		if got, err := Unfinished(t.Context(), to, "c"); got != want || err != nil {
			t.Fatalf("unfinished is %t (%v), want %t", got, err, want)
		}
	}
	if send(t, failing{to, "c/b.txt"}, &Upload{Dir: dir}) == nil {
		t.Fatal("the upload succeeded")
	}
	expectUnfinished(true)
	must(t, send(t, to, &Upload{Dir: folder(t, "other.txt")}))
	expectUnfinished(true)
	must(t, send(t, to, &Upload{Dir: dir}))
	expectUnfinished(false)

	before := countVersions(t, to)
	must(t, send(t, to, &Upload{Dir: dir}))
	if after := countVersions(t, to); after != before {
		t.Errorf("sending it again added %d objects", after-before)
	}
}

func TestAnotherPersonsDiskAtTheSamePathFinishesNothing(t *testing.T) {
	to := new(memstore.Evidence)
	must(t, send(t, to, &Upload{Dir: folder(t, "earlier.txt")}))
	dir := folder(t, "ann.txt")
	if send(t, failing{to, "c/ann.txt"}, &Upload{Dir: dir, Custodian: "Ann"}) == nil {
		t.Fatal("the upload succeeded")
	}
	must(t, os.Rename(filepath.Join(dir, "ann.txt"), filepath.Join(dir, "bob.txt")))
	err := send(t, to, &Upload{Dir: dir, Custodian: "Bob"})
	if err == nil || !strings.Contains(err.Error(), `for "Ann" was interrupted`) {
		t.Fatalf("got %v", err)
	}
	must(t, send(t, to, &Upload{Dir: dir, Custodian: "Ann"}))
}

func TestAListThatCannotBeUsedIsRefusedByCheck(t *testing.T) {
	dir := folder(t, "a.txt")
	err := (&Upload{Dir: dir, HashList: filepath.Join(dir, "a.txt")}).Check()
	if err == nil || !strings.Contains(err.Error(), "not a hash list that Custody can read (line 1") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAFilesOwnFailureIsItsException(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has other numbers for these errors")
	}
	for _, test := range []struct {
		errno       syscall.Errno
		isException bool
	}{
		{errno: syscall.EACCES, isException: true},
		{errno: syscall.EIO, isException: true},
		{errno: syscall.EMFILE},
		{errno: syscall.ENFILE},
		{errno: syscall.ENOMEM},
	} {
		t.Run(fmt.Sprint(test.errno), func(t *testing.T) {
			err := unreadable(&fs.PathError{Op: "open", Path: "a.txt", Err: test.errno})
			if got := evidence.FaultOf(err) != nil; got != test.isException {
				t.Errorf("got %#v", err)
			}
		})
	}
}

func TestAnUploadThatNamesNobodyLeavesTheFirstCustodian(t *testing.T) {
	to := new(memstore.Evidence)
	dir := folder(t, "a.txt")
	must(t, send(t, to, &Upload{Dir: dir, Custodian: "Ann"}))
	must(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("changed"), 0o600))
	must(t, send(t, to, &Upload{Dir: dir}))
	must(t, send(t, to, &Upload{Dir: dir, Custodian: "Ann"}))
}
