package sqlite

import (
	"context"
	"iter"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// Tickets implements ledger.Table. An embedded matter has no sweeper to hurry, so
// the groups share one index.
func (t *Table) Tickets(ctx context.Context, group ledger.Group, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		for ticket, err := range t.openAfter(ctx, after) {
			if (err != nil || ticket.Group() == group) && !yield(ticket, err) {
				return
			}
		}
	}
}
