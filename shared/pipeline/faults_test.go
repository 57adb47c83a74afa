package pipeline_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/audit/export"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/audit/verify"
	"custody/shared/backend/store/folder"
	"custody/shared/evidence"
	"custody/shared/intake/upload"
)

func sourceFolder(t *testing.T, files ...file) string {
	dir := t.TempDir()
	date := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if os.WriteFile(path, []byte(f.content), 0o600) != nil || os.Chtimes(path, date, date) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return dir
}

func (w *world) upload(dir, collection, list string) {
	w.insist("uploader", func(p *process) error {
		u := &upload.Upload{Dir: dir, Collection: collection, HashList: list}
		if err := u.Check(); err != nil {
			return err
		}
		return u.Run(w.ctx, p.m.Evidence, "")
	})
}

func TestAFaultAtAnyCallEndsInTheSameRowsAndAnExportThatVerifies(t *testing.T) {
	files := []file{
		{"large.zip", zipOf(file{"a.txt", "first member"}, file{"b.eml", mailWith("Terms", "thirty days")})},
		{"note.txt", "a note"},
	}
	dir := sourceFolder(t, files...)
	list := filepath.Join(sourceFolder(t, file{"sums", sums(files...)}), "sums")

	// run is `custody run` on a stack, with this fault at the index-th call.
	run := func(t *testing.T, index int, kind fault) (records map[string]evidence.Record, hit *call) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, 1)
			defer w.stop()
			exports := t.TempDir()
			w.m.Defaults.LongSize, w.m.Exports, w.m.ExportsURL = 400, folder.Folder(exports), exports+"/"
			w.fault = func(c call) fault {
				if c.index != index {
					return none
				}
				hit = &c
				return kind
			}
			w.start().startSealer()
			w.upload(dir, "c", list)
			w.close("c")
			w.settle()
			var result *export.Result
			w.insist("exporter", func(p *process) (err error) {
				result, err = export.ToMatter(w.ctx, p.m, export.Options{})
				return err
			})
			key, err := seal.PublicKey(w.ctx, w.m)
			w.must(err)
			options := verify.Options{Key: key, Data: w.m, Problem: func(p string) { t.Errorf("%+v: %s", hit, p) }}
			verdict, err := verify.Folder(w.ctx, result.Location, options)
			w.must(err)
			records = w.records()
			if verdict.Report.State != reconcile.Done || verdict.Items != int64(len(records)) {
				t.Errorf("%+v: the export is %q with %d of %d items: %q",
					hit, verdict.Report.State, verdict.Items, len(records), verdict.Report.Problems)
			}
		})
		return records, hit
	}

	clean, _ := run(t, 0, none)
	if got := clean["c/large.zip/b.eml/terms.txt"]; len(clean) != 5 || got.Status != evidence.Extracted || got.Integrity != evidence.Matched {
		t.Fatalf("the clean run gave %+v", clean)
	}
	for name, kind := range map[string]fault{
		"failed":                         failBefore,
		"applied but reported as failed": loseReply,
		"followed by a crash":            crashAfter,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for index := 1; !t.Failed(); index++ {
				records, hit := run(t, index, kind)
				if hit == nil {
					t.Logf("the run makes %d calls", index-1)
					return
				}
				if diff := cmp.Diff(clean, records); diff != "" {
					t.Errorf("after a fault at %+v the rows differ:\n%s", hit, diff)
				}
			}
		})
	}
}
