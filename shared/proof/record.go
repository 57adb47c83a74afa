package proof

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/proof/sealed"
)

// ErrOvertaken means that another proof took the same number first.
var ErrOvertaken = errors.New("another proof of this matter was recorded meanwhile; run the command again")

// loadProofs returns the matter's proofs, oldest first.
func loadProofs(ctx context.Context, table ledger.Table) ([]*sealed.Proof, error) {
	var proofs []*sealed.Proof
	for {
		row, err := table.Load(ctx, sealed.ProofID(len(proofs)+1))
		if errors.Is(err, ledger.ErrNotFound) {
			return proofs, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the earlier proofs: %w", err)
		}
		p, err := sealed.DecodeProof(row.Data)
		if err != nil {
			return nil, err
		}
		proofs = append(proofs, p)
	}
}

const (
	// entriesPerEvent makes an event of about 16 KB, which DynamoDB keeps inline.
	entriesPerEvent = 256
	// eventsPerSeal keeps these large events from filling a segment, which is built in memory.
	eventsPerSeal = 64
)

// A recorder writes one proof's events.
type recorder struct {
	matter *matter.Matter
	ledger *ledger.Ledger
	// listing is the row of the listing, and pending the entries that await its next event.
	listing *ledger.Row
	pending []sealed.Entry
}

// begin records the start of a proof, and returns the time of that event.
func (r *recorder) begin(ctx context.Context) (time.Time, error) {
	r.listing = &ledger.Row{ID: evidence.DeriveID("listing", rand.Text())}
	event := &ledger.Event{Type: sealed.Begun}
	err := r.addEvent(ctx, event)
	return event.Time, err
}

func (r *recorder) addEvent(ctx context.Context, event *ledger.Event) (err error) {
	r.listing, err = r.ledger.UpdateFrom(ctx, r.listing, func(row *ledger.Row) (*ledger.Event, error) {
		row.Class = sealed.ListingClass
		return event, nil
	})
	return err
}

// list seals an item's token and disposition in the log.
func (r *recorder) list(ctx context.Context, entry sealed.Entry) error {
	r.pending = append(r.pending, entry)
	if len(r.pending) < entriesPerEvent {
		return nil
	}
	return r.flush(ctx)
}

func (r *recorder) flush(ctx context.Context) error {
	if len(r.pending) == 0 {
		return nil
	}
	data, err := json.Marshal(sealed.Listing{Items: r.pending})
	if err != nil {
		return err
	}
	r.pending = r.pending[:0]
	if err := r.addEvent(ctx, &ledger.Event{Type: sealed.Listed, Data: data}); err != nil {
		return err
	}
	if r.listing.Events%eventsPerSeal != 0 {
		return nil
	}
	return r.matter.Seal(ctx)
}

// finish records the proof itself. Of several with one number the first wins.
func (r *recorder) finish(ctx context.Context, number int, p *sealed.Proof, detail string) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	p.Listing = r.listing.ID
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	_, err = r.ledger.Update(ctx, sealed.ProofID(number), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Revision > 0 {
			return nil, ErrOvertaken
		}
		row.Class = sealed.Class
		row.Data = data
		return &ledger.Event{Type: sealed.Proved, Detail: detail}, nil
	})
	if err != nil {
		return err
	}
	return r.matter.Seal(ctx)
}
