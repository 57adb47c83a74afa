package production_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
	"custody/shared/handover"
	"custody/shared/handover/options"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
	"custody/shared/pipeline"
	"custody/shared/production"
	"custody/shared/production/pageimage"
	"custody/shared/production/redaction"
)

// pool is shared because starting PDFium takes longer than a small page.
var pool = subprocess.NewPool(subprocess.Config{Size: 1})

func TestMain(m *testing.M) {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(readers.All()))
	}
	// The command line is read later, and can ask for more.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "12", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	status := m.Run()
	_ = pool.Close()
	os.Exit(status)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A bench is a matter in memory that has been processed and delivered.
type bench struct {
	*matter.Matter
	t      testing.TB
	worker *pipeline.Worker
}

// newBench delivers the files with these fields, or else with the default ones.
func newBench(t testing.TB, files map[string]string, fields ...string) *bench {
	t.Helper()
	b := newUndeliveredBench(t, files)
	b.deliver(fields...)
	return b
}

func newUndeliveredBench(t testing.TB, files map[string]string) *bench {
	t.Helper()
	ctx := t.Context()
	b := &bench{Matter: mattertest.New(t), t: t}
	b.worker = b.newWorker()
	for name, data := range files {
		key := store.EvidenceKey("c", name)
		_, err := b.Evidence.Put(ctx, key, store.Bytes([]byte(data)), store.Notes{SHA256: evidence.SumSHA256([]byte(data)), OCR: "off"})
		must(t, err)
		must(t, b.worker.Handle(ctx, evidence.IngestLane, queue.Message{Key: key}))
	}
	must(t, b.work(ctx, func(ctx context.Context, list *pipeline.WorkList) error { return list.Intake().Close(ctx, "c") }))
	return b
}

func (b *bench) newWorker() *pipeline.Worker {
	stages := pipeline.Stages{evidence.IngestLane: pipeline.Extraction(pool), evidence.RedactLane: redaction.Stage(pool)}
	return pipeline.New(b.Matter, pipeline.Config{Actor: "tester"}).Worker(stages)
}

func (b *bench) deliver(fields ...string) {
	agreed := options.Default()
	agreed.TimeZone = "America/Chicago"
	if len(fields) > 0 {
		agreed.Fields = fields
	}
	b.deliverWith(agreed)
}

func (b *bench) deliverWith(agreed options.Options) {
	t := b.t
	ctx := t.Context()
	snapshot, err := handover.Open(ctx, b.Matter, "test", nil)
	must(t, err)
	_, err = snapshot.Deliver(ctx, handover.Order{Out: filepath.Join(t.TempDir(), "volume"), Options: agreed, Actor: "tester"})
	must(t, err)
}

// work calls start, and then works until nothing is ready.
func (b *bench) work(ctx context.Context, start func(context.Context, *pipeline.WorkList) error) error {
	if err := start(ctx, b.worker.WorkList); err != nil {
		return err
	}
	for moved := true; moved; {
		moved = false
		for ticket, err := range b.Table.Open(ctx) {
			if err == nil && ticket.Parked == "" && !ticket.Leased {
				moved = true
				err = b.worker.Handle(ctx, ticket.Lane, queue.Message{ID: ticket.ID})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// options returns a request for a list's rows, into a new folder.
func (b *bench) options(rows string) production.Options {
	dir := b.t.TempDir()
	return production.Options{
		List: strings.NewReader("ControlNumber,Treatment,Legend,Reason\n" + rows), Start: redaction.Bates{Prefix: "ABC", First: 1},
		Images: pageimage.PDF, Out: filepath.Join(dir, "out"), Private: filepath.Join(dir, "private"),
	}
}

func (b *bench) try(o production.Options) (*production.Result, error) {
	_, err := o.List.(io.Seeker).Seek(0, io.SeekStart)
	must(b.t, err)
	return production.Produce(b.t.Context(), production.Runner{Matter: b.Matter, WorkList: b.worker.WorkList, Work: b.work}, o)
}

func (b *bench) produce(o production.Options) *production.Result {
	b.t.Helper()
	result, err := b.try(o)
	must(b.t, err)
	return result
}

// mail returns a message whose attachments are plain text, each given as a name and then its words.
func mail(body string, attachments ...string) string {
	text := "From: ann@example.com\nTo: bob@example.com\nSubject: News\nDate: Wed, 06 Jun 2001 09:38:00 +0000\nMIME-Version: 1.0\n" +
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n" + body + "\n"
	for i := 0; i < len(attachments); i += 2 {
		text += fmt.Sprintf("--b\nContent-Disposition: attachment; filename=%s\n\n%s\n", attachments[i], attachments[i+1])
	}
	return text + "--b--\n"
}

func filesIn(t testing.TB, dir string) map[string][]byte {
	files := map[string][]byte{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return files
}

var pdfText = regexp.MustCompile(`<</Filter/FlateDecode/Length \d+>>\nstream\n`)

// placeOf returns a file that has a word, in its bytes or in a PDF's text, or else nothing.
func placeOf(t testing.TB, files map[string][]byte, word string) string {
	for name, data := range files {
		if bytes.Contains(data, []byte(word)) || strings.Contains(name, word) {
			return name
		}
		for _, at := range pdfText.FindAllIndex(data, -1) {
			stream, err := zlib.NewReader(bytes.NewReader(data[at[1]:]))
			must(t, err)
			content, err := io.ReadAll(stream)
			must(t, err)
			if bytes.Contains(content, fmt.Appendf(nil, "%x", word)) {
				return name
			}
		}
	}
	return ""
}

// readDAT reads a load file with encoding/csv, which shares nothing with our writer.
func readDAT(t testing.TB, data []byte) (rows []map[string]string) {
	reader := csv.NewReader(strings.NewReader(strings.NewReplacer("\uFEFF", "", `"`, `""`, "þ", `"`).Replace(string(data))))
	reader.Comma = '\x14'
	records, err := reader.ReadAll()
	must(t, err)
	for _, values := range records[1:] {
		row := map[string]string{}
		for i, heading := range records[0] {
			row[heading] = values[i]
		}
		rows = append(rows, row)
	}
	return rows
}
