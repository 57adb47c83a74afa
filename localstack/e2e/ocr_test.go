package e2e

import (
	"strings"
	"sync/atomic"
	"testing"

	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract/image/raster/scantest"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/testkit/testprog"
)

func TestOCRSurvivesAKilledWorker(t *testing.T) {
	t.Parallel()
	testprog.Path(t, "tesseract")
	var scan pdftest.Builder
	scan.Page(pdftest.Lines("A typed cover"), "")
	for _, ordinal := range strings.Fields("first second third fourth fifth") {
		scantest.Page(&scan, scantest.Draw("the "+ordinal+" sheet"), 1, "")
	}
	dir := files{"alice/scan.pdf": string(scan.Bytes()), "alice/note.txt": "plain words"}.write(t)

	d := deploy(t, map[string]string{"Ocr": "on"})
	d.custody(emulator.Operator, 0, "config", "sweep.lease=10s")
	// The first text that the lane stores is a checkpoint, and the second the whole.
	var stored atomic.Int64
	d.SetFaults(emulator.Faults{Kill: 2, Only: func(call emulator.Call) bool {
		return call.Principal == "OcrRole" && call.Operation == "PutObject" && strings.Contains(call.Resource, "/packs/") && stored.Add(1) == 2
	}})
	d.custody(emulator.Uploader, 0, "upload", dir, "--collection", "c")
	d.custody(emulator.Operator, 0, "close", "c", "--wait")

	history := events(t, d.Open(t, emulator.Auditor).Table, evidence.RootID("c", "alice/scan.pdf"))
	if count(history, ledger.Failed) != 1 || count(history, ledger.Committed) != 1 {
		t.Errorf("got %d failures and %d commits, want one of each", count(history, ledger.Failed), count(history, ledger.Committed))
	}
	// Starting afresh would have stored the checkpoint again.
	if stored.Load() != 3 {
		t.Errorf("the lane stored text %d times, want 3", stored.Load())
	}
	rows := d.rows()
	const want = "A typed cover\n\fthe first sheet\n\fthe second sheet\n\fthe third sheet\n\fthe fourth sheet\n\fthe fifth sheet\n\f"
	if texts := tally(rows, "text"); texts[want] != 1 || tally(rows, "ocr")[true] != 1 {
		t.Errorf("the texts are %#v", texts)
	}
	sameRows(t, rows, embeddedRows(t, dir, "--ocr", "auto"))
	d.verify()
}
