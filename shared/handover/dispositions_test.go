package handover_test

import (
	"encoding/json"
	"slices"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/cull"
	"custody/shared/handover/options"
)

func (f *fixture) dispositions() (all []handover.Disposition) {
	for d, err := range handover.Dispositions(f.T.Context(), f.Matter.Matter) {
		f.Must(err)
		all = append(all, d)
	}
	return all
}

func TestADeliveryRecordsWhatBecameOfEveryItem(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", archive("ann/z", file("a", "a")), file("bob/a", "a"), mail("bob/old", "s", 2001))
	if got := f.dispositions(); got != nil {
		t.Errorf("before any delivery, got %v", got)
	}
	d := f.deliver("v", func(o *options.Options) { o.From = "2020-01-01" }).Delivery
	f.Collect("late", file("cy/c", "c"))
	master := evidence.ChildID(evidence.RootID("c", "ann/z"), "0")
	want := []handover.Disposition{
		{ItemID: evidence.RootID("c", "ann/z"), Fate: cull.Container},
		{ItemID: master, Fate: cull.Delivered, ControlNumber: "DOC00000001"},
		{ItemID: evidence.RootID("c", "bob/a"), Fate: cull.Duplicate, Master: master},
		{ItemID: evidence.RootID("c", "bob/old"), Fate: cull.Outside},
	}
	slices.SortFunc(want, func(a, b handover.Disposition) int { return slices.Compare([]byte(a.ItemID), []byte(b.ItemID)) })
	if got := f.dispositions(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	d.Format = 1
	d.Dispositions = ""
	data, err := json.Marshal(d)
	f.Must(err)
	f.Edit(evidence.DeriveID("delivery", "1"), func(row *ledger.Row) { row.Data = data })
	if got := f.dispositions(); !slices.Equal(got, want) {
		t.Errorf("for a delivery of format 1, got %v, want %v", got, want)
	}
}

func TestWhatWasLostAndWrittenOffKeepsItsRow(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", mail("ann/m", "s", 2020, file("lost.txt", "lost")))
	f.Must(f.Derived.Delete(t.Context(), store.BlobKey(evidence.SumSHA256([]byte("lost")))))
	f.Edit(evidence.ChildID(evidence.RootID("c", "ann/m"), "0"), func(row *ledger.Row) {
		row.Item.Record.Status = evidence.DeadLetter
		row.Item.Record.WrittenOff = "The disk failed"
	})
	f.deliver("v", func(o *options.Options) { o.Terms = []string{"absent"} })
	f.expect("v/VOL001.dat", row{"FileName": "m"}, row{"FileName": "lost.txt", "Exception": "dead_letter", "NativePath": ""})
}
