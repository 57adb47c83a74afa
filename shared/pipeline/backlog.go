package pipeline

import (
	"context"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// mostCounted bounds the open rows of one group that are read to show progress.
const mostCounted = 10_000

// A Backlog estimates, for each lane, the rows that are with a worker or wait for one.
// Parked rows are left out, and so are children that have not been found yet.
type Backlog map[evidence.Lane]int64

// Total adds up the lanes.
func (b Backlog) Total() (total int64) {
	for _, count := range b {
		total += count
	}
	return total
}

// Backlog reads the index of open rows and, past what that can quickly count, the queues'
// depths. It never reads the rows, so it proves nothing: the reconciliation does that.
func (l *WorkList) Backlog(ctx context.Context) (Backlog, error) {
	backlog := Backlog{}
	for _, group := range []ledger.Group{ledger.LongGroup, ledger.QueuedGroup} {
		read := 0
		for ticket, err := range l.ledger.Tickets(ctx, group, "") {
			if err != nil {
				return nil, err
			}
			if ticket.Parked == "" {
				backlog[ticket.Lane]++
			}
			read++
			// Only a stack has queues that hold the whole backlog.
			if read == mostCounted && l.matter.Launcher != nil {
				break
			}
		}
	}
	for _, lane := range evidence.Lanes() {
		// An auditor may not ask the queues, and then has the count alone.
		depth, err := l.matter.Queue.Depth(ctx, lane)
		if err == nil && depth.Waiting > backlog[lane] {
			backlog[lane] = depth.Waiting
		}
	}
	return backlog, nil
}

// Halts says why each halted collection is halted.
func (l *WorkList) Halts(ctx context.Context) (map[string]string, error) {
	halts := map[string]string{}
	for row, err := range l.ledger.Rows(ctx, ledger.CollectionClass) {
		if err != nil {
			return nil, err
		}
		if row.Collection.Halted != "" {
			halts[row.Collection.Name] = row.Collection.Halted
		}
	}
	return halts, nil
}
