package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter/embedded"
	"custody/shared/production/redaction"
	"custody/shared/testkit/sample"
)

func TestRetryTakesDeadRedactions(t *testing.T) {
	dir := t.TempDir()
	collection, matter := filepath.Join(dir, "c"), filepath.Join(dir, "m")
	must(t, sample.Write(collection, sample.File{Name: "a.txt", Data: []byte("words")}))
	custody(t, "run", collection, "--matter", matter)
	folder, err := embedded.Open(t.Context(), matter)
	must(t, err)
	// The job names no source, so its next attempt ends it without needing Tesseract.
	job := redaction.Job{Format: redaction.Format, Item: evidence.RootID("c", "a.txt"), State: redaction.Requested}
	rows := &ledger.Ledger{Table: folder.Table, Actor: "test"}
	_, err = rows.Update(t.Context(), evidence.DeriveID("job"), func(row *ledger.Row) (_ *ledger.Event, err error) {
		row.Class, row.Work.LastError = redaction.Class, "the connection was reset"
		row.Data, err = json.Marshal(job)
		return &ledger.Event{Type: ledger.DeadLettered}, err
	})
	must(t, err)
	must(t, folder.Close())
	out := custody(t, "retry", "--dead-letters", "--matter", matter)
	if !strings.Contains(out, "Retried 1 redaction;") || !strings.Contains(out, "Done and balanced") {
		t.Errorf("got %s", out)
	}
}
