package pipeline

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// Extracting a parent again replaces its children. Each child that it lists is
// marked with the number of that extraction, and superseded if it has changed.
// The earlier children that were not marked are then retired, before the parent's
// commit. The ledger has no index by parent, so whoever asks for the extraction
// first stores a list of each parent's children: see retryPlan.

// registerChild makes row the row of a child that its parent has just listed.
func registerChild(row *ledger.Row, listed *ledger.Item) (*ledger.Event, error) {
	old := row.Item
	var event *ledger.Event
	switch {
	case old == nil:
	case !supersedes(listed, old) && listed.Origin.Extraction <= old.Origin.Extraction:
		// It was stored by an earlier attempt, or this worker has been overtaken.
		return nil, ledger.ErrNoChange
	case !supersedes(listed, old):
		return keepChild(old, listed), nil
	default:
		event = &ledger.Event{Type: ledger.Superseded, Detail: "Its parent was extracted again."}
	}
	row.Class = ledger.ItemClass
	row.Item = new(*listed)
	row.Item.Received = ledger.Now()
	if old != nil {
		row.Item.Extraction = old.Extraction + 1
		if old.AwaitsParent {
			row.Item.WantOCR = old.WantOCR
		}
		if old.Record.OCR {
			row.Item.WantOCR = evidence.OCROn
		}
	}
	if listed.Record.Size == nil {
		Conclude(row, listed.Origin.Fault)
		return &ledger.Event{Type: ledger.Committed}, nil
	}
	row.Work.Restart(evidence.IngestLane)
	return event, nil
}

// supersedes reports whether a child that has a row must be extracted afresh.
func supersedes(listed, old *ledger.Item) bool {
	now, before := &listed.Record, &old.Record
	switch {
	case now.Generation != before.Generation:
		return now.Generation > before.Generation
	case listed.Origin.Extraction < old.Origin.Extraction:
		return false
	case listed.Origin.Extraction == old.Origin.Extraction:
		// Within one extraction a child only gets better. One with no fault can grow too:
		// the last message of a mailbox that was itself cut short looked whole.
		return old.Origin.Fault != nil && listed.Origin.Fault == nil || now.Bytes() > before.Bytes()
	case old.AwaitsParent, before.Retired != now.Retired, before.Status == evidence.Quarantined:
		return true
	case listed.Origin.Allowance > old.Origin.Allowance && before.Exception == evidence.Limit:
		return true
	}
	sameBytes := now.SHA256 == before.SHA256 && sameFault(listed.Origin.Fault, old.Origin.Fault)
	// Its own reader is told its declared type, and its children are named after its path.
	samePlace := now.Path == before.Path && now.FamilyID == before.FamilyID &&
		listed.Origin.Declared == old.Origin.Declared && listed.Origin.Folder == old.Origin.Folder
	return !sameBytes || !samePlace
}

func sameFault(a, b *evidence.Fault) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

// keepChild leaves a child its outcome, and takes what its parent now says of it.
// It returns an event if any of that is new.
func keepChild(child, listed *ledger.Item) *ledger.Event {
	before := child.Record
	record := &child.Record
	record.Position = listed.Record.Position
	record.FileModified = listed.Record.FileModified
	record.FileCreated = listed.Record.FileCreated
	record.FileAccessed = listed.Record.FileAccessed
	record.Rendition = listed.Record.Rendition
	record.Inline = listed.Record.Inline
	child.Origin = new(*listed.Origin)
	if *record == before {
		return nil
	}
	return &ledger.Event{Type: ledger.Checked, Detail: "Its parent was extracted again, and gave the same bytes."}
}

// childListKey is where the derived store keeps the ids of a parent's children, one a line.
func childListKey(parent evidence.ItemID) string { return "children/" + string(parent) }

// earlierChildren yields the children that a parent had when it or an ancestor was last retried.
func (l *WorkList) earlierChildren(ctx context.Context, parent evidence.ItemID) iter.Seq2[evidence.ItemID, error] {
	return func(yield func(evidence.ItemID, error) bool) {
		list, err := l.matter.Derived.Open(ctx, childListKey(parent))
		if errors.Is(err, store.ErrNotFound) {
			return
		}
		if err != nil {
			yield("", err)
			return
		}
		defer list.Close()
		lines := bufio.NewScanner(list)
		for lines.Scan() {
			if !yield(evidence.ItemID(lines.Text()), nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield("", fmt.Errorf("reading the list of its earlier children: %w", err))
		}
	}
}

// retireUnlisted retires each earlier child that this extraction did not list.
func (a *Attempt) retireUnlisted(ctx context.Context, listed evidence.ChildList) error {
	parent := a.Row.Item
	if parent.Extraction == 0 {
		return nil
	}
	var earlier evidence.ChildList
	for id, err := range a.worker.earlierChildren(ctx, a.Row.ID) {
		if err != nil {
			return err
		}
		earlier.Add(id)
	}
	if earlier == listed || earlier.Count == 0 {
		return nil
	}
	// A child of an earlier generation is out of use already: see Record.Inherit.
	unlisted := func(child *ledger.Item) bool {
		return child.Record.Generation == parent.Record.Generation && child.Origin.Extraction < parent.Extraction
	}
	return each(ctx, a.worker.earlierChildren(ctx, a.Row.ID), func(ctx context.Context, id evidence.ItemID) error {
		return a.retire(ctx, id, unlisted)
	})
}

// retire retires an item and all that came out of it, if the item is still unlisted.
func (a *Attempt) retire(ctx context.Context, id evidence.ItemID, unlisted func(*ledger.Item) bool) error {
	row, err := a.worker.ledger.Find(ctx, id)
	if err != nil || row.Item == nil || !unlisted(row.Item) {
		return err
	}
	// Its descendants go first, so that nothing in use ever has a retired parent.
	generation := row.Item.Record.Generation
	sameGeneration := func(descendant *ledger.Item) bool { return descendant.Record.Generation == generation }
	for child, err := range a.worker.earlierChildren(ctx, id) {
		if err == nil {
			err = a.retire(ctx, child, sameGeneration)
		}
		if err != nil {
			return err
		}
	}
	_, err = a.worker.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		record := &row.Item.Record
		if record.Retired || !unlisted(row.Item) {
			return nil, ledger.ErrNoChange
		}
		record.Retired = true
		if row.Work.Open() {
			// A worker that went on with it would add children that nothing retires.
			Conclude(row, &evidence.Fault{Code: evidence.Partial, Detail: "It was retired before it had been read to its end."})
		}
		return &ledger.Event{Type: ledger.Retired, Detail: fmt.Sprintf("Item %s was extracted again, and no longer gives it.", a.Row.ID)}, nil
	})
	return err
}
