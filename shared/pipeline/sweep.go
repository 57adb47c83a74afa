package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

const (
	// resendLimit bounds the messages that one sweep sends again for each lane.
	resendLimit = 10_000
	// messageLife is how long SQS keeps a message at most.
	messageLife = 14 * 24 * time.Hour
)

// A Sweeper recovers work that has lost its message, its worker or its event.
type Sweeper struct{ *WorkList }

// Sweeper returns the role that recovers lost work.
func (l *WorkList) Sweeper() *Sweeper { return &Sweeper{l} }

// Sweep launches the long lane's tasks, finds work whose message, worker or event has
// gone, wakes rows whose pause has been lifted, and makes the queues follow the ledger's
// freezes and caps. It runs on a schedule, and overlapping sweeps do no harm.
func (s *Sweeper) Sweep(ctx context.Context) error {
	controls, err := s.Controls(ctx)
	if err != nil {
		return err
	}
	// Each part goes ahead whether or not the one before it failed, if it can.
	failure := s.SyncFlow(ctx, controls)
	// The long lane has no queue, so nothing else would start its work.
	failure = errors.Join(failure, s.sweepLong(ctx, controls))
	depths, err := s.QueueDepths(ctx, controls)
	if err != nil {
		return errors.Join(failure, err)
	}
	// Any of these may take all the time there is, so none waits for another.
	var queued, paused, stored error
	var parts sync.WaitGroup
	parts.Go(func() { queued = s.sweepQueued(ctx, controls, depths) })
	parts.Go(func() { paused = s.sweepPaused(ctx) })
	// With a backlog, an object's event is more likely in it than lost.
	if depths[evidence.IngestLane].Waiting == 0 {
		parts.Go(func() { stored = s.sweepStore(ctx) })
	}
	parts.Wait()
	return errors.Join(failure, queued, paused, stored)
}

// sweepLong takes back the long lane's lapsed leases, and launches its tasks.
func (s *Sweeper) sweepLong(ctx context.Context, controls *Controls) (err error) {
	var long longRows
	for ticket, listErr := range s.ledger.Tickets(ctx, ledger.LongGroup, "") {
		if listErr != nil {
			return errors.Join(err, listErr)
		}
		// Acting on part of a vast backlog beats listing it all and running out of time.
		if shortOfTime(ctx) {
			break
		}
		if lapsed(ticket) {
			err = errors.Join(err, s.recoverID(ctx, ticket.ID, controls))
		} else {
			long.add(ticket)
		}
	}
	switch {
	case controls.Frozen[evidence.LongLane] != "":
		return err
	case s.matter.Launcher == nil:
		return errors.Join(err, s.matter.Queue.Send(ctx, evidence.LongLane, long.waiting...))
	}
	return errors.Join(err, s.launchTasks(ctx, long, controls))
}

// sweepQueued goes through the next stretch of the rows that the queues serve.
func (s *Sweeper) sweepQueued(ctx context.Context, controls *Controls, depths map[evidence.Lane]queue.Depth) error {
	row, place, err := loadPlace[rowCursor](ctx, s.WorkList, queuedCursorID())
	if err != nil {
		return err
	}
	lost := map[evidence.Lane][]evidence.ItemID{}
	pick := func(ticket ledger.Ticket) bool {
		if ticket.Group() != ledger.QueuedGroup || lapsed(ticket) {
			return true
		}
		if messageLost(ticket, controls, depths) && len(lost[ticket.Lane]) < resendLimit {
			lost[ticket.Lane] = append(lost[ticket.Lane], ticket.ID)
		}
		return false
	}
	next, err := s.walk(ctx, ledger.QueuedGroup, place.After, pick, func(tickets []ledger.Ticket) error {
		return forEvery(tickets, func(ticket ledger.Ticket) error {
			if ticket.Group() != ledger.QueuedGroup {
				return s.regroup(ctx, ticket.ID)
			}
			return s.recoverID(ctx, ticket.ID, controls)
		})
	})
	for _, lane := range evidence.Lanes() {
		if ids := lost[lane]; len(ids) > 0 {
			s.config.Log.Warn("sending lost messages again", "stage", lane, "count", len(ids))
			err = errors.Join(err, s.matter.Queue.Send(ctx, lane, ids...))
		}
	}
	if next == place.After {
		return err
	}
	return errors.Join(err, s.savePlace(ctx, row, rowCursor{After: next}))
}

func lapsed(ticket ledger.Ticket) bool { return ticket.Leased && time.Now().After(ticket.Due) }

// messageLost reports whether a row waits for a message that has gone. While a queue has
// a backlog, the message may be anywhere in it. Once it is empty, that is known.
func messageLost(ticket ledger.Ticket, controls *Controls, depths map[evidence.Lane]queue.Depth) bool {
	if ticket.Leased || controls.Frozen[ticket.Lane] != "" {
		return false
	}
	overdue := time.Since(ticket.Due)
	return overdue > controls.Settings.Grace && depths[ticket.Lane].Waiting == 0 || overdue > messageLife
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

// regroup writes a row of format 1 again as it is, which puts it in its own group.
func (s *Sweeper) regroup(ctx context.Context, id evidence.ItemID) error {
	_, err := s.ledger.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		if !row.Work.Open() {
			return nil, ledger.ErrNoChange
		}
		return nil, nil
	})
	return err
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
