package production_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/handover/options"
	"custody/shared/production"
	"custody/shared/production/pageimage"
	"custody/shared/production/plan"
	"custody/shared/production/record"
	"custody/shared/production/redaction"
	"custody/shared/testkit/testprog"
)

func smallPDF(pages ...string) string {
	var b pdftest.Builder
	for _, text := range pages {
		b.Page(pdftest.Lines(text), "/CropBox[60 660 350 740]")
	}
	return string(b.Bytes())
}

// family is DOC00000001 to 3, followed by a PDF of two pages.
func family() map[string]string {
	return map[string]string{
		"ann/a.eml": mail("parentword", "first.txt", "firstword", "second.csv", "secondword,1\nx,2\ny,3"),
		"bob/b.pdf": smallPDF("looseword 123-45-6789", "Another page"),
	}
}

func TestNumbersFamiliesAndSecrets(t *testing.T) {
	b := newBench(t, family())
	// Each document has the index of its family's head, and words that only it may show.
	documents := []struct {
		head  int
		words []string
	}{
		{head: 0, words: []string{"parentword", "a.eml"}},
		{head: 0, words: []string{"firstword", "first.txt", string(evidence.SumSHA256([]byte("firstword")))}},
		{head: 0, words: []string{"secondword", "second.csv"}},
		{head: 3, words: []string{"looseword", "b.pdf", string(evidence.RootID("c", "bob/b.pdf"))}},
	}
	choices := []string{"", "produce", "native", "withhold"}
	if _, err := exec.LookPath("tesseract"); err == nil {
		choices = append(choices, "redact")
	} else {
		t.Log("Tesseract is not installed, so nothing is redacted")
	}
	next := 1
	rapid.Check(t, func(rt *rapid.T) {
		treatments := rapid.SliceOfN(rapid.SampledFrom(choices), 4, 4).Draw(rt, "treatments")
		if strings.Join(treatments, "") == "" {
			treatments[0] = "native"
		}
		var list string
		named := map[int]bool{}
		for i, treatment := range treatments {
			if treatment != "" {
				list += fmt.Sprintf("DOC%08d,%s,Set %d\n", i+1, treatment, next)
				named[documents[i].head] = true
			}
		}
		options := b.options(list)
		options.RulesFile = []byte("rules: [{id: secret, terms: [parentword, firstword, secondword, looseword], reason: Private}]")
		result := b.produce(options)
		if result.Held.Count > 0 {
			b.decideAll()
			result = b.produce(options)
		}
		volume := result.Production.LoadFile()
		files := filesIn(t, options.Out)
		rows := readDAT(t, files[volume])
		if place := placeOf(t, files, "DOC0"); place != "" {
			rt.Fatalf("%s has a control number", place)
		}
		var begin string
		for i, d := range documents {
			if !named[d.head] {
				continue
			}
			row := rows[0]
			rows = rows[1:]
			pages, _ := strconv.Atoi(row["PageCount"])
			if row["BegBates"] != fmt.Sprintf("ABC%06d", next) || row["EndBates"] != fmt.Sprintf("ABC%06d", next+pages-1) {
				rt.Fatalf("the next number is %d, and the row is %v", next, row)
			}
			next += pages
			if d.head == i {
				begin = row["BegBates"]
			}
			if last := i >= 2; row["BegAttach"] != begin || last != (row["EndAttach"] == row["EndBates"]) {
				rt.Fatalf("the family is broken at %v", row)
			}
			hidden := d.words[:0]
			switch row["Treatment"] {
			case "withhold", "redact":
				hidden = d.words
			case "placeholder":
				hidden = d.words[:1]
				if treatments[i] == "" {
					hidden = d.words
				}
			default:
				if placeOf(t, files, d.words[0]) == "" {
					rt.Fatalf("%q was not produced", d.words[0])
				}
			}
			keptBack := treatments[i] == "withhold" || treatments[i] == "redact"
			if (keptBack || row["Treatment"] == "withhold") && row["Treatment"] != treatments[i] ||
				treatments[i] == "" && row["Treatment"] != "placeholder" {
				rt.Fatalf("%q went out as %v", treatments[i], row)
			}
			for _, word := range hidden {
				if place := placeOf(t, files, word); place != "" {
					rt.Fatalf("%s has %q", place, word)
				}
			}
		}
		if len(rows) > 0 {
			rt.Fatalf("these rows were not asked for: %v", rows)
		}
	})
}

