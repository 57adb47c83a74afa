package pipeline

import (
	"context"
	"encoding/json"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

const (
	// sweepKeys bounds one sweep's reads. The rest that follows, for each key
	// read, bounds what an idle matter costs: 10 reads a second at most.
	sweepKeys  = 5000
	restForKey = 100 * time.Millisecond
)

// A storeCursor is where and when the sweeper goes on in the evidence store.
type storeCursor struct {
	After     string    `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
}

// sweepStore registers objects whose event never came. Each sweep takes the next
// stretch of keys, and starts again at the end.
func (s *Sweeper) sweepStore(ctx context.Context) error {
	row, err := s.ledger.Find(ctx, evidence.DeriveID(string(ledger.SweepClass)))
	if err != nil {
		return err
	}
	var last, next storeCursor
	// A row that does not exist yet means the start.
	_ = json.Unmarshal(row.Data, &last)
	if time.Now().Before(last.NotBefore) || shortOfTime(ctx) {
		return nil
	}
	count := 0
	stretch := func(yield func(store.Listing, error) bool) {
		for listing, err := range s.matter.Evidence.List(ctx, "", last.After) {
			if !yield(listing, err) {
				return
			}
			count++
			if count == sweepKeys || shortOfTime(ctx) {
				next.After = listing.Key
				return
			}
		}
	}
	err = each(ctx, stretch, func(ctx context.Context, listing store.Listing) error { return s.Intake().Receive(ctx, listing, nil) })
	if rest := time.Duration(count) * restForKey; rest > time.Minute {
		next.NotBefore = ledger.Now().Add(rest)
	}
	if err != nil || next == last {
		return err
	}
	_, err = s.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (_ *ledger.Event, err error) {
		row.Class = ledger.SweepClass
		row.Data, err = json.Marshal(next)
		return nil, err
	})
	return err
}
