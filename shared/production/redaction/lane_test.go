package redaction_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/production"
	"custody/shared/production/plan"
	"custody/shared/production/redaction"
)

func TestProduction(t *testing.T) {
	locked := pdftest.Builder{Password: "unknown"}
	locked.Page(pdftest.Lines(sentence), small)
	b := newBench(t, map[string][]byte{
		"=a Bluebird.pdf": smallPDF(sentence, "Nothing is here"), "b.pdf": smallPDF("About Bluebird today"),
		"clean.pdf": smallPDF("Nothing is here"), "list.csv": []byte("name,number\nAda," + ssn + "\n"), "locked.pdf": locked.Bytes(),
	})
	s := b.redact()
	if s.Documents != 2 || s.Last != "ABC000003" || len(s.Refused) != 1 || s.Refused[0].Path != "c/list.csv" || len(s.Unsearched) != 1 {
		t.Errorf("got %+v", s)
	}
	files := b.files()
	want := []string{"IMAGES/0001/ABC000001.pdf", "IMAGES/0001/ABC000003.pdf", "TEXT/0001/ABC000001.txt", "TEXT/0001/ABC000003.txt",
		"not-redacted.csv", "production.dat", "production.opt", "redaction-log.csv"}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for name, part := range map[string]string{
		"TEXT/0001/ABC000001.txt": "Before [REDACTED] after\nThe next line stays\n\fNothing is here\n",
		"production.dat":          "þ=a [REDACTED].pdfþ", "production.opt": "ABC000001,REDACTED,IMAGES\\0001\\ABC000001.pdf,Y,,,2\r\n",
		"redaction-log.csv": `"ABC000003","ABC000003","1","project","Privileged"`, "not-redacted.csv": `"c/list.csv","cannot be redacted"`,
	} {
		if !bytes.Contains(files[name], []byte(part)) {
			t.Errorf("%s lacks %q:\n%s", name, part, files[name])
		}
	}

	boxes := b.events(redaction.EventBox)
	if len(boxes) != 2 {
		t.Fatalf("%d boxes have events", len(boxes))
	}
	for _, event := range boxes {
		var box redaction.BoxRecord
		must(t, json.Unmarshal(event.Data, &box))
		if box.Output != evidence.SumSHA256(files["IMAGES/0001/"+box.Bates+".pdf"]) || box.Correction != (plan.Rect{-2, -2, 2, 2}) ||
			event.Actor != "tester" || box.Rule == "" {
			t.Errorf("got %s", event.Data)
		}
		for name, data := range files {
			if bytes.Contains(data, []byte(box.Item)) || bytes.Contains(data, []byte(box.Source)) {
				t.Errorf("%s names the source", name)
			}
		}
	}
	history, err := json.Marshal(b.events())
	must(t, err)
	digest := func(text string) string { return string(evidence.SumSHA256([]byte(text))) }
	for _, secret := range []string{ssn, "bluebird", digest(ssn), digest(rulesFile)[:32]} {
		if strings.Contains(strings.ToLower(string(history)+b.log.String()), secret) {
			t.Errorf("an event or a log line has %q", secret)
		}
	}

	t.Run("again, and redelivered, it adds nothing", func(t *testing.T) {
		before := b.events()
		must(t, b.work.Handle(t.Context(), evidence.RedactLane, queue.Message{ID: before[0].Subject}))
		b.redact()
		if len(b.events()) != len(before) || !maps.EqualFunc(files, b.files(), bytes.Equal) {
			t.Error("something changed")
		}
	})
	t.Run("new numbers replace the old", func(t *testing.T) {
		p := b.number(50, "b.pdf", "locked.pdf")
		must(t, b.drain())
		if s := b.write(p); s.Documents != 1 || len(s.Failed) != 1 || len(b.files()) != 6 {
			t.Errorf("got %+v", s)
		}
		if text := run(t, b.files()["IMAGES/0001/ABC000050.pdf"], "pdftotext", "-", "-"); bytes.Count(text, []byte("ABC")) != 1 {
			t.Errorf("got %s", text)
		}
	})
	t.Run("another's folder is refused", func(t *testing.T) {
		must(t, os.WriteFile(filepath.Join(b.out, "notes.txt"), nil, 0o600))
		if err := production.CheckFolder(b.out); err == nil || !strings.Contains(err.Error(), "notes.txt") {
			t.Errorf("got %v", err)
		}
	})
}

