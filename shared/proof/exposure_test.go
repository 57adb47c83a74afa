package proof_test

import (
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/proof"
	"custody/shared/proof/census"
)

func TestAnOpeningWarnsOfWhatTellsOfASecret(t *testing.T) {
	onlyChild := func(d *dispute, parent *evidence.Record, name string) *evidence.Record {
		child := d.Child(parent, name, evidence.Extracted)
		d.Declare(parent, name)
		return child
	}
	for _, test := range []struct {
		name string
		pick func(*dispute) *evidence.Record
		want proof.Relation
	}{
		{name: "a neighbour", pick: func(d *dispute) *evidence.Record { return d.noHit }},
		{name: "another file", pick: func(d *dispute) *evidence.Record { return d.other }},
		{name: "the withheld document", pick: func(d *dispute) *evidence.Record { return d.withheld }, want: proof.KeptBack},
		{name: "the redacted document", pick: func(d *dispute) *evidence.Record { return d.redacted }, want: proof.KeptBack},
		{name: "its parent", pick: func(d *dispute) *evidence.Record { return d.mailbox }, want: proof.Holds},
		{
			name: "its grandchild", want: proof.Inside,
			pick: func(d *dispute) *evidence.Record { return onlyChild(d, onlyChild(d, d.withheld, "a"), "b") },
		},
		{name: "its duplicate", pick: func(d *dispute) *evidence.Record { return d.Root("copy", "advice") }, want: proof.Copy},
		{
			name: "its duplicate's parent", want: proof.Holds,
			pick: func(d *dispute) *evidence.Record {
				onlyChild(d, d.other, "advice")
				return d.other
			},
		},
		{
			name: "a mail with its Message-ID", want: proof.Copy,
			pick: func(d *dispute) *evidence.Record {
				d.change(d.withheld, func(r *evidence.Record) { r.EmailMessageID = "<lunch@example.com>" })
				return d.noHit
			},
		},
		{
			name: "its replacement", want: proof.Replacement,
			pick: func(d *dispute) *evidence.Record {
				d.change(d.withheld, func(r *evidence.Record) { r.SHA256 = evidence.SumSHA256([]byte("corrected")) })
				return d.withheld
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := newDispute(t)
			item := test.pick(d)
			options := d.options()
			options.Decisions.Produced = func(yield func(proof.Decision, error) bool) {
				for decision := range inOrder(d.produced) {
					decision.At = time.Now().Add(-time.Hour)
					if !yield(decision, nil) {
						return
					}
				}
			}
			result, err := proof.WriteOpening(t.Context(), d.Matter, t.TempDir(), d.request(string(item.ItemID)), options)
			d.Must(err)
			var summary strings.Builder
			d.Must(result.WriteSummary(&summary, "opening"))
			if test.want == "" {
				if strings.Contains(summary.String(), census.OpenedFile) {
					t.Errorf("it warns:\n%s", &summary)
				}
				return
			}
			if result.Warnings.Count != 1 || !strings.Contains(summary.String(), item.Path+" "+string(test.want)) {
				t.Errorf("want %q, got:\n%s", test.want, &summary)
			}
		})
	}
}
