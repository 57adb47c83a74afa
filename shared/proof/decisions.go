package proof

import (
	"context"
	"fmt"
	"iter"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/matter"
	"custody/shared/production"
	"custody/shared/production/record"
	"custody/shared/proof/census"
	"custody/shared/proof/sealed"
)

// A Decision is what a delivery or a production did with one item.
type Decision struct {
	Item evidence.ItemID
	// Disposition is empty if the item's own record says all that there is to say.
	Disposition census.Disposition
	// At is when it was decided, or zero if that is not known.
	At time.Time
}

// Decisions are what the log's records of items do not say. Each sequence is in order
// of item id, and may be nil. An error ends it.
type Decisions struct {
	// Reviewed is from the latest delivery.
	Reviewed iter.Seq2[Decision, error]
	// Produced is from the latest production that holds each item.
	Produced iter.Seq2[Decision, error]
}

func decisionsOf(ctx context.Context, m *matter.Matter) (*Decisions, error) {
	history, err := deliveries.Load(ctx, m.Table)
	if err != nil {
		return nil, err
	}
	var deliveredAt time.Time
	for _, delivery := range history {
		if delivery.Finished {
			deliveredAt = delivery.Time
		}
	}
	productions, err := record.History(ctx, m)
	if err != nil {
		return nil, err
	}
	producedAt := map[int]time.Time{}
	for _, p := range productions {
		producedAt[p.Number] = p.Finished
	}
	decisions := &Decisions{
		Reviewed: func(yield func(Decision, error) bool) {
			for d, err := range handover.Dispositions(ctx, m) {
				decision := Decision{Item: d.ItemID, At: deliveredAt}
				if err == nil {
					decision.Disposition, err = ofFate(d.Fate)
				}
				if !yield(decision, err) {
					return
				}
			}
		},
		Produced: func(yield func(Decision, error) bool) {
			for d, err := range production.Dispositions(ctx, m) {
				decision := Decision{Item: d.Item, Disposition: ofOutcome(d.Outcome), At: producedAt[d.Production]}
				if d.Outcome == record.Failed {
					decision.Disposition = census.Exception
				}
				if !yield(decision, err) {
					return
				}
			}
		},
	}
	return decisions, nil
}

func ofFate(fate cull.Fate) (census.Disposition, error) {
	switch fate {
	case cull.Delivered:
		return census.NotProduced, nil
	case cull.System:
		return census.SystemFile, nil
	case cull.Duplicate:
		return census.Duplicate, nil
	case cull.Outside:
		return census.OutsideDates, nil
	case cull.Undated:
		return census.Undated, nil
	case cull.Filtered, cull.NotListed:
		return census.Filtered, nil
	case cull.NoHit:
		return census.NoHit, nil
	case cull.Covered:
		return census.Covered, nil
	case cull.InlinePicture:
		return census.InlinePicture, nil
	case cull.Container, cull.Withheld, cull.Unfinished, cull.Withdrawn, cull.Superseded:
		// These came from the item's record, which may have changed since.
		return "", nil
	}
	return "", fmt.Errorf("a delivery gives an item the fate %q, for which a proof has no disposition", fate)
}

// ofOutcome gives no disposition for a placeholder that withholds nothing.
func ofOutcome(outcome record.Outcome) census.Disposition {
	switch {
	case outcome.Whole():
		return census.Produced
	case outcome == record.Redacted:
		return census.Redacted
	case outcome == record.Withheld:
		return census.Withheld
	}
	return ""
}

// A cursor looks items up in a sequence of decisions, in order of id.
type cursor struct {
	next    func() (Decision, error, bool)
	stop    func()
	current Decision
}

func newCursor(decisions iter.Seq2[Decision, error]) *cursor {
	if decisions == nil {
		decisions = func(func(Decision, error) bool) {}
	}
	next, stop := iter.Pull2(decisions)
	return &cursor{next: next, stop: stop}
}

// seek returns an item's disposition, or none. Each item's id must follow the last one's.
func (c *cursor) seek(item *sealed.Item) (census.Disposition, error) {
	id := item.Record.ItemID
	for c.current.Item < id {
		next, err, more := c.next()
		if err != nil || !more {
			return "", err
		}
		c.current = next
	}
	// What was decided about other bytes says nothing of these.
	outdated := !c.current.At.IsZero() && item.Replaced.After(c.current.At)
	if c.current.Item != id || outdated {
		return "", nil
	}
	return c.current.Disposition, nil
}
