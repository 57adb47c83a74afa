package pipeline

import (
	"context"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// rankingLife is how long a task goes by one listing of the waiting rows. Listing may be
// slow, but a container that has come since should not wait behind many retries.
const rankingLife = time.Minute

// RunTask does the work for which Sweep launched this process, unless the launch has been
// given up on. Since a task is slow to start, it then takes one waiting row after another,
// until none is left or the lane has no slot for it.
//
// It stops at the first error, so that a fault of this one machine costs one attempt.
func (w *Worker) RunTask(ctx context.Context, id evidence.ItemID, fence int64) error {
	controls, err := w.Controls(ctx)
	if err != nil {
		return err
	}
	_, err = w.attemptIf(ctx, id, controls, func(row *ledger.Row) bool {
		return row.Work.Holder == launching && row.Work.Fence == fence
	})
	for more := true; more && err == nil; {
		more, err = w.attemptWaiting(ctx)
	}
	return err
}

// attemptWaiting lists the waiting rows, and works through them for as long as the listing
// is fresh. It reports whether to list them again.
func (w *Worker) attemptWaiting(ctx context.Context) (more bool, err error) {
	rows, err := w.listLongLane(ctx)
	if err != nil {
		return false, err
	}
	listed := time.Now()
	for ; len(rows.waiting) > 0; rows.waiting = rows.waiting[1:] {
		controls, err := w.Controls(ctx)
		if err != nil || controls.Frozen[evidence.LongLane] != "" {
			return false, err
		}
		chosen, _, err := w.takeSlots(ctx, longRows{running: rows.running, waiting: rows.waiting[:1]}, controls)
		if err != nil || len(chosen) == 0 {
			return false, err
		}
		// A row that has had all its attempts is for the sweeper, which makes it a dead letter.
		attempted, err := w.attemptIf(ctx, chosen[0], controls, func(row *ledger.Row) bool {
			return awaitsTask(row) && !exhausted(row, &controls.Settings)
		})
		more = more || attempted
		if err != nil || more && time.Since(listed) > rankingLife {
			return more, err
		}
	}
	return more, nil
}

// listLongLane returns the long lane's rows, with those that wait in their order.
func (w *Worker) listLongLane(ctx context.Context) (rows longRows, err error) {
	for ticket, err := range w.ledger.Tickets(ctx, ledger.LongGroup, "") {
		if err != nil {
			return rows, err
		}
		rows.add(ticket)
	}
	controls, err := w.recentControls(ctx, evidence.LongLane)
	if err != nil {
		return rows, err
	}
	rows.waiting, err = w.rank(ctx, rows.waiting, &controls.Settings)
	return rows, err
}

// attemptIf claims a row if ready agrees, and does its work.
func (w *Worker) attemptIf(ctx context.Context, id evidence.ItemID, controls *Controls, ready func(*ledger.Row) bool) (bool, error) {
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	row, err := w.ledger.Find(ctx, id)
	if err != nil {
		return false, err
	}
	began := w.rowCache.now()
	lease, row, err := w.ledger.Claim(ctx, row, controls.Settings.Lease, ready)
	if lease == nil {
		return false, err
	}
	return true, w.attempt(ctx, w.newAttempt(lease, row, controls, began))
}
