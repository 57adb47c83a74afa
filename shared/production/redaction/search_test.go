package redaction_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/production"
	"custody/shared/production/redaction"
)

// withPicture returns a page with too much text of its own to be sent for OCR.
func withPicture(t *testing.T, pictured string) []byte {
	prose := strings.Repeat("This page has plenty of ordinary words of its own\n", 5)
	return onePage(scanned(t, pictured)+"1 0 0 1 0 -70 cm "+pdftest.Lines(prose), "/CropBox[60 580 350 740]")
}

func TestSearchReadsPicturesOnPagesWithText(t *testing.T) {
	b := newBench(t, map[string][]byte{"hit.pdf": withPicture(t, sentence), "clean.pdf": withPicture(t, "Nothing is here")})
	if s := b.redact(); s.Documents != 1 || len(s.Held)+len(s.Failed)+len(s.Unsearched) > 0 {
		t.Fatalf("got %+v", s)
	}
	b.judge([]string{"123-", "6789"}, []string{"Before", "after", "ordinary words"})
}

func TestSearchChoosesTheDocumentThatShowsAPicture(t *testing.T) {
	plain := docx(t, "<w:p>"+wordRun("See the picture")+"</w:p>")
	parts, err := zip.NewReader(bytes.NewReader(plain), int64(len(plain)))
	must(t, err)
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range parts.File {
		must(t, archive.Copy(part))
	}
	picture, _ := scan(t, smallPDF(sentence), 300)
	w, err := archive.Create("word/media/Bluebird.png")
	must(t, err)
	_, err = w.Write(picture)
	must(t, err)
	must(t, archive.Close())
	b := newBench(t, map[string][]byte{"memo.docx": file.Bytes()})
	if s := b.redact(); s.Documents != 2 || !bytes.Contains(b.files()["production.dat"], []byte("þmemo.docxþ")) {
		t.Errorf("got %+v", s)
	}
}

func TestEveryUnsearchedItemIsListed(t *testing.T) {
	files := map[string][]byte{}
	for i := range 25 {
		files[fmt.Sprint("unknown", i)] = append(bytes.Repeat([]byte{0, 1, 2, 0xfe, 3}, 50), byte(i))
	}
	b := newBench(t, files)
	b.redact()
	if list := b.files()["not-redacted.csv"]; bytes.Count(list, []byte("not searched in full")) != len(files) {
		t.Errorf("got %s", list)
	}
}

func TestFieldThatRepeatsAHitIsWithheld(t *testing.T) {
	b := newBench(t, map[string][]byte{"W2 123456789.pdf": smallPDF(sentence), "W2 987654321.pdf": smallPDF(sentence)})
	b.redact()
	if dat := b.files()["production.dat"]; bytes.Contains(dat, []byte("123456789")) || !bytes.Contains(dat, []byte("W2 987654321.pdf")) {
		t.Errorf("got %s", dat)
	}
}

func TestOthersFilesInTheFolderAreKept(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF(sentence)})
	for name, c := range map[string]struct {
		earlier bool
		files   []string
	}{
		"among our images":      {true, []string{"IMAGES/0001/ABC000900.pdf"}},
		"among our text":        {true, []string{"TEXT/notes/mine.txt"}},
		"another program's":     {false, []string{"redaction-log.csv", "production.dat"}},
		"beside an interrupted": {false, []string{".unfinished/x", "IMAGES/photo.jpg"}},
	} {
		b.out = t.TempDir()
		if c.earlier {
			b.redact()
			must(t, production.CheckFolder(b.out))
		}
		for _, file := range c.files {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(b.out, file)), 0o700))
			must(t, os.WriteFile(filepath.Join(b.out, file), []byte("mine"), 0o600))
		}
		p := b.number(1)
		must(t, b.drain())
		_, err := p.Write(t.Context(), b.work.WorkList, b.out)
		if kept := b.files()[c.files[len(c.files)-1]]; err == nil || string(kept) != "mine" {
			t.Errorf("%s: got %v, and the file holds %q", name, err, kept)
		}
	}
}

// naming is a store whose errors name the object, as real ones do.
type naming struct{ store.Evidence }

func (naming) Open(_ context.Context, object store.Object) (io.ReadCloser, error) {
	return nil, fmt.Errorf("reading %s: the connection was reset", object.Key)
}

func TestDeadJobNamesNoSecretAndIsTriedAgain(t *testing.T) {
	b := newBench(t, map[string][]byte{"Bluebird.pdf": smallPDF(sentence)})
	sound := b.Evidence
	b.Evidence = naming{sound}
	p := b.request(1)
	id := b.events()[0].Subject
	for range b.Defaults.Attempts {
		// The next attempt is made due now.
		_, err := b.work.Update(t.Context(), id, func(row *ledger.Row) (*ledger.Event, error) {
			row.Work.Offer(evidence.RedactLane, 0)
			return nil, nil
		})
		must(t, err)
		_ = b.work.Handle(t.Context(), evidence.RedactLane, queue.Message{ID: id})
	}
	must(t, b.work.Sweeper().DeadLetter(t.Context(), evidence.RedactLane, queue.Message{ID: id}))
	s := b.write(p)
	if len(s.Failed) != 1 || len(b.events(ledger.DeadLettered)) != 1 {
		t.Fatalf("got %+v", s)
	}
	history, err := json.Marshal(b.events())
	must(t, err)
	if said := string(history) + s.Failed[0].Why; strings.Contains(said, "Bluebird") || !strings.Contains(said, "reset") {
		t.Errorf("got %s", said)
	}
	for line := range strings.Lines(b.log.String()) {
		if strings.Contains(line, string(id)) && strings.Contains(line, "Bluebird") {
			t.Errorf("the log has %s", line)
		}
	}
	b.Evidence = sound
	if s := b.redact(); s.Documents != 1 || len(b.events(redaction.EventPublished)) != 1 {
		t.Errorf("afterwards, got %+v", s)
	}
}

func TestDottedRuleIsNotHeld(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": onePage(pdftest.Lines(sentence)+"[0.5 0.5] 0 d 1 w 70 680.5 m 340 680.5 l S", small)})
	if s := b.redact(); s.Documents != 1 {
		t.Errorf("got %+v", s)
	}
}
