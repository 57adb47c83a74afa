package olderformat_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/odf"
	"custody/shared/extract/office/older"
	"custody/shared/extract/readers"
	"custody/shared/internal/libreoffice"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
	"custody/shared/ocr/olderformat"
	"custody/shared/pipeline"
	"custody/shared/testkit/testprog"
)

// wordPerfect is a document of version 5.1: its prefix, and then its text.
const wordPerfect = "\xFFWPC\x10\x00\x00\x00\x01\x0A\x00\x01\x00\x00\x00\x00" + "The lease ends in May.\x0A"

// lotus is a worksheet of release 2. Each record is a type, a length and its data.
const lotus = "\x00\x00\x02\x00\x06\x04" + // BOF
	"\x06\x00\x08\x00\x00\x00\x00\x00\x00\x00\x00\x00" + // RANGE
	"\x2F\x00\x01\x00\x01" + // CALCCOUNT
	"\x02\x00\x01\x00\xFF" + // CALCMODE
	"\x03\x00\x01\x00\x00" + // CALCORDER
	"\x04\x00\x01\x00\x00" + // SPLIT
	"\x0F\x00\x0D\x00\xFF\x00\x00\x00\x00'Rebate\x00" + // LABEL in A1
	"\x01\x00\x00\x00" // EOF

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fixture is a matter that holds one file.
type fixture struct {
	t        *testing.T
	matter   *matter.Matter
	pipeline *pipeline.WorkList
	worker   *pipeline.Worker
	id       evidence.ItemID
}

func newFixture(t *testing.T, file, ocr string) *fixture {
	f := &fixture{t: t, matter: mattertest.New(t), id: evidence.RootID("c", "file")}
	parsers := readers.New([]extract.Format{odf.Format(), older.Format()})
	next := func(context.Context, *pipeline.Attempt) error { return errors.New("the item was left to OCR") }
	f.pipeline = pipeline.New(f.matter, pipeline.Config{Actor: "test"})
	f.worker = f.pipeline.Worker(pipeline.Stages{
		evidence.IngestLane: pipeline.Extraction(parsers),
		evidence.OCRLane:    olderformat.Stage(next, parsers),
	})
	version, err := f.matter.Evidence.Put(t.Context(), "c/file", store.Bytes([]byte(file)), store.Notes{OCR: ocr})
	must(t, err)
	must(t, f.pipeline.Intake().Receive(t.Context(), store.Listing{Key: "c/file", Versions: []string{version}}, nil))
	must(t, f.pipeline.Intake().Close(t.Context(), "c"))
	return f
}

// process gives the item a turn in each lane, and returns its record and text.
func (f *fixture) process() (evidence.Record, string) {
	ctx := f.t.Context()
	must(f.t, f.worker.Handle(ctx, evidence.IngestLane, queue.Message{ID: f.id}))
	must(f.t, f.worker.Handle(ctx, evidence.OCRLane, queue.Message{ID: f.id}))
	row, err := f.matter.Table.Load(ctx, f.id)
	must(f.t, err)
	record := row.Item.Record
	if record.TextSHA256 == "" {
		return record, ""
	}
	text, err := store.ReadAll(ctx, f.matter.Derived, store.BlobKey(record.TextSHA256))
	must(f.t, err)
	return record, string(text)
}

func TestWorksheetIsRead(t *testing.T) {
	testprog.Path(t, "soffice")
	record, text := newFixture(t, lotus, "on").process()
	if record.Status != evidence.Extracted || record.Kind != evidence.Spreadsheet || record.OCR || !strings.Contains(text, "Rebate") {
		t.Errorf("got %s %s %q, and the text %q", record.Kind, record.Status, record.Detail, text)
	}
}

func TestWithOCROffTheRowSaysWhy(t *testing.T) {
	record, _ := newFixture(t, wordPerfect, "off").process()
	if record.Exception != evidence.NeedsOCR || !strings.Contains(record.Detail, "WordPerfect") {
		t.Errorf("got %s %q", record.Exception, record.Detail)
	}
}

func TestRetryReadsItOnceLibreOfficeIsInstalled(t *testing.T) {
	program := testprog.Path(t, "soffice")
	path := os.Getenv("PATH")
	t.Setenv("PATH", t.TempDir())
	if _, err := libreoffice.Find(); err == nil {
		t.Skipf("%s is also found without the PATH", program)
	}
	f := newFixture(t, wordPerfect, "on")
	record, _ := f.process()
	if record.Exception != evidence.NeedsOCR || !strings.Contains(record.Detail, "LibreOffice was not found; install it") {
		t.Fatalf("without LibreOffice, got %s %q", record.Exception, record.Detail)
	}

	t.Setenv("PATH", path)
	_, err := f.pipeline.Operator().Retry(t.Context(), pipeline.Selection{Exceptions: []evidence.Exception{evidence.NeedsOCR}}, "installed")
	must(t, err)
	record, text := f.process()
	if record.Status != evidence.Extracted || record.MediaType != "application/vnd.wordperfect" ||
		!strings.Contains(text, "lease ends in May") {
		t.Errorf("got %s %s %q, and the text %q", record.MediaType, record.Status, record.Detail, text)
	}
}