func TestABatesNumberNamesOnePage(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF(ssn, "Nothing is here"), "b.pdf": smallPDF("About Bluebird")})
	expect := func(s *production.Summary, first, last, continued string) {
		t.Helper()
		if s.First != first || s.Last != last || s.Continued != continued {
			t.Fatalf("got %+v, want %s to %s", s, first, last)
		}
	}
	expect(b.redact("b.pdf"), "ABC000001", "ABC000001", "")
	expect(b.redact("a.pdf"), "ABC000002", "ABC000003", "ABC000002")

	// Both keep their numbers, even when they are planned again.
	must(t, b.work.Operator().Configure(t.Context(), map[string]string{"review.word-confidence": "10"}, nil))
	expect(b.redact(), "ABC000001", "ABC000003", "")

	b.rules = "rules: [{preset: ssn}]"
	expect(b.redact("a.pdf"), "ABC000004", "ABC000005", "ABC000004")
	if first, err := b.jobs.Reserve(t.Context(), redaction.Bates{Prefix: "abc", First: 2}, 1, ""); first.First != 6 || err != nil {
		t.Errorf("a prefix that differs only in case gave %v, %v", first, err)
	}
}

func TestADocumentKeepsItsLatestNumbers(t *testing.T) {
	span := func(first int64) redaction.Span {
		return redaction.Span{Bates: redaction.Bates{Prefix: "ABC", First: first}, Pages: 2}
	}
	job := redaction.Job{Pages: 2, Given: []redaction.Span{span(1), span(5000)}}
	if kept, ok := job.Kept(span(1).Bates); !ok || kept.First != 5000 {
		t.Errorf("it keeps %v", kept)
	}
}

// meddling is a store that changes or refuses what is Put in it.
type meddling struct {
	store.Blobs
	put func(key string, data []byte) ([]byte, error)
}

func (m meddling) Put(ctx context.Context, key string, content store.Content) error {
	data := make([]byte, content.Size())
	_, _ = content.ReadAt(data, 0)
	data, err := m.put(key, data)
	if err != nil {
		return err
	}
	return m.Blobs.Put(ctx, key, store.Bytes(data))
}

func TestFailurePublishesNothing(t *testing.T) {
	for name, put := range map[string]func(string, []byte) ([]byte, error){
		"the check fails": func(_ string, data []byte) ([]byte, error) { return append(data, ssn...), nil },
		"the text cannot be stored": func(key string, data []byte) ([]byte, error) {
			if strings.HasSuffix(key, ".txt") {
				return nil, errors.New("the connection was reset")
			}
			return data, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, map[string][]byte{"a.pdf": smallPDF(sentence)})
			p, sound := b.number(1), b.Derived
			b.Derived = meddling{sound, put}
			_ = b.drain()
			if staged := b.keys("redact/output/"); len(staged) > 0 || len(b.events(redaction.EventPublished, redaction.EventBox)) > 0 {
				t.Errorf("%q is left", staged)
			}
			if s := b.write(p); s.Documents > 0 || len(s.Failed)+len(s.Waiting) != 1 || len(b.files()) != 4 {
				t.Errorf("got %+v", s)
			}
			b.Derived = sound
			if s := b.redact(); s.Documents != 1 || len(b.keys("redact/output/")) != 2 {
				t.Errorf("afterwards, got %+v", s)
			}
		})
	}
}

func TestADeadJobIsRetried(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF(sentence), "b.pdf": smallPDF("About Bluebird")})
	p := b.number(1)
	var last evidence.ItemID
	for row, err := range b.Table.Rows(t.Context(), redaction.Class) {
		must(t, err)
		last = row.ID
		_, err = b.work.Update(t.Context(), row.ID, func(row *ledger.Row) (*ledger.Event, error) {
			row.Work.Attempts, row.Work.LastError = 99, "the connection was reset"
			return nil, nil
		})
		must(t, err)
		must(t, b.work.Sweeper().DeadLetter(t.Context(), evidence.RedactLane, queue.Message{ID: row.ID}))
	}
	must(t, b.work.Operator().WriteOff(t.Context(), last, "Not needed."))
	for _, c := range []struct {
		collection string
		want       int64
	}{{"another", 0}, {"c", 1}, {"", 0}} {
		if count, err := b.jobs.RetryDead(t.Context(), c.collection, ""); count != c.want || err != nil {
			t.Errorf("in the collection %q, %d were retried, %v", c.collection, count, err)
		}
	}
	must(t, b.drain())
	if s := b.write(p); s.Documents != 1 || len(s.Failed) != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestWithoutLibreOffice(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.rtf": []byte(`{\rtf1 About Bluebird}`)})
	t.Setenv("PATH", t.TempDir())
	if s := b.redact(); !s.Lacking || len(s.Failed) != 1 || !strings.Contains(s.Failed[0].Why, "libreoffice-writer") {
		t.Errorf("got %+v", s)
	}
}

