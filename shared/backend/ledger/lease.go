package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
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
	// draft is set until the claim has been stored, which prepare must precede.
	draft   atomic.Bool
	prepare func() error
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

// Draft is Claim for a row that the caller has prepared and not stored. It writes
// nothing: the claim is stored with the lease's first change, and only if nobody
// has written the row since it was read. Otherwise the lease is lost.
//
// Prepare may be nil. It is called before that write, perhaps more than once.
func (l *Ledger) Draft(row *Row, term time.Duration, prepare func() error) (*Lease, *Row) {
	row.Work.Lease(l.Actor, term)
	lease := &Lease{ID: row.ID, Fence: row.Work.Fence, ledger: l, term: term, turn: make(chan struct{}, 1), last: row, prepare: prepare}
	lease.draft.Store(true)
	return lease, row.Clone()
}

// Stored reports whether the claim is known to be in the ledger.
func (l *Lease) Stored() bool { return !l.draft.Load() }

// Prepare does ahead of time what must precede a draft's first write.
func (l *Lease) Prepare() error {
	if l.Stored() || l.prepare == nil {
		return nil
	}
	return l.prepare()
}

// Store puts a draft's claim in the ledger, unless it is there.
func (l *Lease) Store(ctx context.Context) error {
	if l.Stored() {
		return nil
	}
	_, err := l.Update(ctx, func(*Row) (*Event, error) {
		if l.Stored() {
			return nil, ErrNoChange
		}
		return nil, nil
	})
	return err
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
	if err := l.Prepare(); err != nil {
		return nil, err
	}
	known := l.last
	row := known
	l.last = nil
	if row == nil {
		var err error
		if row, err = l.ledger.Find(ctx, l.ID); err != nil {
			return nil, err
		}
	}
	revision := row.Revision
	row, err := l.ledger.UpdateFrom(ctx, row, func(row *Row) (*Event, error) {
		// A draft's fence number is not reserved, so a stored row that has it is another worker's.
		if row.Work.Fence != l.Fence || !row.Work.Leased() || !l.Stored() && row != known {
			return nil, ErrLeaseLost
		}
		row.Work.Due = Now().Add(l.term)
		return change(row)
	})
	if err != nil {
		return nil, err
	}
	l.last = row
	if row.Revision > revision {
		l.draft.Store(false)
	}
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
