package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/analysis/search"
	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// searched returns a family whose members match these terms.
func searched(custodians []string, hits ...[]string) *cull.Family {
	f := &cull.Family{Searched: true, Custodians: custodians}
	for _, terms := range hits {
		m := &cull.Member{Record: &evidence.Record{Custodian: custodians[0]}, Fate: cull.New}
		m.TermHits = terms
		f.Members = append(f.Members, m)
	}
	return f
}

func TestHitsAreCountedByDocumentAndFamily(t *testing.T) {
	const markup = "<b>b"
	terms, err := search.Parse([]string{"a", markup})
	must(t, err)
	dir := t.TempDir()
	h, err := NewHits(&search.List{Terms: terms}, dir)
	must(t, err)
	must(t, h.Add(searched([]string{"ann", "bob"}, []string{"a"}, []string{"a", markup}, nil)))
	must(t, h.Add(searched([]string{"bob"}, []string{markup})))
	must(t, h.Add(searched([]string{"bob"}, nil)))
	want := []Count{{Documents: 2, WithFamily: 3, Unique: 1}, {Documents: 2, WithFamily: 4, Unique: 1}}
	if !slices.Equal(h.All.Terms, want) || h.All.Any != (Count{Documents: 3, WithFamily: 4, Unique: 2}) || h.All.Searched != 5 {
		t.Errorf("got %+v", h.All)
	}
	if ann := h.custodians["ann"]; ann.Searched != 3 || ann.Terms[1] != (Count{Documents: 1, WithFamily: 3}) {
		t.Errorf("ann has %+v", ann)
	}

	b, err := NewBuilder("", time.UTC, deliveries.Range{})
	must(t, err)
	must(t, h.Finish(b, Facts{Options: options.Default(), Reconciliation: new(reconcile.Report)}))
	page, err := os.ReadFile(filepath.Join(dir, HitsPage))
	must(t, err)
	if strings.Contains(string(page), markup) || !strings.Contains(string(page), "&lt;b&gt;b") {
		t.Error("a term is not shown as text")
	}
}

func TestThePageClaimsAgreementOnlyWhenThereIsIt(t *testing.T) {
	for _, test := range []struct {
		name      string
		status    evidence.Status
		integrity evidence.Integrity
		state     reconcile.State
		agrees    bool
	}{
		{name: "matched", status: evidence.Extracted, integrity: evidence.Matched, state: reconcile.Done, agrees: true},
		{name: "a mismatch that was accepted", status: evidence.Extracted, integrity: evidence.Mismatch, state: reconcile.Done},
		{name: "not on the list", status: evidence.Extracted, integrity: evidence.Unlisted, state: reconcile.Done},
		{name: "still working", status: evidence.Hashed, integrity: evidence.Matched, state: reconcile.Working},
		{name: "never came", status: evidence.Missing, state: reconcile.Done},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := &evidence.Record{Status: test.status, Integrity: test.integrity}
			total := reconcile.Counts{Items: 1, Roots: 1, Integrity: map[evidence.Integrity]int64{test.integrity: 1}}
			if test.status != evidence.Missing {
				r.Size = new(int64)
				total.Received = 1
			}
			b, err := NewBuilder("", time.UTC, deliveries.Range{})
			must(t, err)
			must(t, b.Add(&cull.Family{Members: []*cull.Member{{Record: r, Fate: cull.Withheld}}}))
			var page strings.Builder
			must(t, b.Finish(&page, Facts{Options: options.Default(), Reconciliation: &reconcile.Report{State: test.state, Total: total}}))
			if strings.Contains(page.String(), "and agree") != test.agrees || b.Waterfall.Received.Items != total.Received {
				t.Errorf("%d files were received, and the page is\n%s", b.Waterfall.Received.Items, &page)
			}
		})
	}
}
