package production_test

import (
	"errors"
	"strings"
	"testing"

	"custody/shared/analysis"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/production"
	"custody/shared/production/redaction"
	"custody/shared/production/rules"
)

// alterText changes a word in the stored text of an uploaded file, and returns what puts it back.
func (b *bench) alterText(path, word, altered string) (repair func()) {
	ctx := b.t.Context()
	item, err := redaction.LoadItem(ctx, b.Table, evidence.RootID("c", path))
	must(b.t, err)
	key := store.BlobKey(item.TextSHA256)
	text, err := store.ReadAll(ctx, b.Derived, key)
	must(b.t, err)
	must(b.t, b.Derived.Put(ctx, key, store.Bytes([]byte(strings.Replace(string(text), word, altered, 1)))))
	return func() { must(b.t, b.Derived.Put(ctx, key, store.Bytes(text))) }
}

func TestAnAlteredTextIsNoMiss(t *testing.T) {
	b := newBench(t, map[string]string{"Bluebird/a.eml": mail("About Bluebird today")})
	b.alterText("Bluebird/a.eml", "Bluebird", "anything")
	set, err := rules.Parse([]byte("rules: [{id: project, terms: [Bluebird], reason: Private}]"))
	must(t, err)
	run := &production.Redaction{Matter: b.Matter, Rules: set}
	defer run.Close()
	if err := run.Select(t.Context(), nil, 0); !errors.Is(err, analysis.ErrDamaged) || strings.Contains(err.Error(), "Bluebird") {
		t.Fatalf("the search gave %v", err)
	}

	_, err = b.worker.Update(t.Context(), evidence.RootID("c", "Bluebird/a.eml"), func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Record.Status = evidence.DeadLetter
		row.Item.Record.WrittenOff = "The source is gone too."
		return nil, nil
	})
	must(t, err)
	must(t, run.Select(t.Context(), nil, 0))
	summary, err := run.Write(t.Context(), b.worker.WorkList, t.TempDir())
	if err != nil || len(summary.Unsearched) != 1 {
		t.Errorf("once the loss was written off, got %+v, %v", summary, err)
	}
}

func TestPagesOfAnAlteredTextAreNotKept(t *testing.T) {
	b := newUndeliveredBench(t, map[string]string{"a.eml": mail("The price is ninety dollars")})
	b.Defaults.Attempts = 1
	b.worker = b.newWorker()
	b.deliver()
	repair := b.alterText("a.eml", "ninety", "twenty")
	options := b.options("DOC00000001\n")
	if _, err := b.try(options); !errors.Is(err, analysis.ErrDamaged) {
		t.Errorf("with the text altered, got %v", err)
	}
	repair()
	b.produce(options)
	files := filesIn(t, options.Out)
	if place := placeOf(t, files, "twenty"); place != "" {
		t.Errorf("%s has the altered word", place)
	}
	if placeOf(t, map[string][]byte{"image": files["IMAGES/0001/ABC000001.pdf"]}, "ninety") == "" {
		t.Error("the image lacks the true word")
	}
}
