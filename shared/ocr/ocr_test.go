package ocr_test

import (
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/picture"
	"custody/shared/extract/image/raster/scantest"
	"custody/shared/extract/pdf"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/extract/readers"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
	"custody/shared/ocr"
	"custody/shared/pipeline"
	"custody/shared/testkit/testprog"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A bench is a matter that holds one file, which ingest has been through.
type bench struct {
	t      *testing.T
	matter *matter.Matter
	p      *pipeline.Worker
	id     evidence.ItemID

	*readers.Extractor
	// beforePage may fail the renderer as it begins a page. Drawn lists those that it began.
	beforePage func(index int) error
	drawn      []int
}

func newBench(t *testing.T, file []byte) *bench {
	testprog.Path(t, "tesseract")
	b := &bench{t: t, matter: mattertest.New(t), id: evidence.RootID("c", "file")}
	b.Extractor = readers.New([]extract.Format{picture.Format(), pdf.Format()})
	b.p = pipeline.New(b.matter, pipeline.Config{Actor: "test"}).Worker(pipeline.Stages{
		evidence.IngestLane: pipeline.Extraction(b.Extractor),
		evidence.OCRLane:    ocr.Stage(b),
	})
	version, err := b.matter.Evidence.Put(t.Context(), "c/file", store.Bytes(file), store.Notes{OCR: "on"})
	must(t, err)
	must(t, b.p.Intake().Receive(t.Context(), store.Listing{Key: "c/file", Versions: []string{version}}, nil))
	must(t, b.p.Intake().Close(t.Context(), "c"))
	must(t, b.p.Handle(t.Context(), evidence.IngestLane, queue.Message{ID: b.id}))
	return b
}

func (b *bench) Render(ctx context.Context, job extract.Job, render extract.Render, to extract.PageReceiver) error {
	return b.Extractor.Render(ctx, job, render, watched{to, b})
}

type watched struct {
	extract.PageReceiver
	b *bench
}

func (w watched) BeginPage(page extract.PageHeader) (io.Writer, error) {
	if w.b.beforePage != nil {
		if err := w.b.beforePage(page.Index); err != nil {
			return nil, err
		}
	}
	w.b.drawn = append(w.b.drawn, page.Index)
	return w.PageReceiver.BeginPage(page)
}

func (b *bench) recognise(ctx context.Context) error {
	return b.p.Handle(ctx, evidence.OCRLane, queue.Message{ID: b.id})
}

func (b *bench) row() *ledger.Row {
	row, err := b.matter.Table.Load(b.t.Context(), b.id)
	must(b.t, err)
	return row
}

// finish lets the lane work, and checks the outcome and the words of each page.
func (b *bench) finish(code evidence.Exception, detail string, pages ...string) evidence.Record {
	t := b.t
	t.Helper()
	must(t, b.recognise(t.Context()))
	record := b.row().Item.Record
	if record.Status.Open() || record.Exception != code || !strings.Contains(record.Detail, detail) {
		t.Errorf("got %s %q %q, want %q %q", record.Status, record.Exception, record.Detail, code, detail)
	}
	var got []string
	if record.TextSHA256 != "" {
		text, err := store.ReadAll(t.Context(), b.matter.Derived, store.BlobKey(record.TextSHA256))
		must(t, err)
		for page := range strings.SplitSeq(strings.TrimSuffix(string(text), pdf.PageEnd), pdf.PageEnd) {
			got = append(got, strings.Join(strings.Fields(page), " "))
		}
	}
	if !slices.Equal(got, pages) {
		t.Errorf("the pages are %q, want %q", got, pages)
	}
	return record
}

func TestScannedPagesAreMergedInOrder(t *testing.T) {
	var file pdftest.Builder
	file.Page(pdftest.Lines("typed first"), "")
	scantest.Page(&file, scantest.Draw("scanned in three layers"), 3, "")
	file.Page("", "")
	scantest.Page(&file, scantest.Turn(scantest.Draw("standing on its head"), 180), 1, "")
	scantest.Page(&file, scantest.Draw("under a stamp\n"), 1, "BT /F 10 Tf 10 10 Td (Confidential) Tj ET")
	file.Page(pdftest.Lines("typed last"), "")
	file.Catalog = "/Outlines" + "<</First " + file.Object("<</Title(a bookmark)>>") + ">>"
	record := newBench(t, file.Bytes()).finish("", "",
		"typed first", "scanned in three layers", "", "standing on its head", "Confidential under a stamp", "typed last", "a bookmark")
	if !record.OCR || record.OCRConfidence == nil || *record.OCRConfidence < 80 || record.Pages != 6 {
		t.Errorf("got %+v", record)
	}
}

func TestPictures(t *testing.T) {
	t.Run("a TIFF with a turned page and a logo", func(t *testing.T) {
		logo := image.NewGray(image.Rect(0, 0, 16, 16))
		file := scantest.TIFF(scantest.Draw("the first sheet"), logo, scantest.Turn(scantest.Draw("the third sheet"), 270))
		newBench(t, file).finish("", "", "the first sheet", "", "the third sheet")
	})
	t.Run("no words", func(t *testing.T) {
		scan := scantest.Draw("")
		clear(scan.Pix[:3*scan.Stride])
		if record := newBench(t, scantest.PNG(scan)).finish("", ""); !record.OCR || record.OCRConfidence != nil {
			t.Errorf("got %+v", record)
		}
	})
	t.Run("a logo", func(t *testing.T) {
		if record := newBench(t, scantest.PNG(image.NewGray(image.Rect(0, 0, 64, 64)))).finish("", ""); record.OCR {
			t.Errorf("got %+v", record)
		}
	})
	t.Run("cut short", func(t *testing.T) {
		file := scantest.PNG(scantest.Draw("lost words"))
		newBench(t, file[:len(file)/2]).finish(evidence.Corrupt, "page 1: the picture could not be decoded")
	})
}

func TestWordsBesideTypedText(t *testing.T) {
	typed := strings.TrimSpace(strings.Repeat("these words were typed\n", 9))
	var file pdftest.Builder
	screenshot := scantest.Draw("a pasted screenshot of a message\nwith a second line\nand a third")
	file.Page(pdftest.Lines(typed)+scantest.Place(screenshot, 100, 400), "")
	file.Page(pdftest.Lines(typed)+pdftest.Outlines("drawn as outlines", 100, 400, 14), "")
	own := strings.ReplaceAll(typed, "\n", " ")
	newBench(t, file.Bytes()).finish("", "", own+" a pasted screenshot of a message with a second line and a third",
		own+" drawn as outlines")
}

func TestALanguageThatIsNotSetIsFlagged(t *testing.T) {
	const russian = "Поставщик обязуется доставить груз до пятницы\nи уведомить покупателя о любой задержке\n" +
		"Платежи будут получены в следующем году"
	b := newBench(t, scantest.PNG(scantest.Draw(russian)))
	must(t, b.recognise(t.Context()))
	if record := b.row().Item.Record; record.Exception != evidence.NeedsOCR || !strings.Contains(record.Detail, "ocr.languages") ||
		!record.OCR {
		t.Errorf("got %q: %s", record.Exception, record.Detail)
	}
}

func TestDamagedMetadataDoesNotKeepAScanFromOCR(t *testing.T) {
	const afterHeader, wrongCRC = 33, "\x00\x00\x00\x07tEXtTitle\x00x\x00\x00\x00\x00"
	scan := scantest.Draw("still legible")
	file := slices.Insert(scantest.PNG(scan), afterHeader, []byte(wrongCRC)...)
	newBench(t, file).finish(evidence.Partial, "metadata is damaged", "still legible", "Title: x")
}

func sheets(n int) (file []byte, pages []string) {
	var b pdftest.Builder
	for i, ordinal := range strings.Fields("first second third fourth fifth sixth")[:n] {
		pages = append(pages, "the "+ordinal+" sheet")
		scantest.Page(&b, scantest.Draw(pages[i]), 1, "BT /F 8 Tf 3 Tr 2 2 Td (own) Tj ET")
		pages[i] = "own " + pages[i]
	}
	return b.Bytes(), pages
}

func TestAPageThatFailsKeepsTheRest(t *testing.T) {
	t.Run("in the renderer", func(t *testing.T) {
		file, pages := sheets(3)
		b := newBench(t, file)
		b.beforePage = func(index int) error {
			if index == 1 {
				return &extract.Breakdown{Code: evidence.Timeout, Detail: "The reader was stopped."}
			}
			return nil
		}
		b.finish(evidence.Timeout, "page 2: the reader was stopped.", pages[0], "own", pages[2])
	})
	t.Run("in Tesseract", func(t *testing.T) {
		file, pages := sheets(2)
		b, dir := newBench(t, file), t.TempDir()
		failsOnce := fmt.Sprintf("#!%s\n[ $1 = stdin ] && mkdir %q && exit 1\nexec %q \"$@\"\n", testprog.Path(t, "sh"),
			dir+"/failed", testprog.Path(t, "tesseract"))
		must(t, os.WriteFile(dir+"/tesseract", []byte(failsOnce), 0o700))
		t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
		b.finish(evidence.Crashed, "page 1: Tesseract failed", "own", pages[1])
	})
}

func TestProgressIsKept(t *testing.T) {
	file, pages := sheets(6)
	b := newBench(t, file)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	b.beforePage = func(index int) error {
		if index == 1 {
			stop()
		}
		return ctx.Err()
	}
	must(t, b.recognise(ctx))
	if row := b.row(); row.Work.Lane != evidence.OCRLane || row.Work.Holder != "" || row.Work.Attempts != 0 || row.Item.Record.OCR {
		t.Fatalf("a worker whose time was up left %+v", row.Work)
	}

	// This one fails without warning, four pages on.
	b.beforePage = func(index int) error {
		if index == 5 {
			return io.ErrClosedPipe
		}
		return nil
	}
	if b.recognise(t.Context()) == nil {
		t.Fatal("the machine's failure was not reported")
	}

	b.beforePage = nil
	b.finish("", "", pages...)
	if !slices.Equal(b.drawn, []int{0, 1, 2, 3, 4, 5}) {
		t.Errorf("the pages drawn were %v", b.drawn)
	}
	if progress := b.row().Item.Recognised; progress != (ledger.OCRProgress{}) {
		t.Errorf("the row still holds %+v", progress)
	}
}

func TestWhatIsMissingCanBeInstalledLater(t *testing.T) {
	file, pages := sheets(1)
	b, path := newBench(t, file), os.Getenv("PATH")
	retry := func() {
		_, err := b.p.Operator().Retry(t.Context(), pipeline.Selection{Exceptions: []evidence.Exception{evidence.NeedsOCR}}, "installed")
		must(t, err)
		must(t, b.p.Handle(t.Context(), evidence.IngestLane, queue.Message{ID: b.id}))
	}
	t.Setenv("PATH", t.TempDir())
	b.finish(evidence.NeedsOCR, "Tesseract was not found; install it", "own")

	t.Setenv("PATH", path)
	must(t, b.p.Operator().Configure(t.Context(), map[string]string{"ocr.languages": "eng,absent"}, nil))
	retry()
	b.finish(evidence.NeedsOCR, "tesseract-ocr-absent", "own")

	must(t, b.p.Operator().Configure(t.Context(), nil, []string{"ocr.languages"}))
	retry()
	b.finish("", "", pages...)
}
