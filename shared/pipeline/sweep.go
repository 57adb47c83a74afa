package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

const (
	// haltSample is how many halted rows a sweep looks at. `custody resume` wakes
	// them all, so a sweep only has to find the few that raced with it.
	haltSample = 100
	// resendLimit bounds the messages that one sweep sends again for each lane.
	resendLimit = 10_000
	// messageLife is how long SQS keeps a message at most.
	messageLife = 14 * 24 * time.Hour
)

// A Sweeper recovers work that has lost its message, its worker or its event.
type Sweeper struct{ *WorkList }

// Sweeper returns the role that recovers lost work.
func (l *WorkList) Sweeper() *Sweeper { return &Sweeper{l} }

// Sweep finds work whose message, worker or event has gone, launches the long
// lane's tasks, and makes the queues follow the ledger's freezes and caps. It
// runs on a schedule, and overlapping sweeps do no harm.
func (s *Sweeper) Sweep(ctx context.Context) error {
	controls, err := s.Controls(ctx)
	if err != nil {
		return err
	}
	// Each part goes ahead whether or not the one before it failed, if it can.
	failure := s.SyncFlow(ctx, controls)
	depths, err := s.QueueDepths(ctx, controls)
	if err != nil {
		return errors.Join(failure, err)
	}
	failure = errors.Join(failure, s.sweepRows(ctx, controls, depths))
	// With a backlog, an object's event is more likely in it than lost.
	if depths[evidence.IngestLane].Waiting == 0 {
		failure = errors.Join(failure, s.sweepStore(ctx))
	}
	return failure
}

func (s *Sweeper) sweepRows(ctx context.Context, controls *Controls, depths map[evidence.Lane]queue.Depth) (err error) {
	var parked []evidence.ItemID
	var long longRows
	lost := map[evidence.Lane][]evidence.ItemID{}
	halted := 0
	for ticket, listErr := range s.ledger.Open(ctx) {
		if listErr != nil {
			return errors.Join(err, listErr)
		}
		// Acting on part of a vast backlog beats listing it all and running out of time.
		if shortOfTime(ctx) {
			break
		}
		overdue := time.Since(ticket.Due)
		needsTask := ticket.Lane == evidence.LongLane && s.matter.Launcher != nil
		switch {
		case ticket.Leased && overdue > 0:
			err = errors.Join(err, s.recoverID(ctx, ticket.ID, controls))
		case ticket.Leased:
			if needsTask {
				long.add(ticket)
			}
		case controls.Frozen[ticket.Lane] != "" || overdue < 0:
		case ticket.Parked == ledger.Frozen:
			err = errors.Join(err, s.wake(ctx, ticket.ID, controls))
		case ticket.Parked == ledger.Halted:
			halted++
			if halted <= haltSample {
				parked = append(parked, ticket.ID)
			} else if i := rand.N(halted); i < haltSample {
				parked[i] = ticket.ID
			}
		case ticket.Parked != "":
		case needsTask:
			long.add(ticket)
		// While a queue has a backlog, a waiting row's message may be anywhere in
		// it. Once it is empty, that message is known to be gone.
		case overdue > controls.Settings.Grace && depths[ticket.Lane].Waiting == 0 || overdue > messageLife:
			if len(lost[ticket.Lane]) < resendLimit {
				lost[ticket.Lane] = append(lost[ticket.Lane], ticket.ID)
			}
		}
	}
	for _, id := range parked {
		err = errors.Join(err, s.wake(ctx, id, controls))
	}
	for _, lane := range evidence.Lanes() {
		if ids := lost[lane]; len(ids) > 0 {
			s.config.Log.Warn("sending lost messages again", "stage", lane, "count", len(ids))
			err = errors.Join(err, s.matter.Queue.Send(ctx, lane, ids...))
		}
	}
	return errors.Join(err, s.launchTasks(ctx, long, controls))
}

func shortOfTime(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return limited && time.Until(deadline) < windDown
}

func (s *Sweeper) recoverID(ctx context.Context, id evidence.ItemID, controls *Controls) error {
	row, err := s.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	return s.recoverLapse(ctx, row, controls)
}

// wake offers a parked row again if its halt or freeze has been lifted.
func (s *Sweeper) wake(ctx context.Context, id evidence.ItemID, controls *Controls) error {
	_, err := s.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		lifted := row.Work.Parked == ledger.Frozen && controls.Frozen[row.Work.Lane] == ""
		if row.Work.Parked == ledger.Halted {
			collection, err := s.collection(ctx, row.Item.Record.Collection)
			if err != nil {
				return nil, err
			}
			lifted = collection.Halted == ""
		}
		if !lifted {
			return nil, ledger.ErrNoChange
		}
		row.Work.Wake()
		return nil, nil
	})
	return err
}

// WakeAll offers again every row whose halt or freeze has been lifted.
func (s *Sweeper) WakeAll(ctx context.Context) error {
	controls, err := s.Controls(ctx)
	if err != nil {
		return err
	}
	return each(ctx, s.ledger.Open(ctx), func(ctx context.Context, ticket ledger.Ticket) error {
		if ticket.Parked != ledger.Halted && ticket.Parked != ledger.Frozen {
			return nil
		}
		return s.wake(ctx, ticket.ID, controls)
	})
}

// Reclaim takes back every lease, at no cost in attempts. Only the one worker
// of an embedded matter can know that their holders are dead.
func (s *Sweeper) Reclaim(ctx context.Context) error {
	return each(ctx, s.ledger.Open(ctx), func(ctx context.Context, ticket ledger.Ticket) error {
		if !ticket.Leased {
			return nil
		}
		_, err := s.Update(ctx, ticket.ID, func(row *ledger.Row) (*ledger.Event, error) {
			if !row.Work.Leased() {
				return nil, ledger.ErrNoChange
			}
			event := &ledger.Event{Type: ledger.Waiting, Detail: fmt.Sprintf("The worker %s was stopped.", row.Work.Holder)}
			row.Work.Offer(row.Work.Lane, 0)
			return event, nil
		})
		return err
	})
}
