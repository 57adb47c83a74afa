package handler

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
	"custody/shared/extract/subprocess/subprocesstest"
	"custody/shared/matter/mattertest"
	"custody/shared/pipeline"
)

func TestMain(m *testing.M) {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(append(subprocesstest.Formats(), readers.All()...)))
	}
	os.Exit(m.Run())
}

func TestAFileThatCrashesItsParserSpendsNoNeighboursAttempts(t *testing.T) {
	m := mattertest.New(t)
	files := map[string][]byte{"10 exits": subprocesstest.File(subprocesstest.Exit), "20 panics": subprocesstest.File(subprocesstest.Panic)}
	for i := range 30 {
		files[fmt.Sprintf("%02d", i)] = subprocesstest.File(subprocesstest.Text("words", i+1), subprocesstest.Child("note", i+1))
	}
	var records []events.SQSMessage
	for name, data := range files {
		if _, err := m.Evidence.Put(t.Context(), "c/"+name, store.Bytes(data), store.Notes{SHA256: evidence.SumSHA256(data)}); err != nil {
			t.Fatal(err)
		}
		records = append(records, events.SQSMessage{Body: fmt.Sprintf(`{"Records": [{"s3": {"object": {"key": "c/%s"}}}]}`, name)})
	}

	// As in the ingest function, the whole batch takes turns at one helper process.
	parsers := subprocess.NewPool(subprocess.Config{Size: 1})
	defer parsers.Close()
	var log bytes.Buffer
	config := pipeline.Config{Actor: "ingest", InHand: true, Log: slog.New(withoutRoutine{slog.NewTextHandler(&log, nil)})}
	worker := pipeline.New(m, config).Worker(pipeline.Stages{evidence.IngestLane: pipeline.Extraction(parsers)})
	for i, err := range handleBatch(t.Context(), worker, evidence.IngestLane, records) {
		if err != nil {
			t.Errorf("%s failed: %v", records[i].Body, err)
		}
	}

	rows := 0
	for row, err := range m.Table.Rows(t.Context(), ledger.ItemClass) {
		if err != nil {
			t.Fatal(err)
		}
		rows++
		record := row.Item.Record
		crashes := strings.Contains(record.Path, " ")
		if crashes && row.Work.Lane != evidence.LongLane || !crashes && record.Status != evidence.Extracted || row.Events != 1 {
			t.Errorf("%s is %s, with %d events and the work %+v", record.Path, record.Status, row.Events, row.Work)
		}
	}
	if rows != 62 {
		t.Errorf("got %d rows, want the 32 files and 30 children", rows)
	}
	if lines := strings.Count(log.String(), "\n"); lines != 3 || strings.Count(log.String(), "msg=batch") != 1 {
		t.Errorf("want a line for the batch and one for each crash, got:\n%s", &log)
	}
}
