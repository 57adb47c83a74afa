package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
)

// A Selection says what to process again: whatever any one field names, within
// Collection if that is set.
type Selection struct {
	DeadLetters bool
	Exceptions  []evidence.Exception
	Items       []evidence.ItemID
	Collection  string
	// OCR, if set, replaces the items' ledger.Item.WantOCR.
	OCR *string
}

func (s *Selection) covers(row *ledger.Row) bool {
	if row.Work.Open() {
		return false
	}
	dead := s.DeadLetters && (row.Work.Dead() || row.Item != nil && row.Item.Record.Status == evidence.DeadLetter)
	if row.Class != ledger.ItemClass {
		return dead && row.HashList != nil && (s.Collection == "" || s.Collection == row.HashList.Collection)
	}
	record := &row.Item.Record
	return (s.Collection == "" || s.Collection == record.Collection) && record.WrittenOff == "" &&
		(dead || slices.Contains(s.Exceptions, record.Exception))
}

// Retry supersedes the outcomes of a selection and offers it to the workers
// again, and returns how many rows that was. Every other row is left alone.
func (o *Operator) Retry(ctx context.Context, s Selection, why string) (int64, error) {
	var count atomic.Int64
	if s.Collection != "" {
		if collection, err := o.collection(ctx, s.Collection); err != nil {
			return 0, err
		} else if collection.Name == "" {
			return 0, fmt.Errorf("there is no collection %q; custody status lists the collections", s.Collection)
		}
	}
	for _, id := range s.Items {
		row, err := o.item(ctx, id)
		if err != nil {
			return 0, err
		}
		if why := whyNotRetried(row); why != "" {
			return 0, fmt.Errorf("%q cannot be retried: %s", row.Item.Record.Path, why)
		}
	}
	for _, id := range s.Items {
		if err := o.retry(ctx, id, &s, why, &count); err != nil {
			return count.Load(), err
		}
	}
	if !s.DeadLetters && len(s.Exceptions) == 0 {
		return count.Load(), nil
	}

	// The selection is taken whole before any of it is retried, or a parent that
	// finishes quickly would be retried again for each of its members.
	selected := disksort.New(o.matter.Scratch)
	defer selected.Close()
	for row, err := range o.ledger.Rows(ctx) {
		if err == nil && s.covers(row) {
			err = selected.Add([]byte(source(row)), nil)
		}
		if err != nil {
			return count.Load(), err
		}
	}
	distinct := func(yield func(evidence.ItemID, error) bool) {
		var last evidence.ItemID
		for pair, err := range selected.Sorted() {
			if id := evidence.ItemID(pair.Key); id != last || err != nil {
				last = id
				if !yield(id, err) {
					return
				}
			}
		}
	}
	err := each(ctx, distinct, func(ctx context.Context, id evidence.ItemID) error { return o.retry(ctx, id, &s, why, &count) })
	return count.Load(), err
}

// source returns the row to process again for this one: its parent's, if that
// could not give all of its bytes.
func source(row *ledger.Row) evidence.ItemID {
	if row.Item != nil && row.Item.Origin != nil && row.Item.Origin.Fault != nil && row.Item.Record.Status == evidence.Excepted {
		return row.Item.Record.ParentID
	}
	return row.ID
}

func (o *Operator) item(ctx context.Context, id evidence.ItemID) (*ledger.Row, error) {
	row, err := o.ledger.Find(ctx, id)
	if err == nil && row.Class != ledger.ItemClass {
		err = fmt.Errorf("no item has the id %q; custody items lists them", id)
	}
	return row, err
}

func whyNotRetried(row *ledger.Row) string {
	switch record := &row.Item.Record; {
	case record.Status == evidence.Quarantined && !row.Work.Dead():
		return "it is quarantined; see custody accept and custody write-off"
	case record.IsRoot() && !pinned(row):
		return "it was never uploaded; upload it first"
	}
	return ""
}

func (o *Operator) retry(ctx context.Context, id evidence.ItemID, selection *Selection, why string, count *atomic.Int64) error {
	row, err := o.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	if source(row) != id && slices.Contains(selection.Items, id) {
		return o.retry(ctx, source(row), selection, why, count)
	}
	retried := false
	_, err = o.updateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		retried = !row.Work.Open() && (row.Item == nil || whyNotRetried(row) == "")
		if !retried {
			return nil, ledger.ErrNoChange
		}
		if row.Item != nil && row.Item.Record.Status != evidence.Quarantined {
			reopen(row.Item)
			if selection.OCR != nil {
				row.Item.WantOCR = *selection.OCR
			}
		}
		row.Work.Restart(evidence.IngestLane)
		return &ledger.Event{Type: ledger.Retried, Detail: why}, nil
	})
	if retried && err == nil {
		count.Add(1)
	}
	return err
}
