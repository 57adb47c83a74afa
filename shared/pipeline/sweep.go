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
	// resendLimit bounds the prompts that one sweep sends again for each lane.
	resendLimit = 10_000
	// messageLife is how long SQS keeps a message at most.
	messageLife = 14 * 24 * time.Hour
)

// Sweep finds work whose message, worker or event has gone, launches the long
// lane's tasks, and makes the queues follow the ledger's freezes and caps. It
// runs on a schedule, and overlapping sweeps do no harm.
func (p *Pipeline) Sweep(ctx context.Context) error {
	controls, err := p.Controls(ctx)
	if err != nil {
		return err
	}
	// Each part goes ahead whether or not the one before it failed, if it can.
	failure := p.SyncFlow(ctx, controls)
	depths, err := p.Survey(ctx, controls)
	if err != nil {
		return errors.Join(failure, err)
	}
	failure = errors.Join(failure, p.sweepRows(ctx, controls, depths))
	// With a backlog, an object's event is more likely in it than lost.
	if depths[queue.Ingest].Waiting == 0 {
		failure = errors.Join(failure, p.sweepStore(ctx))
	}
	return failure
}

// SyncFlow makes each lane's queue follow controls.
func (p *Pipeline) SyncFlow(ctx context.Context, controls *Controls) (err error) {
	for _, lane := range queue.Lanes() {
		flow := queue.Flow{Paused: controls.Frozen[lane] != "", Concurrency: controls.Settings.Concurrency(lane)}
		err = errors.Join(err, p.matter.Queue.SetFlow(ctx, lane, flow))
	}
	return err
}

// Survey reports each lane's backlog to the observer, and returns it.
func (p *Pipeline) Survey(ctx context.Context, controls *Controls) (map[queue.Lane]queue.Depth, error) {
	depths := map[queue.Lane]queue.Depth{}
	for _, lane := range queue.Lanes() {
		depth, err := p.matter.Queue.Depth(ctx, lane)
		if err != nil {
			return nil, err
		}
		depths[lane] = depth
		p.config.Observer.Lane(lane, depth, controls.Frozen[lane] != "")
	}
	return depths, nil
}

func (p *Pipeline) sweepRows(ctx context.Context, controls *Controls, depths map[queue.Lane]queue.Depth) (err error) {
	var parked, running, toLaunch []evidence.ItemID
	lost := map[queue.Lane][]evidence.ItemID{}
	halted := 0
	for ticket, listErr := range p.ledger.Open(ctx) {
		if listErr != nil {
			return errors.Join(err, listErr)
		}
		// Acting on part of a vast backlog beats listing it all and running out of time.
		if shortOfTime(ctx) {
			break
		}
		overdue, launched := time.Since(ticket.Due), ticket.Lane == queue.Long && p.matter.Launcher != nil
		switch {
		case ticket.Held && overdue > 0:
			err = errors.Join(err, p.recoverID(ctx, ticket.ID, controls))
		case ticket.Held:
			if launched {
				running = append(running, ticket.ID)
			}
		case controls.Frozen[ticket.Lane] != "" || overdue < 0:
		case ticket.Parked == ledger.Frozen:
			err = errors.Join(err, p.wake(ctx, ticket.ID, controls))
		case ticket.Parked == ledger.Halted:
			halted++
			if halted <= haltSample {
				parked = append(parked, ticket.ID)
			} else if i := rand.N(halted); i < haltSample {
				parked[i] = ticket.ID
			}
		case ticket.Parked != "":
		case launched:
			if len(toLaunch) < controls.Settings.Concurrency(queue.Long) {
				toLaunch = append(toLaunch, ticket.ID)
			}
		// While a queue has a backlog, a waiting row's message may be anywhere in
		// it. Once it is empty, that message is known to be gone.
		case overdue > controls.Settings.Grace && depths[ticket.Lane].Waiting == 0 || overdue > messageLife:
			if len(lost[ticket.Lane]) < resendLimit {
				lost[ticket.Lane] = append(lost[ticket.Lane], ticket.ID)
			}
		}
	}
	for _, id := range parked {
		err = errors.Join(err, p.wake(ctx, id, controls))
	}
	for _, lane := range queue.Lanes() {
		if ids := lost[lane]; len(ids) > 0 {
			p.config.Log.Warn("sending lost messages again", "stage", lane, "count", len(ids))
			err = errors.Join(err, p.matter.Queue.Send(ctx, lane, ids...))
		}
	}
	return errors.Join(err, p.launchTasks(ctx, toLaunch, running, controls))
}

