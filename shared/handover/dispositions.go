package handover

import (
	"context"
	"encoding/json"
	"iter"
	"os"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/internal/disksort"
	"custody/shared/matter"
)

// A Disposition says why one item went out to review, or did not.
type Disposition struct {
	ItemID evidence.ItemID `json:"item_id"`
	// Fate is never cull.Earlier or cull.New, for which cull.Delivered stands.
	Fate cull.Fate `json:"fate"`
	// ControlNumber is set only for an item that was delivered.
	ControlNumber string `json:"control_number,omitempty"`
	// Master is set for a duplicate. It is the item's counterpart in the copy that was kept.
	Master evidence.ItemID `json:"master,omitempty"`
}

// Dispositions yields what the latest finished delivery did with each item, in the
// order of item ids. It yields nothing if there is no such delivery, and nothing for
// an item that has come since. An error ends the sequence.
func Dispositions(ctx context.Context, m *matter.Matter) iter.Seq2[Disposition, error] {
	return func(yield func(Disposition, error) bool) {
		history, err := deliveries.Load(ctx, m.Table)
		if err != nil {
			yield(Disposition{}, err)
			return
		}
		for len(history) > 0 && !history[len(history)-1].Finished {
			history = history[:len(history)-1]
		}
		if len(history) == 0 {
			return
		}
		list := reconstruct(ctx, m, history)
		if digest := history[len(history)-1].Dispositions; digest != "" {
			list = deliveries.Stored[Disposition](ctx, m.Derived, digest)
		}
		for d, err := range list {
			if err != nil {
				yield(Disposition{}, err)
				return
			}
			if !yield(*d, nil) {
				return
			}
		}
	}
}

// reconstruct works out the dispositions of a delivery of format 1, which stored none.
func reconstruct(ctx context.Context, m *matter.Matter, history deliveries.History) iter.Seq2[*Disposition, error] {
	return func(yield func(*Disposition, error) bool) {
		sorter := newDispositionSorter(m.Scratch)
		defer sorter.Close()
		if err := sorter.addFormat1(ctx, m, history); err != nil {
			yield(nil, err)
			return
		}
		sorter.all()(yield)
	}
}

// A dispositionSorter orders dispositions by item, on disk. Of several for one item
// the last one counts, and one with no Fate takes the item off the list.
type dispositionSorter struct{ *disksort.Sorter }

func newDispositionSorter(dir string) dispositionSorter { return dispositionSorter{disksort.New(dir)} }

func (s dispositionSorter) add(d Disposition) error {
	data, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return s.Add([]byte(d.ItemID), data)
}

func (s dispositionSorter) addFamily(f *cull.Family) error {
	for _, m := range f.Members {
		d := Disposition{ItemID: m.Record.ItemID, Fate: m.Fate}
		if m.Fate.ForReview() {
			d.Fate = cull.Delivered
			d.ControlNumber = m.Number
		}
		if m.Master != nil {
			d.Master = m.Master.Record.ItemID
		}
		if err := s.add(d); err != nil {
			return err
		}
	}
	return nil
}

// addFormat1 culls the matter again with the delivery's options, for the reasons why
// items stayed behind. What went out is taken from the deliveries' own lists.
func (s dispositionSorter) addFormat1(ctx context.Context, m *matter.Matter, history deliveries.History) error {
	last := history[len(history)-1]
	o := last.Options
	if _, err := os.Stat(o.SystemFiles); err != nil {
		// Without the list nothing shows why its files stayed behind, so they get no reason.
		o.SystemFiles = ""
	}
	_, err := cull.Run(ctx, m, cull.Request{Options: o, History: history}, func(f *cull.Family) error {
		if f.Fate == cull.New {
			return nil
		}
		return s.addFamily(f)
	})
	if err != nil {
		return err
	}
	for row, err := range m.Table.Rows(ctx, ledger.ItemClass) {
		if err == nil && row.Item.Received.After(last.Time) {
			err = s.add(Disposition{ItemID: row.Item.Record.ItemID})
		}
		if err != nil {
			return err
		}
	}
	for _, delivery := range history {
		for document, err := range delivery.ListDocuments(ctx, m.Derived) {
			if err == nil {
				err = s.add(Disposition{ItemID: document.Record.ItemID, Fate: cull.Delivered, ControlNumber: document.Number})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s dispositionSorter) all() iter.Seq2[*Disposition, error] {
	return func(yield func(*Disposition, error) bool) {
		previous := new(Disposition)
		for pair, err := range s.Sorted() {
			next := new(Disposition)
			if err == nil {
				err = json.Unmarshal(pair.Value, next)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if next.ItemID != previous.ItemID && previous.Fate != "" && !yield(previous, nil) {
				return
			}
			previous = next
		}
		if previous.Fate != "" {
			yield(previous, nil)
		}
	}
}
