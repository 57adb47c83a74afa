package pipeline

import (
	"context"
	"errors"
	"fmt"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// Workers and the sweeper both meet rows that cannot go on, and treat them alike.

// recoverLapse takes a row back from a worker that has gone silent.
func (l *WorkList) recoverLapse(ctx context.Context, row *ledger.Row, controls *Controls) error {
	lane, recovered := row.Work.Lane, false
	var why string
	var bystander bool
	err := l.updateOrDeadLetter(ctx, row, controls, func(row *ledger.Row) (*ledger.Event, error) {
		recovered = row.Work.Lapsed()
		if !recovered {
			return nil, ledger.ErrNoChange
		}
		why = fmt.Sprintf("The worker %s stopped answering.", row.Work.Holder)
		if row.Work.Holder == launching {
			why = "Its task did not start in time."
		}
		// A function that dies takes its whole batch with it. Only when a row has run alone
		// does its failure say anything about the lane.
		bystander = lane == evidence.IngestLane && row.Work.Attempts == 0
		event, next := countFailure(row, why), row.Work.Lane
		// Whatever keeps killing a function, such as its memory, a task has more of.
		if next == evidence.IngestLane && row.Work.Attempts > 2 {
			event.Type, next = ledger.Rerouted, evidence.LongLane
		}
		row.Work.Offer(next, 0)
		return event, nil
	})
	if !recovered || err != nil {
		return err
	}
	l.config.Observer.Retry(lane)
	if !bystander {
		l.count(ctx, lane, errors.New(why))
	}
	return nil
}

func (l *WorkList) parkFrozen(ctx context.Context, row *ledger.Row) error {
	lane := row.Work.Lane
	_, err := l.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		if row.Work.Lane != lane || !row.Work.Ready() {
			return nil, ledger.ErrNoChange
		}
		row.Work.Park(ledger.Frozen)
		return nil, nil
	})
	return err
}

// updateOrDeadLetter applies change to an open row, and makes it a dead letter if that
// leaves it with no attempts. Otherwise a message is sent for it.
func (l *WorkList) updateOrDeadLetter(ctx context.Context, row *ledger.Row, controls *Controls, change ledger.Change) error {
	var before evidence.Record
	var event *ledger.Event
	lane := row.Work.Lane
	row, err := l.updateFrom(ctx, row, func(row *ledger.Row) (_ *ledger.Event, err error) {
		if row.Item != nil {
			before = row.Item.Record
		}
		if event, err = change(row); err == nil && exhausted(row, &controls.Settings) && controls.Frozen[lane] == "" {
			event = deadLetter(row)
		}
		return event, err
	})
	if err == nil && event != nil {
		l.observe(lane, event.Type, &before, row)
	}
	return err
}

// deadLetter gives up on a row, and says so in its item or hash list.
func deadLetter(row *ledger.Row) *ledger.Event {
	work := row.Work
	detail := fmt.Sprintf("It failed %d times, last with: %s", work.Attempts, work.LastError)
	switch {
	case row.Item != nil && row.Item.Record.Status == evidence.Quarantined:
		// Quarantine is the graver state. Its later uploads are compared at the next try.
	case row.Item != nil:
		setStatus(row, evidence.DeadLetter, cleanDetail(detail))
	case row.HashList != nil:
		row.HashList.Problems = []ledger.Problem{{Reason: cleanDetail("It could not be loaded. " + detail)}}
	}
	if row.Item != nil && row.Item.Custody != nil {
		// It would otherwise be offered again for as long as its replacement cannot be read.
		row.Item.Custody.Replacement = nil
	}
	row.Work = work
	row.Work.GiveUp()
	return &ledger.Event{Type: ledger.DeadLettered, Detail: work.LastError}
}