func shortOfTime(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return limited && time.Until(deadline) < windDown
}

func lapsed(row *ledger.Row) bool { return row.Work.Holder != "" && time.Now().After(row.Work.Due) }

func (p *Pipeline) recoverID(ctx context.Context, id evidence.ItemID, controls *Controls) error {
	row, err := p.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	return p.recoverLapse(ctx, row, controls)
}

// recoverLapse takes a row back from a worker that has gone silent.
func (p *Pipeline) recoverLapse(ctx context.Context, row *ledger.Row, controls *Controls) error {
	lane, recovered := row.Work.Lane, false
	err := p.mishap(ctx, row, controls, func(row *ledger.Row) (*ledger.Event, error) {
		recovered = lapsed(row)
		if !recovered {
			return nil, ledger.ErrNoChange
		}
		why := fmt.Sprintf("The worker %s stopped answering.", row.Work.Holder)
		if row.Work.Holder == launching {
			why = "Its task did not start in time."
		}
		event, next := spend(row, why), row.Work.Lane
		// Whatever keeps killing a function, such as its memory, a task has more of.
		if next == queue.Ingest && row.Work.Attempts > 2 {
			event.Type, next = ledger.Rerouted, queue.Long
		}
		row.Work.Offer(next, 0)
		return event, nil
	})
	if recovered && err == nil {
		p.config.Observer.Retry(lane)
		p.count(ctx, lane, true)
	}
	return err
}

// wake offers a parked row again if its halt or freeze has been lifted.
func (p *Pipeline) wake(ctx context.Context, id evidence.ItemID, controls *Controls) error {
	_, err := p.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		lifted := row.Work.Parked == ledger.Frozen && controls.Frozen[row.Work.Lane] == ""
		if row.Work.Parked == ledger.Halted {
			collection, err := p.collection(ctx, row.Item.Record.Collection)
			if err != nil {
				return nil, err
			}
			lifted = collection.Halted == ""
		}
		if !lifted {
			return nil, ledger.ErrNoChange
		}
		// Failures that led to the pause are not held against the row.
		row.Work.Attempts = 0
		row.Work.Offer(row.Work.Lane, 0)
		return nil, nil
	})
	return err
}

// WakeAll offers again every row whose halt or freeze has been lifted.
func (p *Pipeline) WakeAll(ctx context.Context) error {
	controls, err := p.Controls(ctx)
	if err != nil {
		return err
	}
	return each(ctx, p.ledger.Open(ctx), func(ctx context.Context, ticket ledger.Ticket) error {
		if ticket.Parked != ledger.Halted && ticket.Parked != ledger.Frozen {
			return nil
		}
		return p.wake(ctx, ticket.ID, controls)
	})
}

// Reclaim takes back every lease, at no cost in attempts. Only the one worker
// of an embedded matter can know that their holders are dead.
func (p *Pipeline) Reclaim(ctx context.Context) error {
	return each(ctx, p.ledger.Open(ctx), func(ctx context.Context, ticket ledger.Ticket) error {
		if !ticket.Held {
			return nil
		}
		_, err := p.Update(ctx, ticket.ID, func(row *ledger.Row) (*ledger.Event, error) {
			if row.Work.Holder == "" {
				return nil, ledger.ErrNoChange
			}
			event := &ledger.Event{Type: ledger.Waiting, Detail: fmt.Sprintf("The worker %s was stopped.", row.Work.Holder)}
			row.Work.Offer(row.Work.Lane, 0)
			return event, nil
		})
		return err
	})
}

// Idle reports whether no open row can move without an operator. Like any reading
// of the index it proves nothing: the reconciliation does that.
func (p *Pipeline) Idle(ctx context.Context) (bool, error) {
	controls, err := p.Controls(ctx)
	if err != nil {
		return false, err
	}
	for ticket, err := range p.ledger.Open(ctx) {
		moving := ticket.Parked == "" || ticket.Parked == ledger.Frozen
		if err != nil || ticket.Held || moving && controls.Frozen[ticket.Lane] == "" {
			return false, err
		}
	}
	return true, nil
}