func TestDecisions(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF("About Bluebrid and " + ssn)})
	b.redact()
	job, _, good := b.held()
	for name, c := range map[string]struct {
		change func(*plan.Decision)
		want   error
	}{
		"another plan":   {func(d *plan.Decision) { d.Plan = job.Source }, redaction.ErrOutdated},
		"another source": {func(d *plan.Decision) { d.Source = job.Plan }, redaction.ErrOutdated},
		"a page unseen":  {func(d *plan.Decision) { d.Pages = nil }, plan.ErrIncomplete},
		"a box left out": {func(d *plan.Decision) { d.Pages[0].Accepted = []bool{true} }, plan.ErrIncomplete},
		"off the page": {func(d *plan.Decision) { d.Pages[0].Drawn = []plan.Drawn{{At: plan.Rect{-9, -9, 0, 0}, Reason: "x"}} },
			plan.ErrIncomplete},
		"a telling reason": {func(d *plan.Decision) {
			d.Pages[0].Drawn = []plan.Drawn{{At: plan.Rect{0, 0, 9, 9}, Reason: "Bluebird"}}
		},
			plan.ErrIncomplete},
	} {
		_, _, decision := b.held()
		c.change(&decision)
		if !errors.Is(b.jobs.Decide(t.Context(), job.ID, decision), c.want) {
			t.Errorf("%s was not refused", name)
		}
	}
	good.Pages[0].Accepted = []bool{true, false}
	must(t, b.jobs.Decide(t.Context(), job.ID, good))
	if err := b.jobs.Decide(t.Context(), job.ID, good); !errors.Is(err, redaction.ErrOutdated) {
		t.Errorf("a second decision gave %v", err)
	}
	b.redact()
	b.judge([]string{"Bluebrid"}, []string{ssn})
}

func TestWhatCanStillBeReadIsHeld(t *testing.T) {
	file, _ := scan(t, smallPDF(sentence), 300)
	b := newBench(t, map[string][]byte{"scan.png": file})
	b.number(1)
	// A first reading that put the number in the wrong place is stood in for by
	// moving the box.
	job, err := b.jobs.Job(t.Context(), b.events()[0].Subject)
	must(t, err)
	p, err := b.jobs.Vault.Plan(t.Context(), job)
	must(t, err)
	p.Pages[0].Boxes[0].Applied = plan.Rect{900, 250, 1000, 300}
	moved, err := p.Encode()
	must(t, err)
	must(t, b.Derived.Put(t.Context(), "redact/plans/"+string(evidence.SumSHA256(moved)), store.Bytes(moved)))
	_, err = b.work.Update(t.Context(), job.ID, func(row *ledger.Row) (*ledger.Event, error) {
		row.Data = bytes.Replace(row.Data, []byte(job.Plan), []byte(evidence.SumSHA256(moved)), 1)
		return nil, nil
	})
	must(t, err)

	if s := b.redact(); len(s.Held) != 1 || !strings.Contains(s.Held[0].Why, string(plan.Survived)) || len(b.keys("redact/output/")) > 0 {
		t.Fatalf("got %+v", s)
	}
	_, _, decision := b.held()
	must(t, b.jobs.Decide(t.Context(), job.ID, decision))
	b.redact()
	b.judge([]string{"123-", "6789"}, []string{"Before", "after"})
}

func TestRevisedRulesEndTheOldHolds(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF("About Bluebrid")})
	b.redact()
	b.rules = "rules: [{preset: ssn}]"
	b.redact()
	if held, err := b.jobs.Held(t.Context()); len(held) > 0 || err != nil {
		t.Errorf("%d are held, %v", len(held), err)
	}
	b.rules = rulesFile
	if s := b.redact(); len(s.Held) != 1 {
		t.Errorf("under the first rules again, got %+v", s)
	}
}

func TestThresholdsFollowTheSettings(t *testing.T) {
	file, _ := scan(t, smallPDF(sentence), 300)
	b := newBench(t, map[string][]byte{"scan.png": file})
	must(t, b.work.Operator().Configure(t.Context(), map[string]string{"review.word-confidence": "100"}, nil))
	if s := b.redact(); len(s.Held) != 1 || !strings.Contains(s.Held[0].Why, string(plan.LowConfidence)) {
		t.Errorf("got %+v", s)
	}
	must(t, b.work.Operator().Configure(t.Context(), nil, []string{"review.word-confidence"}))
	if s := b.redact(); s.Documents != 1 {
		t.Errorf("got %+v", s)
	}
}
