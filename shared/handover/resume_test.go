package handover_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"custody/shared/backend/store"
	"custody/shared/handover/options"
	"custody/shared/handover/volume"
)

// countedEvidence counts the uploaded files that are fetched.
type countedEvidence struct {
	store.Evidence
	opened *atomic.Int64
}

func (c countedEvidence) Open(ctx context.Context, object store.Object) (io.ReadCloser, error) {
	c.opened.Add(1)
	return c.Evidence.Open(ctx, object)
}

// countedBlobs counts the children and texts that are fetched.
type countedBlobs struct {
	store.Blobs
	opened *atomic.Int64
}

func (c countedBlobs) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	if filepath.Dir(key) == "blobs" {
		c.opened.Add(1)
	}
	return c.Blobs.Open(ctx, key)
}

// interrupt delivers until every file has been written, and fails at the first write to the matter.
func (f *fixture) interrupt(t *testing.T, out string, edits ...func(*options.Options)) {
	derived := f.Derived
	f.Derived = fusedBlobs{derived, new(fuse)}
	_, err := f.open().Deliver(t.Context(), f.order(out, edits...))
	f.Derived = derived
	entries, _ := os.ReadDir(filepath.Join(f.dir, out))
	if !errors.Is(err, errBlown) || len(entries) != 1 || entries[0].Name() != "UNFINISHED" || !volume.HasKeptFiles(filepath.Join(f.dir, out)) {
		t.Fatalf("got %v, and the folder holds %v", err, entries)
	}
}

// files returns what a volume holds, but for the files that carry the time or the matter's id.
func (f *fixture) files(out string) map[string]string {
	files := map[string]string{}
	f.Must(fs.WalkDir(os.DirFS(filepath.Join(f.dir, out)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == volume.TablesFolder:
			return fs.SkipDir
		case entry.IsDir():
			files[name] = ""
		case name != volume.ReportFile && name != "volume.json":
			files[name] = f.read(out + "/" + name)
		}
		return err
	}))
	return files
}

func TestAnInterruptedDeliveryGoesOnFromItsFiles(t *testing.T) {
	type edit = func(*options.Options)
	plain := func(*options.Options) {}
	newYork := func(o *options.Options) { o.TimeZone = "America/New_York" }
	marked := func(o *options.Options) { o.TextBOM = true }
	// The matter has three documents, each with a native and a text. One is a mail.
	for _, test := range []struct {
		name          string
		first, second edit
		twice         bool
		spoil         string
		fetched       int64
	}{
		{name: "as it was", first: plain, second: plain},
		{name: "interrupted twice", first: plain, second: plain, twice: true},
		{name: "in a time zone", first: newYork, second: newYork},
		{name: "with byte order marks", first: marked, second: marked},
		{name: "a native was cut short", first: plain, second: plain, spoil: "NATIVES/*/DOC00000003.*", fetched: 1},
		{name: "a text was cut short", first: plain, second: plain, spoil: "TEXT/*/DOC00000001.*", fetched: 1},
		{name: "the zone is no longer UTC", first: plain, second: newYork, fetched: 1},
		{name: "the zone is now UTC", first: newYork, second: plain, fetched: 1},
		{name: "marks are now wanted", first: plain, second: marked, fetched: 3},
		{name: "marks are no longer wanted", first: marked, second: plain, fetched: 3},
		{name: "the numbers have changed", first: func(o *options.Options) { o.Prefix = "OLD" }, second: plain, fetched: 6},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := smallMatter(t)
			f.interrupt(t, "v", test.first)
			if test.twice {
				f.interrupt(t, "v", test.first)
			}
			if test.spoil != "" {
				names, err := filepath.Glob(filepath.Join(f.dir, "v", "UNFINISHED", "kept", "1", test.spoil))
				f.Must(errors.Join(err, os.Truncate(names[0], 0)))
			}
			var opened atomic.Int64
			f.Evidence = countedEvidence{f.Evidence, &opened}
			f.Derived = countedBlobs{f.Derived, &opened}
			f.deliver("v", test.second)
			// Threading reads the mail once more, whatever has been kept.
			if fetched := opened.Load() - 1; fetched != test.fetched {
				t.Errorf("%d files were fetched again, want %d", fetched, test.fetched)
			}

			again := f.order("clean", test.second)
			again.Again = 1
			_, err := f.open().Deliver(t.Context(), again)
			f.Must(err)
			if diff := cmp.Diff(f.files("clean"), f.files("v")); diff != "" {
				t.Errorf("the volume differs from one that was written in one go (-want +got):\n%s", diff)
			}
		})
	}
}
