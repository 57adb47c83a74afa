package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// A Stage does the work for one claimed row, and ends the lease with
// Attempt.Commit. If it returns an error, that is routed like any other failure.
type Stage func(ctx context.Context, a *Attempt) error

// Stages says what a Worker does in each lane that it serves.
type Stages map[evidence.Lane]Stage

// A Worker claims rows and does their work. It is safe for concurrent use.
type Worker struct {
	*WorkList
	stages Stages
	room   inHandRoom
}

// Worker returns a worker for the lanes of stages.
func (l *WorkList) Worker(stages Stages) *Worker { return &Worker{l, stages, newInHandRoom()} }

// Handle acts on one message from a lane's queue. If it returns an error, the
// message should be delivered again after Backoff.
//
// Work stops a little before ctx's deadline, and goes on in the long lane. If
// ctx is cancelled, the row is given back and no attempt is spent.
func (w *Worker) Handle(ctx context.Context, lane evidence.Lane, message queue.Message) error {
	rows, err := w.rowsOf(ctx, lane, message, nil)
	for _, row := range rows {
		err = errors.Join(err, w.handleRow(ctx, lane, row))
	}
	return err
}

func (w *Worker) handleRow(ctx context.Context, lane evidence.Lane, row *ledger.Row) error {
	if row.Work.Lane != lane {
		return nil
	}
	controls, err := w.recentControls(ctx, lane)
	if err == nil && row.Item != nil && row.Item.Extraction > 0 && row.Work.Ready() && controls.read.Before(row.Work.Due.Add(controlsLife)) {
		// An operator often changes a setting and retries at once.
		controls, err = w.Controls(ctx)
	}
	if err != nil {
		return err
	}
	if row.Work.Lapsed() {
		// Whoever held it died. That is recorded first, and brings a new message.
		return w.recoverLapse(ctx, row, controls)
	}
	if !row.Work.Ready() {
		return nil
	}
	if controls.Frozen[lane] != "" {
		return w.parkFrozen(ctx, row)
	}
	began := w.rowCache.now()
	lease, row, err := w.ledger.Claim(ctx, row, controls.Settings.Lease, func(row *ledger.Row) bool {
		return row.Work.Lane == lane && row.Work.Ready()
	})
	switch {
	case lease != nil:
		return w.attempt(ctx, w.newAttempt(lease, row, controls, began))
	case err == nil && row.Work.Lane == lane && row.Work.Lapsed():
		return w.recoverLapse(ctx, row, controls)
	}
	return err
}

// errOutOfTime is why work is cancelled when its function's time is nearly up.
var errOutOfTime = errors.New("the function ran out of time")

// windDown is the time kept for a checkpoint and an event after work stops.
const windDown = 20 * time.Second

func (w *Worker) newAttempt(lease *ledger.Lease, row *ledger.Row, controls *Controls, began readMark) *Attempt {
	return &Attempt{
		Row: row, Lane: row.Work.Lane, Settings: &controls.Settings, Matter: w.matter,
		worker: w, lease: lease, began: began, stages: map[string]int64{},
	}
}

// attempt does the work for a claimed row, and routes its failure.
func (w *Worker) attempt(ctx context.Context, a *Attempt) error {
	cleanupCtx, cancelCleanup := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelCleanup()
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		defer time.AfterFunc(left-min(left/4, windDown), func() { stop(errOutOfTime) }).Stop()
	}
	defer context.AfterFunc(work, func() { time.AfterFunc(windDown, cancelCleanup) })()

	a.cleanupCtx = cleanupCtx
	defer a.keepAlive(stop)()
	traced, endSpan := a.startSpan(work)
	err := a.do(traced)
	endSpan(err)
	if err == nil {
		w.count(cleanupCtx, a.Lane, a.breakdown)
		return nil
	}
	if ctx.Err() != nil && !a.lease.Stored() {
		// A draft has nothing to give back.
		return err
	}
	if work.Err() != nil {
		err = context.Cause(work)
	}
	return a.fail(cleanupCtx, err, ctx.Err() != nil)
}

// Backoff returns how long to wait after an error from Handle.
func (w *Worker) Backoff(err error) time.Duration {
	if retry, ok := errors.AsType[*Retry](err); ok {
		return retry.After
	}
	// The ledger itself may be out of reach, so no attempt count is known.
	return delay(&w.matter.Defaults, 3, fmt.Sprint(w.config.Actor, time.Now().UnixNano()))
}

// do runs the stage of the attempt's lane.
func (a *Attempt) do(ctx context.Context) error {
	stage := a.worker.stages[a.Lane]
	if stage == nil {
		return fmt.Errorf("this worker does not serve the %s lane", a.Lane)
	}
	// Extraction makes this check itself, since a root is hashed even during a halt.
	if !a.Lane.Extracts() {
		if stopped, err := a.stopIfBlocked(ctx); stopped || err != nil {
			return err
		}
	}
	return stage(ctx, a)
}
