package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

const (
	// batchSlots is how many rows of a batch are in hand at once. Most are waiting for
	// a request, and the more that wait together, the more share one.
	batchSlots = 50
	// batchBytes bounds the sizes of the rows in hand. A larger row runs alone.
	batchBytes = 64 << 20
	// batchStartTime is how long a batch goes on starting rows. The rest are sent
	// again, so that other workers can take them while this one is busy.
	batchStartTime = time.Minute
)

// A batchRow is one row that a batch's message points at.
type batchRow struct {
	row *ledger.Row
	// message is the position of that message in the batch.
	message int
}

// HandleBatch is Handle for many messages at once, and returns an error or nil for each.
//
// A row is claimed only when it has a slot, so a worker that dies costs an attempt only
// to the rows that it had in hand. A row that has failed before runs alone, after the
// others, so whatever keeps killing its worker does so a second time to no one else.
func (w *Worker) HandleBatch(ctx context.Context, lane evidence.Lane, messages []queue.Message) []error {
	start := time.Now()
	rows, failures := w.findRows(ctx, lane, messages)
	slices.SortStableFunc(rows, func(a, b batchRow) int { return cmp.Compare(startOrder(a.row), startOrder(b.row)) })

	var mu sync.Mutex
	record := func(message int, err error) {
		mu.Lock()
		defer mu.Unlock()
		failures[message] = errors.Join(failures[message], err)
	}
	starting, stopStarting := context.WithTimeout(ctx, startTime(ctx))
	defer stopStarting()
	room := semaphore.NewWeighted(batchBytes)
	var running sync.WaitGroup
	started := 0
	for _, next := range rows {
		needs := weight(next.row)
		// The first row always starts, so that no batch comes back untouched.
		admitted := started == 0 && room.TryAcquire(needs) || room.Acquire(starting, needs) == nil
		if !admitted {
			break
		}
		started++
		running.Go(func() {
			defer room.Release(needs)
			record(next.message, w.handleRow(ctx, lane, next.row))
		})
	}
	// To fail these messages instead would spend their receives.
	unstarted := rows[started:]
	resendErr := w.resend(ctx, lane, unstarted)
	for _, left := range unstarted {
		record(left.message, resendErr)
	}
	ids := idsOf(rows[:started])
	running.Wait()
	w.config.Log.Info("batch", "stage", lane, "item_ids", ids, "sent_again", len(unstarted), "seconds", time.Since(start).Seconds())
	return failures
}

// startOrder puts the lighter rows first. Only a collector's hash list goes before them, since a
// file that is hashed before its entry is known must be parked and read again.
func startOrder(row *ledger.Row) int64 {
	if collectorsList(row) && row.Work.Attempts == 0 {
		return 0
	}
	return weight(row)
}

func collectorsList(row *ledger.Row) bool { return row.HashList != nil && row.HashList.Counts() }

// weight returns how much of batchBytes a row takes up while it is in hand.
func weight(row *ledger.Row) int64 {
	var size int64
	switch {
	case !row.Work.Ready():
	case row.Work.Attempts > 0 || collectorsList(row):
		size = batchBytes
	case row.Item != nil:
		size = row.Item.Record.Bytes()
	}
	return min(max(size, batchBytes/batchSlots), batchBytes)
}

// startTime leaves every row that starts at least half of the function's time.
func startTime(ctx context.Context) time.Duration {
	deadline, limited := ctx.Deadline()
	if !limited {
		return batchStartTime
	}
	return min(batchStartTime, time.Until(deadline)/2)
}

func idsOf(rows []batchRow) []evidence.ItemID {
	ids := make([]evidence.ItemID, len(rows))
	for i, r := range rows {
		ids[i] = r.row.ID
	}
	return ids
}

func (w *Worker) resend(ctx context.Context, lane evidence.Lane, rows []batchRow) error {
	if len(rows) == 0 {
		return nil
	}
	return w.matter.Queue.Send(ctx, lane, idsOf(rows)...)
}

// findRows returns the lane's rows that the messages point at, each once, and for each
// message why its rows could not be found.
func (w *Worker) findRows(ctx context.Context, lane evidence.Lane, messages []queue.Message) ([]batchRow, []error) {
	listed := w.listVersions(ctx, messages)
	found := make([][]*ledger.Row, len(messages))
	failures := make([]error, len(messages))
	var group errgroup.Group
	group.SetLimit(batchSlots)
	for i, message := range messages {
		group.Go(func() error {
			found[i], failures[i] = w.rowsOf(ctx, lane, message, listed[message.Key])
			return nil
		})
	}
	_ = group.Wait()

	var rows []batchRow
	positions := map[evidence.ItemID]int{}
	for i := range messages {
		for _, row := range found[i] {
			earlier, repeated := positions[row.ID]
			switch {
			case row.Work.Lane != lane:
			case !repeated:
				positions[row.ID] = len(rows)
				rows = append(rows, batchRow{row, i})
			case row.Revision > rows[earlier].row.Revision:
				// One message may have registered what the other did not yet see.
				rows[earlier].row = row
			}
		}
	}
	return rows, failures
}

// rowsOf returns the rows that one message points at. A key is registered first, with the
// given versions if there are any.
func (w *Worker) rowsOf(ctx context.Context, lane evidence.Lane, message queue.Message, versions []string) ([]*ledger.Row, error) {
	if message.Key == "" {
		row, err := w.ledger.Find(ctx, message.ID)
		if err != nil {
			return nil, err
		}
		return []*ledger.Row{row}, nil
	}
	rows, err := w.Intake().receiveVersions(ctx, message.Key, versions)
	if err != nil {
		w.config.Log.Warn("registering failed", "stage", "register", "error", err)
		w.count(ctx, lane, err)
		return nil, err
	}
	for _, row := range rows {
		if row.Work.Lane != lane && row.Work.Ready() {
			err = errors.Join(err, w.matter.Queue.Send(ctx, row.Work.Lane, row.ID))
		}
	}
	return rows, err
}