func TestTIFFsAndLoadFilesReadBack(t *testing.T) {
	tiffinfo := testprog.Path(t, "tiffinfo")
	b := newBench(t, family())
	options := b.options("DOC00000001,,Confidential\nDOC00000002,withhold,,Attorney-client\nDOC00000003\nDOC00000004\n")
	options.Images = pageimage.TIFF
	b.produce(options)
	files := filesIn(t, options.Out)
	lines, err := csv.NewReader(bytes.NewReader(files["PROD001.opt"])).ReadAll()
	must(t, err)
	var counts []string
	for i, line := range lines {
		counts = append(counts, line[3]+line[6])
		said, err := exec.Command(tiffinfo, "-D", filepath.Join(options.Out, strings.ReplaceAll(line[2], `\`, "/"))).CombinedOutput()
		sound := err == nil && bytes.Contains(said, []byte("CCITT Group 4")) && !bytes.Contains(said, []byte("Fax4Decode"))
		if !sound || line[0] != fmt.Sprintf("ABC%06d", i+1) {
			t.Errorf("%q: %v\n%s", line, err, said)
		}
	}
	if got := strings.Join(counts, ","); got != "Y1,Y1,Y1,Y2," {
		t.Errorf("the Opticon file's page counts are %q", got)
	}
	rows := readDAT(t, files["PROD001.dat"])
	if rows[0]["TimeSent"] != "04:38:00" || rows[0]["SHA256"] != "" || rows[2]["NativePath"] != `.\NATIVES\0001\ABC000003.csv` {
		t.Errorf("got %v", rows)
	}
	if text := files["TEXT/0001/ABC000001.txt"]; !bytes.Contains(text, []byte("Sent: 2001-06-06T04:38:00-05:00")) {
		t.Errorf("the mail's text is %q", text)
	}
	if log := filesIn(t, options.Private)["privilege-log.csv"]; !bytes.Contains(log, []byte(`"DOC00000002","withhold","Attorney-client"`)) {
		t.Errorf("the privilege log is %s", log)
	}
	if id, err := production.FindBates(t.Context(), b.Matter, "abc000005"); id != evidence.RootID("c", "bob/b.pdf") {
		t.Errorf("the last page is of %q, %v", id, err)
	}
}

func TestTextFilesFollowTheDeliverysByteOrderMark(t *testing.T) {
	for wanted, marks := range map[bool]int{false: 0, true: 1} {
		b := newUndeliveredBench(t, family())
		agreed := options.Default()
		agreed.TextBOM = wanted
		b.deliverWith(agreed)
		request := b.options("DOC00000001\nDOC00000002,withhold,,Attorney-client\nDOC00000003\n")
		b.produce(request)
		texts := filesIn(t, filepath.Join(request.Out, "TEXT"))
		if len(texts) != 3 {
			t.Fatalf("there are %d text files", len(texts))
		}
		mark := []byte("\uFEFF")
		for name, text := range texts {
			if bytes.HasPrefix(text, mark) != wanted || bytes.Count(text, mark) != marks {
				t.Errorf("with --text-bom=%v, %s is %q", wanted, name, text)
			}
		}
	}
}

func TestUnknownNumbersAreNamedBeforeAnyWork(t *testing.T) {
	b := newBench(t, family())
	_, err := b.try(b.options("DOC00000077\nDOC00000001\nDOC00000099\n"))
	refusal, ok := errors.AsType[*production.Refusal](err)
	if !ok || !strings.Contains(refusal.Why, "DOC00000077") || !strings.Contains(refusal.Why, "line 4") {
		t.Errorf("got %v", err)
	}
	for row := range b.Table.Rows(t.Context(), redaction.ImagingClass, redaction.BatesClass) {
		t.Errorf("there is a row of the class %s", row.Class)
	}
}

func TestAWithdrawnDocumentIsAPlaceholder(t *testing.T) {
	b := newBench(t, family())
	_, err := b.worker.Update(t.Context(), evidence.RootID("c", "bob/b.pdf"), func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Record.Withdrawn = "The wrong client's."
		return nil, nil
	})
	must(t, err)
	options := b.options("DOC00000004,native\n")
	if result := b.produce(options); result.Failed.Count != 1 || placeOf(t, filesIn(t, options.Out), "looseword") != "" {
		t.Errorf("got %+v", result)
	}
}

func TestRepeating(t *testing.T) {
	b := newBench(t, family())
	options := b.options("DOC00000004\n")
	stopped := errors.New("stopped")
	options.Prove = func(context.Context, string) error { return stopped }
	if _, err := b.try(options); !errors.Is(err, stopped) || filesIn(t, options.Out)["PROD001.dat"] != nil {
		t.Fatalf("got %v, or a folder that looks finished", err)
	}
	options.Prove = nil
	if result := b.produce(options); result.Production.BegBates != "ABC000001" {
		t.Fatalf("after an interruption, got %+v", result.Production)
	}
	t.Run("another folder gets the same bytes", func(t *testing.T) {
		again := b.options("doc00000004\n")
		if !b.produce(again).Repeated || !maps.EqualFunc(filesIn(t, options.Out), filesIn(t, again.Out), bytes.Equal) {
			t.Error("the copy differs")
		}
	})
	t.Run("Finder's files are passed over", func(t *testing.T) {
		must(t, os.WriteFile(filepath.Join(options.Out, ".DS_Store"), nil, 0o600))
		if !b.produce(options).Present {
			t.Error("it was written again")
		}
	})
	t.Run("a changed file fails the check", func(t *testing.T) {
		must(t, os.WriteFile(filepath.Join(options.Out, "TEXT/0001/ABC000001.txt"), nil, 0o600))
		if _, err := b.try(options); !errors.Is(err, production.ErrCheck) {
			t.Errorf("got %v", err)
		}
	})
}

func TestClawbackAlsoReplacesTheNativeThatHeldIt(t *testing.T) {
	b := newBench(t, family())
	first := b.options("DOC00000001,native\nDOC00000002\nDOC00000003\nDOC00000004\n")
	b.produce(first)
	options := b.options("DOC00000002,withhold\nDOC00000004,withhold\n")
	options.Replace = true
	b.produce(options)
	files := filesIn(t, options.Out)
	var got []string
	for _, row := range readDAT(t, files["PROD002-overlay.dat"]) {
		got = append(got, row["BegBates"]+" "+row["EndBates"]+" "+row["Treatment"])
	}
	want := "ABC000001 ABC000001 placeholder, ABC000002 ABC000002 withhold, ABC000004 ABC000005 withhold"
	if strings.Join(got, ", ") != want || placeOf(t, files, "firstword") != "" {
		t.Errorf("got %q", got)
	}
	outcomes := map[string]record.Outcome{}
	for d, err := range production.Dispositions(t.Context(), b.Matter) {
		must(t, err)
		outcomes[d.BegBates] = d.Outcome
	}
	wantOutcomes := map[string]record.Outcome{
		"ABC000001": record.Failed, "ABC000002": record.Withheld, "ABC000003": record.Native, "ABC000004": record.Withheld,
	}
	if !maps.Equal(outcomes, wantOutcomes) {
		t.Errorf("the dispositions are %v", outcomes)
	}
	first.Out = filepath.Join(t.TempDir(), "copy")
	if _, err := b.try(first); err == nil || !strings.Contains(err.Error(), "disclose them again") {
		t.Errorf("a new copy of the first production gave %v", err)
	}
}

// decide accepts every box of the one held document, and draws some more on its first page.
func (b *bench) decide(drawn ...plan.Drawn) evidence.ItemID {
	ctx := b.t.Context()
	jobs := redaction.NewJobs(b.Matter, b.worker.WorkList)
	held, err := jobs.Held(ctx)
	if err != nil || len(held) != 1 {
		b.t.Fatalf("%d documents are held, %v", len(held), err)
	}
	b.accept(jobs, held[0], drawn)
	return held[0].ID
}

// decideAll accepts every box of every held document.
func (b *bench) decideAll() {
	jobs := redaction.NewJobs(b.Matter, b.worker.WorkList)
	held, err := jobs.Held(b.t.Context())
	must(b.t, err)
	for _, job := range held {
		b.accept(jobs, job, nil)
	}
}

func (b *bench) accept(jobs *redaction.Jobs, job *redaction.Job, drawn []plan.Drawn) {
	ctx := b.t.Context()
	p, err := jobs.Vault.Plan(ctx, job)
	must(b.t, err)
	decision := plan.Decision{Source: job.Source, Plan: job.Plan}
	for i, page := range p.Pages {
		answer := plan.PageDecision{Page: i}
		for range page.Boxes {
			answer.Accepted = append(answer.Accepted, true)
		}
		decision.Pages = append(decision.Pages, answer)
	}
	decision.Pages[0].Drawn = drawn
	must(b.t, jobs.Decide(ctx, job.ID, decision))
}

func TestRedactionIsReviewedServedAndCorrected(t *testing.T) {
	testprog.Path(t, "tesseract")
	b := newBench(t, family())
	options := b.options("DOC00000004,redact,Confidential\n")
	options.RulesFile = []byte("rules: [{preset: ssn}]")
	if result := b.produce(options); result.Held.Count != 1 || result.Production != nil {
		t.Fatalf("before the review, got %+v", result)
	}
	id := b.decide()
	b.produce(options)
	files := filesIn(t, options.Out)
	source := string(evidence.SumSHA256([]byte(family()["bob/b.pdf"])))
	for _, secret := range []string{"6789", "bob", source} {
		if place := placeOf(t, files, secret); place != "" {
			t.Errorf("%s has %q", place, secret)
		}
	}
	if placeOf(t, files, "looseword") == "" {
		t.Error("the word beside the box is gone")
	}
	if err := redaction.NewJobs(b.Matter, b.worker.WorkList).Reopen(t.Context(), id); !errors.Is(err, redaction.ErrServed) {
		t.Errorf("reopening what was served gave %v", err)
	}

	correction := b.options("DOC00000004,redact\n")
	correction.Replace = true
	correction.Images = pageimage.TIFF
	b.produce(correction)
	b.decide(plan.Drawn{At: plan.Rect{0, 0, 320, 200}, Reason: "Privileged"})
	b.produce(correction)
	files = filesIn(t, correction.Out)
	if files["IMAGES/0001/ABC000002.tif"] == nil || placeOf(t, files, "looseword")+placeOf(t, files, "6789") != "" {
		t.Errorf("the correction's text is %q", files["TEXT/0001/ABC000001.txt"])
	}

	afresh := b.options("DOC00000004,redact\n")
	afresh.Replace = true
	afresh.RulesFile = []byte("rules: [{preset: ssn}, {preset: card}]")
	if held := b.produce(afresh).Held; held.Count != 1 || !strings.Contains(held.Examples[0].Text, "must be drawn again") {
		t.Errorf("a review that lacks the drawn box was announced as %+v", held)
	}
}

func TestARestartedReviewIsAnnounced(t *testing.T) {
	testprog.Path(t, "tesseract")
	b := newBench(t, family())
	detailOf := func(attachment string) string {
		held := b.produce(b.options("DOC00000001,redact\nDOC00000002," + attachment + "\n")).Held
		if held.Count != 1 {
			t.Fatalf("got %+v", held)
		}
		return held.Examples[0].Text
	}
	const warning = "must be drawn again"
	if detail := detailOf("native"); strings.Contains(detail, warning) {
		t.Errorf("the first review is announced as %q", detail)
	}
	b.decide(plan.Drawn{At: plan.Rect{0, 0, 320, 200}, Reason: "Privileged"})
	if detail := detailOf("withhold"); !strings.Contains(detail, warning) {
		t.Errorf("the second review is announced as %q", detail)
	}
}

func TestPresentationsAndSpreadsheetsAreDrawn(t *testing.T) {
	testprog.Path(t, "soffice")
	pdftoppm := testprog.Path(t, "pdftoppm")
	tesseract := testprog.Path(t, "tesseract")
	for _, c := range []struct{ name, file, shows string }{
		{name: "a presentation", file: "briefing.pptx", shows: "Change the locks"},
		{name: "a spreadsheet", file: "ledger.xlsx", shows: "1,250.50"},
	} {
		t.Run(c.name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join("..", "extract", "office", "testdata", c.file))
			must(t, err)
			b := newBench(t, map[string]string{c.file: string(data)})
			options := b.options("DOC00000001\n")
			options.DrawSpreadsheets = true
			if result := b.produce(options); result.Production.Counts[record.Produced] != 1 {
				t.Fatalf("got %+v", result)
			}
			page := filepath.Join(t.TempDir(), "page")
			images := filepath.Join(options.Out, "IMAGES", "0001", "ABC000001.pdf")
			must(t, exec.CommandContext(t.Context(), pdftoppm, "-gray", "-r", "130", "-singlefile", images, page).Run())
			// One threshold for the whole slide would lose the words on its blue boxes.
			read := exec.CommandContext(t.Context(), tesseract, page+".pgm", "-", "--psm", "11", "-c", "thresholding_method=2")
			read.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
			words, err := read.Output()
			if err != nil || !bytes.Contains(words, []byte(c.shows)) {
				t.Errorf("its first page reads %q, %v", words, err)
			}
		})
	}
}
