package pipeline

import (
	"context"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// RunTask does the long-running work for which Sweep launched this process. It
// does nothing if the launch has been given up on, or another task took it.
func (w *Worker) RunTask(ctx context.Context, id evidence.ItemID, fence int64) error {
	controls, err := w.Controls(ctx)
	if err != nil {
		return err
	}
	row, err := w.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	lease, row, err := w.ledger.Claim(ctx, row, controls.Settings.Lease, func(row *ledger.Row) bool {
		return row.Work.Holder == launching && row.Work.Fence == fence
	})
	if lease == nil {
		return err
	}
	return w.attempt(ctx, lease, row, controls, w.rowCache.now())
}
