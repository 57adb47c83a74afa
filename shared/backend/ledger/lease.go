package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"custody/shared/evidence"
)

// ErrLeaseLost means that the row has been given to another worker, or that an
// operator has taken it back.
var ErrLeaseLost = errors.New("the lease was lost")

// A Lease is one worker's claim on one row. It is safe for concurrent use.
type Lease struct {
	ID    evidence.ItemID
	Fence int64

	ledger *Ledger
	term   time.Duration
	// turn lets one write through at a time.
	turn chan struct{}
	// last is the row as this lease last wrote it, which saves reading it before
	// the next write. It is nil when that is in doubt.
	last *Row
}

// Claim takes the lease on an open row for term, if ready agrees, and returns it
// with a copy of the row. The lease is nil if it was not taken. Ready sees the
// latest row; of several racing claims that it allows one at a time, one wins.
func (l *Ledger) Claim(ctx context.Context, row *Row, term time.Duration, ready func(*Row) bool) (*Lease, *Row, error) {
	var fence int64
	row, err := l.UpdateFrom(ctx, row, func(row *Row) (*Event, error) {
		fence = 0
		if !row.Work.Open() || !ready(row) {
			return nil, ErrNoChange
		}
		row.Work.Lease(l.Actor, term)
		fence = row.Work.Fence
		return nil, nil
	})
	if err != nil || fence == 0 {
		return nil, row, err
	}
	return &Lease{ID: row.ID, Fence: fence, ledger: l, term: term, turn: make(chan struct{}, 1), last: row}, row.Clone(), nil
}

// Update applies change if the lease still holds, and returns a copy of the row.
// It extends the lease, unless change ends it with Finish, Offer or Park. Others
// may have edited the row meanwhile, so change edits it and never replaces it.
func (l *Lease) Update(ctx context.Context, change Change) (*Row, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	row := l.last
	l.last = nil
	if row == nil {
		var err error
		if row, err = l.ledger.Find(ctx, l.ID); err != nil {
			return nil, err
		}
	}
	row, err := l.ledger.UpdateFrom(ctx, row, func(row *Row) (*Event, error) {
		if row.Work.Fence != l.Fence || !row.Work.Leased() {
			return nil, ErrLeaseLost
		}
		row.Work.Due = Now().Add(l.term)
		return change(row)
	})
	if err != nil {
		return nil, err
	}
	l.last = row
	return row.Clone(), nil
}

// Renew extends the lease and returns the latest row.
func (l *Lease) Renew(ctx context.Context) (*Row, error) {
	return l.Update(ctx, func(*Row) (*Event, error) { return nil, nil })
}

// Clone returns a copy of the row that shares nothing that a Change edits in place.
func (r *Row) Clone() *Row {
	c := *r
	if r.Item != nil {
		c.Item = new(*r.Item)
		if r.Item.Custody != nil {
			custody := *r.Item.Custody
			custody.Uploads = append([]Upload(nil), custody.Uploads...)
			custody.Listed = append([]Listed(nil), custody.Listed...)
			custody.Replaced = slices.Clone(custody.Replaced)
			c.Item.Custody = &custody
		}
		if r.Item.Origin != nil {
			c.Item.Origin = new(*r.Item.Origin)
		}
	}
	if r.HashList != nil {
		c.HashList = new(*r.HashList)
	}
	if r.Collection != nil {
		c.Collection = new(*r.Collection)
	}
	if r.Matter != nil {
		c.Matter = new(*r.Matter)
		c.Matter.Settings = maps.Clone(r.Matter.Settings)
		c.Matter.Frozen = maps.Clone(r.Matter.Frozen)
	}
	return &c
}
