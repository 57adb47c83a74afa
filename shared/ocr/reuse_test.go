package ocr_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/image/raster/scantest"
	"custody/shared/ocr"
	"custody/shared/pipeline"
	"custody/shared/testkit/testprog"
)

// countReadings puts a Tesseract on the PATH that counts the pictures that it is shown.
// It calls itself by the version in the file that is returned.
func countReadings(t *testing.T) (readings func() int, versionFile string) {
	dir := t.TempDir()
	tally, versionFile := filepath.Join(dir, "tally"), filepath.Join(dir, "version")
	script := fmt.Sprintf("#!%s\n[ $1 = --version ] && exec cat %q\n[ $1 = stdin ] && echo >> %q\nexec %q \"$@\"\n",
		testprog.Path(t, "sh"), versionFile, tally, testprog.Path(t, "tesseract"))
	must(t, os.WriteFile(filepath.Join(dir, "tesseract"), []byte(script), 0o700))
	must(t, os.WriteFile(tally, nil, 0o600))
	must(t, os.WriteFile(versionFile, []byte("first"), 0o600))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() int {
		lines, err := os.ReadFile(tally)
		must(t, err)
		return strings.Count(string(lines), "\n")
	}, versionFile
}

// add makes another file the bench's item, and takes it through ingest.
func (b *bench) add(name string, file []byte) evidence.ItemID {
	ctx := b.t.Context()
	version, err := b.matter.Evidence.Put(ctx, "c/"+name, store.Bytes(file), store.Notes{OCR: "on"})
	must(b.t, err)
	must(b.t, b.p.Intake().Receive(ctx, store.Listing{Key: "c/" + name, Versions: []string{version}}, nil))
	must(b.t, b.p.Intake().Close(ctx, "c"))
	b.id = evidence.RootID("c", name)
	must(b.t, b.p.Handle(ctx, evidence.IngestLane, queue.Message{ID: b.id}))
	return b.id
}

// restart gives the bench another worker, which shares only the matter with the last.
func (b *bench) restart() {
	b.p = pipeline.New(b.matter, pipeline.Config{Actor: "test"}).Worker(pipeline.Stages{
		evidence.IngestLane: pipeline.Extraction(b.Extractor),
		evidence.OCRLane:    ocr.Stage(b.Extractor),
	})
}

func TestAPictureIsRecognisedOnce(t *testing.T) {
	const words = "the same banner again"
	banner := scantest.PNG(scantest.Draw(words))
	readings, versionFile := countReadings(t)
	b := newBench(t, banner)
	b.restart()
	var group errgroup.Group
	for _, id := range []evidence.ItemID{evidence.RootID("c", "file"), b.add("second", banner), b.add("third", banner)} {
		group.Go(func() error { return b.p.Handle(t.Context(), evidence.OCRLane, queue.Message{ID: id}) })
	}
	must(t, group.Wait())
	first := b.finish("", "", words)
	if readings() != 1 {
		t.Fatalf("three copies at once were read %d times", readings())
	}

	for _, test := range []struct {
		name     string
		change   func()
		readings int
	}{
		{name: "by another worker", change: func() {}},
		{name: "after its result was damaged", readings: 1, change: func() {
			for key, err := range b.matter.Derived.Keys(t.Context(), "ocr/", "") {
				must(t, err)
				data, err := store.ReadAll(t.Context(), b.matter.Derived, key)
				must(t, err)
				data[len(data)-6] ^= 1
				must(t, b.matter.Derived.Put(t.Context(), key, store.Bytes(data)))
			}
		}},
		{name: "once that is mended", change: func() {}},
		{name: "with another setting", readings: 1, change: func() {
			must(t, b.p.Operator().Configure(t.Context(), map[string]string{"ocr.time": "9m"}, nil))
		}},
		{name: "by another version", readings: 1, change: func() { must(t, os.WriteFile(versionFile, []byte("second"), 0o600)) }},
	} {
		before := readings()
		test.change()
		b.restart()
		b.add(test.name, banner)
		record := b.finish("", "", words)
		if readings()-before != test.readings || record.TextSHA256 != first.TextSHA256 || *record.OCRConfidence != *first.OCRConfidence {
			t.Errorf("%s it was read %d times, and gave %+v", test.name, readings()-before, record)
		}
	}

	b.add("another picture", scantest.PNG(scantest.Draw("the same banner twice")))
	b.finish("", "", "the same banner twice")
}

func TestRetryRebuildsALostTextFromWhatWasRecognised(t *testing.T) {
	readings, _ := countReadings(t)
	b := newBench(t, scantest.PNG(scantest.Draw("lost and found")))
	record := b.finish("", "", "lost and found")
	before := readings()
	must(t, b.matter.Derived.Delete(t.Context(), store.BlobKey(record.TextSHA256)))
	_, err := b.p.Operator().Retry(t.Context(), pipeline.Selection{Damaged: true}, "")
	must(t, err)
	must(t, b.p.Handle(t.Context(), evidence.IngestLane, queue.Message{ID: b.id}))
	b.finish("", "", "lost and found")
	if readings() != before {
		t.Error("the picture was recognised again")
	}
}
