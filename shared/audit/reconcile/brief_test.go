package reconcile

import (
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

func TestTheBriefShowsInternalCountsOnlyIfTheyAreWrong(t *testing.T) {
	for name, c := range map[string]struct {
		collection Collection
		shown      bool
	}{
		"all is well": {collection: Collection{Store: Store{Objects: 2, WithRow: 2}, Parents: Parents{Count: 1, Listed: 5, Found: 5}}},
		"a file and a child are lost": {
			collection: Collection{Imbalances: 2, Store: Store{Lost: 1}, Parents: Parents{Count: 1, Listed: 5, Found: 4}}, shown: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var text strings.Builder
			report := &Report{Format: evidence.Format, Collections: []*Collection{&c.collection}}
			if err := report.WriteBrief(&text); err != nil {
				t.Fatal(err)
			}
			for _, label := range []string{"Storage", "Children"} {
				if strings.Contains(text.String(), label) != c.shown {
					t.Errorf("%s: got\n%s", label, &text)
				}
			}
		})
	}
}

func TestThereIsAlwaysANextStep(t *testing.T) {
	loaded := []*Collection{{Counts: Counts{Items: 1}}}
	withdrawn := []*Collection{{Counts: Counts{Items: 1}, WithdrawnFor: "Wrong case"}}
	for name, c := range map[string]struct {
		report Report
		last   string
	}{
		"an empty matter":       {report: Report{State: Done}, last: "custody run"},
		"only a wrong load":     {report: Report{State: Done, Collections: withdrawn}, last: "custody run"},
		"processed":             {report: Report{State: Done, Collections: loaded}, last: "custody deliver"},
		"a problem comes first": {report: Report{State: Problem, Collections: loaded, Next: []string{"Mend it"}}, last: "Mend it"},
		"delivered": {
			report: Report{State: Done, Collections: loaded, Other: map[ledger.Class]*Class{deliveryClass: {Rows: 1}}}, last: "custody produce",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.report.SuggestNext()
			if next := c.report.Next; len(next) == 0 || !strings.Contains(next[len(next)-1], c.last) {
				t.Errorf("got %q, want %q last", next, c.last)
			}
		})
	}
}
