package ledger

import (
	"bytes"
	"context"
	crand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"custody/shared/evidence"
)

// ErrNoChange is returned by a Change that leaves the row as it is.
var ErrNoChange = errors.New("no change")

// A Change edits a row, and returns the event that records the edit or nil. It
// is called again with a fresh row if another writer got in first. A row that
// does not exist yet has Revision 0.
type Change func(row *Row) (*Event, error)

// A Ledger changes rows on behalf of one worker or operator.
type Ledger struct {
	Table
	// Actor goes into every event.
	Actor string
}

// Now returns the time as rows and events keep it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Find is Load, but gives a row at Revision 0 when there is none.
func (l *Ledger) Find(ctx context.Context, id evidence.ItemID) (*Row, error) {
	row, err := l.Load(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return &Row{ID: id}, nil
	}
	return row, err
}

// Update applies change to a row exactly once, with its event, and returns the
// row as it then stood. After an error the change may or may not have been made.
func (l *Ledger) Update(ctx context.Context, id evidence.ItemID, change Change) (*Row, error) {
	row, err := l.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	return l.UpdateFrom(ctx, row, change)
}

// rememberedWriters is how many writes leave their mark on a row.
const rememberedWriters = 4

// UpdateFrom is Update for a caller that has just read the row, or expects that
// there is none. It takes over row.
func (l *Ledger) UpdateFrom(ctx context.Context, row *Row, change Change) (*Row, error) {
	for {
		event, err := change(row)
		if errors.Is(err, ErrNoChange) {
			return row, nil
		}
		if err != nil {
			return nil, err
		}
		mark := rand.Uint32()
		row.Revision++
		row.Writers = append(slices.Clone(row.Writers[max(0, len(row.Writers)-rememberedWriters+1):]), mark)
		entry, err := l.entry(row, event)
		if err != nil {
			return nil, err
		}
		failure := l.Advance(ctx, row, entry)
		if failure == nil {
			return row, nil
		}
		latest, err := l.Find(ctx, row.ID)
		if err != nil {
			return nil, fmt.Errorf("reading the ledger after a failed write (%w): %w", failure, err)
		}
		if errors.Is(failure, ErrStale) && !errors.Is(failure, ErrResent) {
			row = latest
			continue
		}
		applied, err := l.applied(ctx, latest, row.Revision, mark, entry)
		if err != nil {
			return nil, fmt.Errorf("after a failed write to the ledger (%w): %w", failure, err)
		}
		if applied {
			return latest, nil
		}
		if !errors.Is(failure, ErrResent) {
			return nil, fmt.Errorf("writing to the ledger: %w", failure)
		}
		row = latest
	}
}

// ErrUncertain means that a write may have taken effect, and that too many others
// have followed to tell. Repeating the change could apply it twice.
var ErrUncertain = errors.New("other writers have hidden whether it took effect")

// applied reports whether the write of a revision took effect although it
// returned an error. Its mark says so until later marks push it out of the row.
// After that its event does, which no other write could have stored.
func (l *Ledger) applied(ctx context.Context, latest *Row, revision int64, mark uint32, entry *Entry) (bool, error) {
	if latest.Revision-revision < rememberedWriters {
		return slices.Contains(latest.Writers, mark), nil
	}
	if entry == nil {
		return false, ErrUncertain
	}
	for stored, err := range l.Events(ctx, entry.Subject) {
		if err != nil || stored.Seq == entry.Seq {
			return bytes.Equal(stored.JSON, entry.JSON), err
		}
	}
	return false, nil
}

// entry completes event from the row that it describes, and encodes it.
func (l *Ledger) entry(row *Row, event *Event) (*Entry, error) {
	if row.Class == ItemClass {
		if err := row.Item.Record.Validate(); err != nil {
			return nil, fmt.Errorf("the record of item %s is not valid: %w", row.ID, err)
		}
	}
	if event == nil {
		return nil, nil
	}
	row.Events++
	event.Format, event.Subject, event.Seq, event.Class = evidence.Format, row.ID, row.Events, row.Class
	event.Time, event.Actor = Now(), l.Actor
	event.Nonce = crand.Text()
	event.Attempts = max(event.Attempts, row.Work.Attempts)
	event.HashList, event.Collection, event.Matter = row.HashList, row.Collection, row.Matter
	if row.Class == ItemClass {
		event.Record, event.Received = &row.Item.Record, row.Item.Received
	}
	if event.Data == nil {
		event.Data = row.Data
	}
	data, err := json.Marshal(event)
	if err != nil {
		return nil, fmt.Errorf("encoding an event: %w", err)
	}
	return &Entry{Subject: row.ID, Seq: row.Events, JSON: data, HoldsRecord: row.Class == ItemClass}, nil
}
