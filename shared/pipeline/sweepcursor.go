package pipeline

import (
	"cmp"
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

const (
	// sweepTickets bounds what one sweep reads of a group: about 35 MB of DynamoDB's index.
	sweepTickets = 500_000
	// sweepChunk is how many rows a sweep changes between two looks at the clock.
	sweepChunk = 500
)

// A rowCursor is where the next sweep goes on in a group of open rows.
type rowCursor struct {
	After evidence.ItemID `json:"after,omitempty"`
}

func queuedCursorID() evidence.ItemID { return evidence.DeriveID(string(ledger.SweepClass), "queued") }

// loadPlace reads what one sweep left for the next. Before the first, that is the zero T.
func loadPlace[T any](ctx context.Context, l *WorkList, id evidence.ItemID) (row *ledger.Row, place T, err error) {
	row, err = l.ledger.Find(ctx, id)
	if err == nil {
		// A row that does not exist yet has no data.
		_ = json.Unmarshal(row.Data, &place)
	}
	return row, place, err
}

// savePlace writes place to a row from loadPlace, unless another writer has been there since.
func (l *WorkList) savePlace(ctx context.Context, row *ledger.Row, place any) error {
	read := row.Revision
	_, err := l.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (_ *ledger.Event, err error) {
		if row.Revision != read {
			return nil, ledger.ErrNoChange
		}
		row.Class = ledger.SweepClass
		row.Data, err = json.Marshal(place)
		return nil, err
	})
	return err
}

// walk reads a group's tickets after a place, and gives act those that pick chooses, a
// chunk at a time. It returns the place for the next sweep, which is empty at the group's
// end. It goes on after an error from act, so that one bad row hides no others.
func (s *Sweeper) walk(
	ctx context.Context, group ledger.Group, after evidence.ItemID, pick func(ledger.Ticket) bool, act func([]ledger.Ticket) error,
) (next evidence.ItemID, failure error) {
	var chunk []ledger.Ticket
	flush := func() {
		if len(chunk) > 0 {
			failure = cmp.Or(failure, act(chunk))
			chunk = chunk[:0]
		}
	}
	read := 0
	for ticket, err := range s.ledger.Tickets(ctx, group, after) {
		if err != nil || read == sweepTickets || shortOfTime(ctx) {
			flush()
			return after, cmp.Or(err, failure)
		}
		read++
		after = ticket.ID
		if pick(ticket) {
			chunk = append(chunk, ticket)
		}
		if len(chunk) == sweepChunk {
			flush()
		}
	}
	flush()
	return "", failure
}

// forEvery does job for all the tickets, several at a time, and returns the first error.
func forEvery(tickets []ledger.Ticket, job func(ledger.Ticket) error) error {
	var group errgroup.Group
	group.SetLimit(rowsInFlight)
	for _, ticket := range tickets {
		group.Go(func() error { return job(ticket) })
	}
	return group.Wait()
}
