package redaction_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
	"custody/shared/pipeline"
	"custody/shared/production"
	"custody/shared/production/plan"
	"custody/shared/production/redaction"
	"custody/shared/production/rules"
	"custody/shared/testkit/testprog"
)

// pool is shared because starting PDFium takes longer than a small page.
var pool = subprocess.NewPool(subprocess.Config{Size: 1})

func TestMain(m *testing.M) {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(readers.All()))
	}
	status := m.Run()
	_ = pool.Close()
	os.Exit(status)
}

const (
	ssn       = "123-45-6789"
	rulesFile = `rules:
  - {id: ssn, pattern: '\d{3}-\d{2}-\d{4}', reason: Personal identifier}
  - {id: project, terms: [Bluebird, 青い鳥], reason: Privileged}
  - {id: card, pattern: 'card (\d{4} \d{4}) \d{4}', reason: Financial account}
`
	// small crops a page to the first few of pdftest's lines, which keeps OCR cheap.
	small = "/CropBox[60 660 350 740]"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func smallPDF(pages ...string) []byte {
	var b pdftest.Builder
	for _, text := range pages {
		b.Page(pdftest.Lines(text), small)
	}
	return b.Bytes()
}

// A bench is a matter in memory, whose work is done only when a test says so.
type bench struct {
	*matter.Matter
	t     *testing.T
	work  *pipeline.Worker
	jobs  *redaction.Jobs
	log   bytes.Buffer
	out   string
	rules string
}

func newBench(t *testing.T, files map[string][]byte) *bench {
	t.Helper()
	testprog.Path(t, "tesseract")
	b := &bench{Matter: mattertest.New(t), t: t, rules: rulesFile, out: filepath.Join(t.TempDir(), "out")}
	b.work = pipeline.New(b.Matter, pipeline.Config{
		Actor: "tester", Log: slog.New(slog.NewJSONHandler(&b.log, nil)),
	}).Worker(pipeline.Stages{evidence.IngestLane: pipeline.Extraction(pool), evidence.RedactLane: redaction.Stage(pool)})
	b.jobs = redaction.NewJobs(b.Matter, b.work.WorkList)
	for name, data := range files {
		key := store.EvidenceKey("c", name)
		_, err := b.Evidence.Put(t.Context(), key, store.Bytes(data), store.Notes{SHA256: evidence.SumSHA256(data)})
		must(t, err)
		must(t, b.work.Handle(t.Context(), evidence.IngestLane, queue.Message{Key: key}))
	}
	must(t, b.drain())
	return b
}

// drain works until nothing is ready, or something fails.
func (b *bench) drain() error {
	for moved := true; moved; {
		moved = false
		for ticket, err := range b.Table.Open(b.t.Context()) {
			if err == nil && ticket.Parked == "" && !ticket.Leased {
				moved, err = true, b.work.Handle(b.t.Context(), ticket.Lane, queue.Message{ID: ticket.ID})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// request starts a production.
func (b *bench) request(start int64, names ...string) *production.Redaction {
	b.t.Helper()
	set, err := rules.Parse([]byte(b.rules))
	must(b.t, err)
	p := &production.Redaction{Matter: b.Matter, Rules: set, RulesFile: []byte(b.rules), Start: redaction.Bates{Prefix: "ABC", First: start}}
	b.t.Cleanup(func() { _ = p.Close() })
	var ids []string
	for _, name := range names {
		ids = append(ids, string(evidence.RootID("c", name)))
	}
	must(b.t, p.Select(b.t.Context(), ids, b.Defaults.ReviewPageConfidence))
	must(b.t, p.Request(b.t.Context(), b.work.WorkList))
	return p
}

// number takes a production as far as its burning.
func (b *bench) number(start int64, names ...string) *production.Redaction {
	b.t.Helper()
	p := b.request(start, names...)
	must(b.t, b.drain())
	must(b.t, p.Number(b.t.Context(), b.work.WorkList))
	return p
}

func (b *bench) write(p *production.Redaction) *production.Summary {
	b.t.Helper()
	summary, err := p.Write(b.t.Context(), b.work.WorkList, b.out)
	must(b.t, err)
	return summary
}

// redact is `custody redact`.
func (b *bench) redact(names ...string) *production.Summary {
	b.t.Helper()
	p := b.number(1, names...)
	must(b.t, b.drain())
	return b.write(p)
}

// held returns the one held job, and a decision that accepts all of its boxes.
func (b *bench) held() (*redaction.Job, *plan.Plan, plan.Decision) {
	b.t.Helper()
	jobs, err := b.jobs.Held(b.t.Context())
	if err != nil || len(jobs) != 1 {
		b.t.Fatalf("%d jobs are held, %v", len(jobs), err)
	}
	p, err := b.jobs.Vault.Plan(b.t.Context(), jobs[0])
	must(b.t, err)
	decision := plan.Decision{Source: jobs[0].Source, Plan: jobs[0].Plan}
	for _, page := range p.HeldPages() {
		decision.Pages = append(decision.Pages, plan.PageDecision{Page: page, Accepted: slices.Repeat([]bool{true}, len(p.Pages[page].Boxes))})
	}
	return jobs[0], p, decision
}

// files returns what is in the output folder.
func (b *bench) files() map[string][]byte {
	files := map[string][]byte{}
	must(b.t, fs.WalkDir(os.DirFS(b.out), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(b.out, path))
		}
		return err
	}))
	return files
}

func (b *bench) keys(prefix string) (keys []string) {
	for key, err := range b.Derived.Keys(b.t.Context(), prefix, "") {
		must(b.t, err)
		keys = append(keys, key)
	}
	return keys
}

// events returns every redaction event of these types, or of all.
func (b *bench) events(types ...ledger.EventType) (all []*ledger.Event) {
	for row, err := range b.Table.Rows(b.t.Context(), redaction.Class) {
		must(b.t, err)
		for entry, err := range b.Table.Events(b.t.Context(), row.ID) {
			must(b.t, err)
			event, err := ledger.DecodeEvent(entry.JSON)
			must(b.t, err)
			if len(types) == 0 || slices.Contains(types, event.Type) {
				all = append(all, event)
			}
		}
	}
	return all
}

func run(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(testprog.Path(t, program), args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(input), &stderr, append(os.Environ(), "OMP_THREAD_LIMIT=1")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%.500s", program, err, &stderr, out)
	}
	return out
}

// scan returns a PDF's first page as Poppler draws it.
func scan(t *testing.T, pdf []byte, dpi int) (file []byte, pixels image.Image) {
	file = run(t, pdf, "pdftoppm", "-png", "-gray", "-cropbox", "-singlefile", "-r", fmt.Sprint(dpi), "-")
	pixels, err := png.Decode(bytes.NewReader(file))
	must(t, err)
	return file, pixels
}

// withoutBoxes whitens the long runs of dark in a PGM file. A black box makes
// Tesseract give up on what is beside it, whether neighbour or remnant.
func withoutBoxes(picture []byte) []byte {
	const longerThanALetter = 60
	pixels, start := bytes.SplitN(picture, []byte("\n"), 4)[3], 0
	for at, grey := range pixels {
		if grey < 250 {
			continue
		}
		if run := pixels[start:at]; len(run) > longerThanALetter && slices.Max(run[2:len(run)-2])-slices.Min(run[2:len(run)-2]) < 8 {
			copy(run, bytes.Repeat([]byte{255}, len(run)))
		}
		start = at + 1
	}
	return picture
}

// judge has other programs look for each secret in the first document's text,
// bytes and pixels, and for each neighbour in its text and pixels.
func (b *bench) judge(secrets, neighbours []string) {
	t, files := b.t, b.files()
	t.Helper()
	const name = "IMAGES/0001/ABC000001.pdf"
	path := filepath.Join(b.out, name)
	if files[name] == nil {
		t.Fatalf("the output has only %q", slices.Sorted(maps.Keys(files)))
	}
	run(t, nil, "qpdf", "--check", path)
	var seen []byte
	for page := range bytes.Count(files[name], []byte("/Type/Page/")) {
		picture := run(t, nil, "pdftoppm", "-gray", "-r", "300", "-singlefile", "-f", fmt.Sprint(page+1), path)
		seen = append(seen, run(t, withoutBoxes(picture), "tesseract", "stdin", "stdout", "--psm", "6", "--dpi", "300")...)
	}
	readable := map[string][]byte{
		"pdftotext": run(t, nil, "pdftotext", path, "-"), "Tesseract": seen, "the text file": files["TEXT/0001/ABC000001.txt"],
	}
	for judge, text := range readable {
		for _, neighbour := range neighbours {
			if !bytes.Contains(text, []byte(neighbour)) {
				t.Errorf("%s lacks %q:\n%s", judge, neighbour, text)
			}
		}
	}
	if !bytes.Contains(readable["pdftotext"], []byte("ABC000001")) {
		t.Error("the page has no Bates number")
	}
	maps.Copy(files, readable)
	files["qpdf"] = run(t, nil, "qpdf", "--qdf", "--object-streams=disable", "--stream-data=uncompress", path, "-")
	for place, data := range files {
		for _, secret := range secrets {
			if bytes.Contains(data, []byte(secret)) || place == "qpdf" && bytes.Contains(data, fmt.Appendf(nil, "%x", secret)) {
				t.Errorf("%s has %q", place, secret)
			}
		}
	}
}
