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

// Handle acts on one prompt from a lane's queue. If it returns an error, the
// prompt should be delivered again after Backoff.
//
// Work stops a little before ctx's deadline, and goes on in the long lane. If
// ctx is cancelled, the row is given back and no attempt is spent.
func (p *Pipeline) Handle(ctx context.Context, lane queue.Lane, prompt queue.Prompt) error {
	if prompt.Key == "" {
		return p.handleID(ctx, lane, prompt.ID)
	}
	rows, err := p.receiveKey(ctx, prompt.Key)
	if err != nil {
		p.config.Log.Warn("registering failed", "stage", "register", "error", err)
		p.count(ctx, lane, true)
		return err
	}
	for _, row := range rows {
		if row.Work.Lane != lane && ready(row) {
			err = errors.Join(err, p.matter.Queue.Send(ctx, row.Work.Lane, row.ID))
		}
		err = errors.Join(err, p.handleRow(ctx, lane, row))
	}
	return err
}

func (p *Pipeline) handleID(ctx context.Context, lane queue.Lane, id evidence.ItemID) error {
	if row := p.offers.take(id); row != nil && row.Work.Lane == lane {
		return p.handleRow(ctx, lane, row)
	}
	row, err := p.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	return p.handleRow(ctx, lane, row)
}

func (p *Pipeline) handleRow(ctx context.Context, lane queue.Lane, row *ledger.Row) error {
	if row.Work.Lane != lane {
		return nil
	}
	controls, err := p.recentControls(ctx, lane)
	if err != nil {
		return err
	}
	if lapsed(row) {
		// Whoever held it died. That is recorded first, and brings a new prompt.
		return p.recoverLapse(ctx, row, controls)
	}
	if !ready(row) {
		return nil
	}
	if controls.Frozen[lane] != "" {
		return p.parkFrozen(ctx, row)
	}
	began := p.sightings.now()
	lease, row, err := p.ledger.Claim(ctx, row, controls.Settings.Lease, func(row *ledger.Row) bool {
		return row.Work.Lane == lane && ready(row)
	})
	switch {
	case lease != nil:
		return p.attempt(ctx, lease, row, controls, began)
	case err == nil && row.Work.Lane == lane && lapsed(row):
		return p.recoverLapse(ctx, row, controls)
	}
	return err
}

func (p *Pipeline) parkFrozen(ctx context.Context, row *ledger.Row) error {
	lane := row.Work.Lane
	_, err := p.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		if row.Work.Lane != lane || !ready(row) {
			return nil, ledger.ErrNoChange
		}
		row.Work.Park(ledger.Frozen)
		return nil, nil
	})
	return err
}

// RunTask does the long-running work for which Sweep launched this process. It
// does nothing if the launch has been given up on, or another task took it.
func (p *Pipeline) RunTask(ctx context.Context, id evidence.ItemID, fence int64) error {
	controls, err := p.Controls(ctx)
	if err != nil {
		return err
	}
	row, err := p.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	lease, row, err := p.ledger.Claim(ctx, row, controls.Settings.Lease, func(row *ledger.Row) bool {
		return row.Work.Holder == launching && row.Work.Fence == fence
	})
	if lease == nil {
		return err
	}
	return p.attempt(ctx, lease, row, controls, p.sightings.now())
}

// errOutOfTime is why work is cancelled when its function's time is nearly up.
var errOutOfTime = errors.New("the function ran out of time")

// windDown is the time kept for a checkpoint and an event after work stops.
const windDown = 20 * time.Second

// attempt does the work for a claimed row, and routes its failure.
func (p *Pipeline) attempt(ctx context.Context, lease *ledger.Lease, row *ledger.Row, controls *Controls, began moment) error {
	lasting, cancelLasting := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelLasting()
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		defer time.AfterFunc(left-min(left/4, windDown), func() { stop(errOutOfTime) }).Stop()
	}
	defer context.AfterFunc(work, func() { time.AfterFunc(windDown, cancelLasting) })()

	a := &Attempt{
		Row: row, Lane: row.Work.Lane, Settings: &controls.Settings, Matter: p.matter,
		p: p, lease: lease, began: began, lasting: lasting, stages: map[string]int64{},
	}
	defer a.keepAlive(stop)()
	err := a.do(work)
	if err == nil {
		p.count(lasting, a.Lane, a.crashed)
		return nil
	}
	if work.Err() != nil {
		err = context.Cause(work)
	}
	return a.fail(lasting, err, ctx.Err() != nil)
}

func (a *Attempt) do(ctx context.Context) error {
	switch stage := a.p.config.Stages[a.Lane]; {
	case stage != nil:
		if stopped, err := a.stopIfBarred(ctx); stopped || err != nil {
			return err
		}
		return stage(ctx, a)
	case a.Lane != queue.Ingest && a.Lane != queue.Long:
		return fmt.Errorf("this worker does not serve the %s lane", a.Lane)
	case a.Row.Class == ledger.HashListClass:
		return a.loadList(ctx)
	case a.Lane == queue.Ingest && a.Row.Item.Record.Bytes() >= a.Settings.LongSize:
		return a.reroute(ctx, "It is too large for the ingest lane.")
	case a.Row.Item.Record.IsRoot():
		return a.root(ctx)
	}
	return a.child(ctx)
}
