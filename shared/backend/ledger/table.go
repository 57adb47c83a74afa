// Package ledger keeps one mutable row for each subject, and its immutable
// events. The rules (leases, fences, lost replies) are in Ledger, once for
// every backend. A backend is a Table, and only has to write conditionally.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	// The standard library's next decoder. Rows are read several times each, and
	// it does that in a third of the time.
	fastjson "github.com/go-json-experiment/json"

	"custody/shared/evidence"
)

var (
	// ErrNotFound means that no row has that id.
	ErrNotFound = errors.New("no such row")
	// ErrDamaged means that the stored rows cannot be read, or are not what was written.
	ErrDamaged = errors.New("the ledger is damaged")
	// ErrStale means that the row is not at the revision that the writer read.
	ErrStale = errors.New("the row has changed")
	// ErrResent is ErrStale for a write that was sent more than once. If an earlier
	// reply was lost, the writer's own first try is what changed the row.
	ErrResent = fmt.Errorf("%w since the write was first sent", ErrStale)
)

// A Table stores rows and events, of any size. An error ends a sequence.
type Table interface {
	// Load returns a row as the latest completed write left it, or ErrNotFound.
	// The caller owns the result.
	Load(ctx context.Context, id evidence.ItemID) (*Row, error)

	// Advance stores row and, unless it is nil, event: both or neither, durably.
	// It does so only if the stored revision is row.Revision-1, where 0 is no row,
	// and otherwise returns ErrStale. After ErrResent, or an error that is not
	// ErrStale, the write may still have taken effect, since a reply can be lost.
	Advance(ctx context.Context, row *Row, event *Entry) error

	// Open yields a ticket for each row whose Work.Lane is set, in any order. It
	// may lag behind the rows: it suggests work and never proves completion. The
	// caller may write to the table meanwhile, here and in Rows.
	Open(ctx context.Context) iter.Seq2[Ticket, error]

	// Tickets is Open for one group, in time that need not depend on the others. It
	// has an order of its own that never changes, and starts after the row with that
	// id, unless after is empty. That row need not be open any more. QueuedGroup may
	// also yield any other open row that was last written in format 1.
	Tickets(ctx context.Context, group Group, after evidence.ItemID) iter.Seq2[Ticket, error]

	// Rows yields each row of the given classes, or of all if none is given, once
	// and in any order. It sees every write completed before the call, but is not
	// a snapshot.
	Rows(ctx context.Context, classes ...Class) iter.Seq2[*Row, error]

	// Tally counts the ItemClass rows. It may take as long as reading them all.
	Tally(ctx context.Context) (Tally, error)

	// Events yields a subject's events in order.
	Events(ctx context.Context, subject evidence.ItemID) iter.Seq2[Entry, error]

	// Reseal offers a stored event to the sealer again, unchanged. It repairs a
	// log that lost the event on its way.
	Reseal(ctx context.Context, subject evidence.ItemID, seq int64) error
}

// A Tally counts items and their bytes. Done ones have no Work.Lane.
type Tally struct {
	Items, ItemsDone int64
	Bytes, BytesDone int64
}

// stored is a row with the version of its encoding.
type stored struct {
	Format int `json:"format"`
	*Row
}

// Encode returns the row as every backend stores it.
func (r *Row) Encode() ([]byte, error) { return json.Marshal(stored{evidence.Format, r}) }

// EncodeBeside is Encode for a backend that reads a row together with its last event.
// If the row is written with an event that holds its record, it leaves the record out.
func (r *Row) EncodeBeside(event *Entry) ([]byte, error) {
	if event == nil || !event.HoldsRecord {
		return r.Encode()
	}
	row, item := *r, *r.Item
	item.Record = evidence.Record{}
	row.Item = &item
	return row.Encode()
}

// DecodeRowBeside reverses EncodeBeside.
func DecodeRowBeside(data, lastEvent []byte) (*Row, error) {
	row, err := DecodeRow(data)
	if err != nil || row.Item == nil || row.Item.Record.ItemID != "" {
		return row, err
	}
	event := struct {
		Seq    int64            `json:"seq"`
		Record *evidence.Record `json:"record"`
	}{Record: &row.Item.Record}
	if fastjson.Unmarshal(lastEvent, &event) != nil || event.Seq != row.Events || row.Item.Record.ItemID == "" {
		return nil, fmt.Errorf("%w: the last event of row %s cannot be read", ErrDamaged, row.ID)
	}
	return row, nil
}

// DecodeRow reverses Encode.
func DecodeRow(data []byte) (*Row, error) {
	s := stored{Row: new(Row)}
	err := fastjson.Unmarshal(data, &s)
	if s.Format > evidence.Format {
		return nil, &evidence.NewerFormat{What: "ledger", Found: s.Format, Known: evidence.Format}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: a row cannot be read: %w", ErrDamaged, err)
	}
	return s.Row, nil
}

// DecodeEvent reads an Entry's JSON, less any key that its own format did not have.
func DecodeEvent(data []byte) (*Event, error) {
	event := new(Event)
	err := fastjson.Unmarshal(data, event)
	if event.Format > evidence.Format {
		return nil, &evidence.NewerFormat{What: "event", Found: event.Format, Known: evidence.Format}
	}
	if err != nil {
		return nil, fmt.Errorf("an event is damaged: %w", err)
	}
	evidence.ClearNewer(event, event.Format)
	return event, nil
}
