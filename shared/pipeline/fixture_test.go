package pipeline_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A file is a member of an archive, a line of a hash list or an object to upload.
type file struct{ name, content string }

func zipOf(members ...file) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, member := range members {
		to, _ := w.CreateHeader(&zip.FileHeader{Name: member.name})
		_, _ = to.Write([]byte(member.content))
	}
	w.Close()
	return b.String()
}

// sums lists files as sha256sum does.
func sums(files ...file) (list string) {
	for _, f := range files {
		list += fmt.Sprintf("%s  %s\n", evidence.SumSHA256([]byte(f.content)), f.name)
	}
	return list
}

func mailWith(subject, attachment string) string {
	return "From: ada@example.com\r\nTo: bo@example.com\r\nSubject: " + subject + "\r\nDate: Mon, 2 Jan 2006 15:04:05 +0000\r\n" +
		"MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nSee the file.\r\n" +
		"--b\r\nContent-Disposition: attachment; filename=terms.txt\r\n\r\n" + attachment + "\r\n--b--\r\n"
}

// scenario runs test in a world that has not been started.
func scenario(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1)
		defer w.stop()
		test(w)
	})
}

// copy uploads an object as `aws s3 cp` does.
func (w *world) copy(key, content string) {
	w.insist("uploader", func(p *process) error {
		_, err := p.m.Evidence.Put(w.ctx, key, store.Bytes([]byte(content)), store.Notes{})
		return err
	})
}

func (w *world) copyAll(objects ...file) {
	for _, object := range objects {
		w.copy(object.name, object.content)
	}
}

func (w *world) close(collection string) {
	w.insist("closer", func(p *process) error { return p.Intake().Close(w.ctx, collection) })
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// records returns the manifest by collection and path, without what may vary.
func (w *world) records() map[string]evidence.Record {
	records := map[string]evidence.Record{}
	for record, err := range manifest.List(w.ctx, w.m) {
		w.must(err)
		record.Version = ""
		record.FileCreated, record.FileAccessed = time.Time{}, time.Time{}
		records[record.Collection+"/"+record.Path] = *record
	}
	return records
}

// An outcome is the part of a record that most tests are about.
type outcome struct {
	status    evidence.Status
	exception evidence.Exception
	integrity evidence.Integrity
	retired   bool
}

// outcomes holds each item's outcome under COLLECTION/PATH.
type outcomes map[string]outcome

func (w *world) expect(want outcomes) {
	w.t.Helper()
	got := outcomes{}
	for path, record := range w.records() {
		got[path] = outcome{status: record.Status, exception: record.Exception, integrity: record.Integrity, retired: record.Retired}
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(outcome{})); diff != "" {
		w.t.Errorf("the outcomes differ (-want +got):\n%s", diff)
	}
}

func (w *world) report() *reconcile.Report {
	report, err := reconcile.Matter(w.ctx, w.m)
	w.must(err)
	return report
}

func (w *world) expectState(want reconcile.State) {
	w.t.Helper()
	if report := w.report(); report.State != want || report.Imbalances.Count > 0 {
		w.t.Errorf("the matter is %q with problems %q and imbalances %v, want %q", report.State, report.Problems, report.Imbalances, want)
	}
}
