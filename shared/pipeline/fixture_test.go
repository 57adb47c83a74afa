package pipeline_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// zipOf takes names and contents in turn.
func zipOf(members ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(members, 2) {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: pair[0]})
		_, _ = member.Write([]byte(pair[1]))
	}
	w.Close()
	return b.String()
}

func mailWith(subject, attachment string) string {
	return "From: ada@example.com\r\nTo: bo@example.com\r\nSubject: " + subject + "\r\nDate: Mon, 2 Jan 2006 15:04:05 +0000\r\n" +
		"MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nSee the file.\r\n" +
		"--b\r\nContent-Disposition: attachment; filename=terms.txt\r\n\r\n" + attachment + "\r\n--b--\r\n"
}

// sums takes paths and contents in turn, and lists them as sha256sum does.
func sums(files ...string) (list string) {
	for pair := range slices.Chunk(files, 2) {
		list += fmt.Sprintf("%s  %s\n", evidence.SumSHA256([]byte(pair[1])), pair[0])
	}
	return list
}

// scenario runs test in a world that has not been started.
func scenario(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1)
		defer w.stop()
		test(w)
	})
}

// copy takes keys and contents in turn, and uploads them as `aws s3 cp` does.
func (w *world) copy(objects ...string) {
	for pair := range slices.Chunk(objects, 2) {
		w.insist("uploader", func(p *process) error {
			_, err := p.m.Evidence.Put(w.ctx, pair[0], store.Bytes([]byte(pair[1])), store.Notes{})
			return err
		})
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
		records[record.Collection+"/"+record.Path] = *record
	}
	return records
}

// expect takes paths and "status exception integrity" in turn, less what is empty.
func (w *world) expect(outcomes ...string) {
	w.t.Helper()
	records := w.records()
	if len(records) != len(outcomes)/2 {
		w.t.Errorf("there are %d rows, want %d", len(records), len(outcomes)/2)
	}
	for pair := range slices.Chunk(outcomes, 2) {
		record := records[pair[0]]
		got := string(record.Status)
		for _, more := range []string{string(record.Exception), string(record.Integrity)} {
			if more != "" {
				got += " " + more
			}
		}
		if got != pair[1] {
			w.t.Errorf("%s is %q (%s), want %q", pair[0], got, record.Detail, pair[1])
		}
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
