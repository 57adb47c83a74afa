package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// Close says that a collection is complete. Files that were waiting for a hash
// list or for the rest of a set go on, and entries that name no file become missing.
// An interrupted Close is finished by another.
func (in *Intake) Close(ctx context.Context, name string) error {
	found, mayWait, err := in.tookAll(ctx, name)
	if err != nil {
		return err
	}
	var waiting atomic.Bool
	waiting.Store(mayWait)
	prefixes := []string{store.EvidenceKey(name, ""), store.HashListKey(name, "")}
	if found {
		prefixes = prefixes[1:]
	}
	for _, prefix := range prefixes {
		listings := func(yield func(store.Listing, error) bool) {
			for listing, err := range in.matter.Evidence.List(ctx, prefix, "") {
				found = true
				if !yield(listing, err) {
					return
				}
			}
		}
		if err := each(ctx, listings, func(ctx context.Context, listing store.Listing) error {
			rows, err := in.receive(ctx, listing, nil)
			if len(rows) > 0 && rows[0].Item != nil && !cleared(rows[0].Item.Custody) {
				waiting.Store(true)
			}
			return err
		}); err != nil {
			return err
		}
	}
	row, err := in.updateCollection(ctx, name, func(c *ledger.Collection, first bool) (*ledger.Event, error) {
		if first && !found {
			return nil, fmt.Errorf("nothing has been uploaded to a collection called %q; custody status lists the collections", name)
		}
		c.Closed = true
		c.Closes++
		return &ledger.Event{Type: ledger.Closed}, nil
	})
	if err != nil {
		return err
	}

	// A list that this listing misses finds the collection closed, and settles itself.
	hasList := false
	for listing, err := range in.matter.Evidence.List(ctx, store.HashListKey(name, ""), "") {
		var lists []*ledger.Row
		if err == nil {
			lists, _, err = in.register(ctx, listing, nil)
		}
		if err != nil {
			return err
		}
		for _, list := range lists {
			if list.HashList == nil || list.HashList.Withdrawn != "" {
				continue
			}
			hasList = hasList || !list.HashList.Own
			if err := in.finishLoading(ctx, list); err != nil {
				return fmt.Errorf("loading the hash list %q: %w", list.HashList.Name, err)
			}
		}
	}
	if hasList || waiting.Load() {
		if err := in.release(ctx, *row.Collection, hasList, true); err != nil {
			return err
		}
	}
	return in.tellSets(ctx, row.Collection)
}

// finishLoading loads a list for Close, taking it from any worker that has it.
func (in *Intake) finishLoading(ctx context.Context, row *ledger.Row) error {
	if row.HashList.Own && row.HashList.Settled || row.HashList.Lost {
		return nil
	}
	if _, err := in.ledger.Update(ctx, row.ID, func(row *ledger.Row) (*ledger.Event, error) {
		if !row.Work.Open() {
			return nil, ledger.ErrNoChange
		}
		row.Work.Park(ledger.AwaitingList)
		return nil, nil
	}); err != nil {
		return err
	}
	l := &load{intake: in, id: row.ID, state: *row.HashList}
	l.state.Cursor = 0
	if err := l.run(ctx); err != nil {
		return err
	}
	_, err := in.ledger.Update(ctx, row.ID, l.record)
	return err
}

// release tells each root of a collection whether the collector sent any list,
// and, if closing, that no entry is to be waited for.
func (in *Intake) release(ctx context.Context, collection ledger.Collection, hasList, closing bool) error {
	edit := func(row *ledger.Row) bool {
		c := row.Item.Custody
		// Every list has just been applied again, and none now names this path.
		refound := closing && !pinned(row) && c.AbsentAt > 0 && c.AbsentAt < collection.Closes
		if refound {
			c.AbsentAt, c.Listed = 0, slices.DeleteFunc(c.Listed, func(l ledger.Listed) bool { return !l.Own })
		}
		if collectorListed(c) {
			return false
		}
		changed := refound || hasList && !c.HasList || closing && !cleared(c)
		c.HasList, c.Closed = c.HasList || hasList, c.Closed || closing
		return changed
	}
	roots := func(yield func(*evidence.Record, error) bool) {
		for row, err := range in.ledger.Rows(ctx, ledger.ItemClass) {
			if err != nil {
				yield(nil, err)
				return
			}
			record := &row.Item.Record
			if record.IsRoot() && record.Collection == collection.Name && edit(row) && !yield(record, nil) {
				return
			}
		}
	}
	return each(ctx, roots, func(ctx context.Context, root *evidence.Record) error {
		return in.updateRoot(ctx, root.Collection, root.Path, edit)
	})
}
