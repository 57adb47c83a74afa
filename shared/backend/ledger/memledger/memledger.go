// Package memledger is a ledger.Table for tests that run too often for a disk.
package memledger

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// A Table keeps rows encoded, as the durable ones do. The zero Table is empty.
type Table struct {
	mu     sync.Mutex
	rows   map[evidence.ItemID]stored
	events []ledger.Entry
}

type stored struct {
	revision int64
	class    ledger.Class
	ticket   ledger.Ticket
	data     []byte
}

// Load implements ledger.Table.
func (t *Table) Load(_ context.Context, id evidence.ItemID) (*ledger.Row, error) {
	t.mu.Lock()
	row, ok := t.rows[id]
	t.mu.Unlock()
	if !ok {
		return nil, ledger.ErrNotFound
	}
	return ledger.DecodeRow(row.data)
}

// Advance implements ledger.Table.
func (t *Table) Advance(_ context.Context, row *ledger.Row, event *ledger.Entry) error {
	data, err := row.Encode()
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rows[row.ID].revision != row.Revision-1 {
		return ledger.ErrStale
	}
	if t.rows == nil {
		t.rows = map[evidence.ItemID]stored{}
	}
	t.rows[row.ID] = stored{row.Revision, row.Class, row.Ticket(), data}
	if event != nil {
		t.events = append(t.events, *event)
	}
	return nil
}

func (t *Table) snapshot() []stored {
	t.mu.Lock()
	defer t.mu.Unlock()
	var rows []stored
	for _, id := range slices.Sorted(maps.Keys(t.rows)) {
		rows = append(rows, t.rows[id])
	}
	return rows
}

// Open implements ledger.Table.
func (t *Table) Open(context.Context) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		for _, row := range t.snapshot() {
			if row.ticket.Lane != "" && !yield(row.ticket, nil) {
				return
			}
		}
	}
}

// Tickets implements ledger.Table. Its order is by id.
func (t *Table) Tickets(ctx context.Context, group ledger.Group, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		for ticket := range t.Open(ctx) {
			if ticket.Group() == group && ticket.ID > after && !yield(ticket, nil) {
				return
			}
		}
	}
}

// Rows implements ledger.Table.
func (t *Table) Rows(_ context.Context, classes ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	return func(yield func(*ledger.Row, error) bool) {
		for _, row := range t.snapshot() {
			if (len(classes) == 0 || slices.Contains(classes, row.class)) && !yield(ledger.DecodeRow(row.data)) {
				return
			}
		}
	}
}

// Tally implements ledger.Table.
func (t *Table) Tally(ctx context.Context) (ledger.Tally, error) {
	var tally ledger.Tally
	for row, err := range t.Rows(ctx, ledger.ItemClass) {
		if err != nil {
			return tally, err
		}
		tally.Items++
		tally.Bytes += row.Item.Record.Bytes()
		if row.Work.Lane == "" {
			tally.ItemsDone++
			tally.BytesDone += row.Item.Record.Bytes()
		}
	}
	return tally, nil
}

// Events implements ledger.Table.
func (t *Table) Events(ctx context.Context, subject evidence.ItemID) iter.Seq2[ledger.Entry, error] {
	return func(yield func(ledger.Entry, error) bool) {
		all, _ := t.Feed(ctx, 0)
		for _, entry := range all {
			if entry.Subject == subject && !yield(entry, nil) {
				return
			}
		}
	}
}

// Reseal implements ledger.Table. Feed loses nothing, so there is nothing to repair.
func (t *Table) Reseal(context.Context, evidence.ItemID, int64) error { return nil }

// Feed returns the events after the first skip, in the order of their commits.
func (t *Table) Feed(_ context.Context, skip int64) ([]ledger.Entry, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.events[min(skip, int64(len(t.events))):]), nil
}
