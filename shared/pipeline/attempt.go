package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
	"custody/shared/matter"
	"custody/shared/matter/settings"
)

// An Attempt is one worker's turn at one row.
type Attempt struct {
	// Row is the row as it was claimed or last committed.
	Row      *ledger.Row
	Lane     evidence.Lane
	Settings *settings.Settings
	Matter   *matter.Matter

	worker *Worker
	lease  *ledger.Lease
	// held is the content of a child that is extracted in hand. Its parent closes it.
	held *spool.Spool
	// uploaded holds the bytes of a small root that this process has just stored.
	uploaded store.Content
	// began is just before the claim.
	began readMark
	// cleanupCtx outlives the work's context by windDown.
	cleanupCtx context.Context
	stages     map[string]int64
	// taken holds a root's digests from when they are taken, so that they reach
	// the row and an event however the attempt ends.
	taken evidence.Digests
	// breakdown is set when the outcome is a parser's breakdown.
	breakdown error
	// span is set if the attempt is being traced.
	span trace.Span
}

// Time starts the clock on a stage, and returns the function that stops it.
func (a *Attempt) Time(stage string) (stop func()) {
	start := time.Now()
	return func() {
		a.stages[stage] += time.Since(start).Milliseconds()
		a.observeStage(stage, start)
	}
}

// Commit applies change if the lease still holds, and otherwise returns
// ledger.ErrLeaseLost. Unless change ends the lease with Finish, Offer or Park,
// the attempt goes on. If the row is left ready, a message is sent for it.
func (a *Attempt) Commit(ctx context.Context, change ledger.Change) error {
	if err := a.write(ctx, change); err != nil || !a.Row.Work.Ready() {
		return err
	}
	return a.Matter.Queue.Send(ctx, a.Row.Work.Lane, a.Row.ID)
}

// write is Commit without the message.
func (a *Attempt) write(ctx context.Context, change ledger.Change) error {
	start := time.Now()
	var before evidence.Record
	var happened ledger.EventType
	row, err := a.lease.Update(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		if row.Item != nil {
			before = row.Item.Record
			if before.SHA256 == "" && a.taken.SHA256 != "" {
				row.Item.Record.Digests = a.taken
			}
		}
		event, err := change(row)
		if err != nil {
			return nil, err
		}
		if row.Item != nil && row.Item.Custody != nil {
			// A list or another upload may have come while the lease was held.
			applyGate(row)
		}
		happened = ""
		if event != nil {
			happened, event.Stages = event.Type, a.stages
		}
		return event, nil
	})
	if err != nil {
		return err
	}
	a.Row = row
	if happened != "" {
		a.observeStage("commit", start)
		a.worker.observe(a.Lane, happened, &before, row)
	}
	return nil
}

// keepAlive renews the lease until the function that it returns is called, and
// calls lost if the lease goes to another worker.
//
// That function waits for a renewal in progress. A draft's first renewal stores the
// item's bytes, which the caller releases once the attempt is over.
func (a *Attempt) keepAlive(lost context.CancelCauseFunc) (end func()) {
	ctx, cancel := context.WithCancel(a.cleanupCtx)
	// Two renewals in a row may fail before the lease runs out.
	interval := a.Settings.Lease / 3
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for clock.Sleep(ctx, interval) == nil {
			if _, err := a.lease.Renew(ctx); errors.Is(err, ledger.ErrLeaseLost) {
				lost(err)
				return
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

// Content fetches the bytes of an item that has been hashed, and checks that
// they are still those bytes. The caller closes the Spool.
func (a *Attempt) Content(ctx context.Context, item *evidence.Record) (*spool.Spool, error) {
	defer a.Time("fetch")()
	r, err := a.Matter.Content(ctx, item)
	if err != nil {
		return nil, err
	}
	content, err := spool.Fill(ctx, a.Matter.Scratch, spool.SHA256, r)
	if err == nil && content.Digests.SHA256 != item.SHA256 {
		damage := fmt.Errorf("the stored bytes have SHA-256 %s and should have %s", content.Digests.SHA256, item.SHA256)
		return nil, errors.Join(damage, content.Close())
	}
	return content, err
}

// Keep stores a finished Spool as a blob under its SHA-256.
func (a *Attempt) Keep(ctx context.Context, content *spool.Spool) error {
	key := store.BlobKey(content.Digests.SHA256)
	err := a.Matter.Derived.Create(ctx, key, content)
	if !errors.Is(err, store.ErrExists) {
		return err
	}
	if a.Row.Item == nil || a.Row.Item.Extraction == 0 {
		return nil
	}
	// An item may be extracted again just because what it gave before has been lost.
	intact, err := a.worker.blobIntact(ctx, content.Digests.SHA256)
	if intact || err != nil {
		return err
	}
	return a.Matter.Derived.Put(ctx, key, content)
}

// Passwords returns every password that the matter has been given.
func (a *Attempt) Passwords(ctx context.Context) ([]string, error) {
	return readPasswords(ctx, a.Matter.Derived)
}

// Fence returns the number of this claim, which no other claim on the row has.
func (a *Attempt) Fence() int64 { return a.lease.Fence }

// stopIfBlocked ends the attempt if the item may not be parsed now: its root is
// quarantined, or its collection halted.
func (a *Attempt) stopIfBlocked(ctx context.Context) (stopped bool, err error) {
	if a.Row.Item == nil {
		return false, nil
	}
	item := &a.Row.Item.Record
	if !item.IsRoot() {
		var inherited evidence.Record
		quarantined, err := a.blockedBy(ctx, item.RootID, func(root *ledger.Row) bool {
			inherited = *item
			inherited.Inherit(&root.Item.Record)
			return inherited.Status == evidence.Quarantined
		})
		if err != nil {
			return false, err
		}
		if quarantined {
			return true, a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
				setStatus(row, evidence.Quarantined, inherited.Detail)
				return &ledger.Event{Type: ledger.Quarantined}, nil
			})
		}
	}
	halted, err := a.blockedBy(ctx, ledger.CollectionID(item.Collection), func(row *ledger.Row) bool {
		return row.Collection.Halted != ""
	})
	if errors.Is(err, ledger.ErrNotFound) {
		// A collection has no row before its first file.
		return false, nil
	}
	if !halted {
		return false, err
	}
	return true, a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Record.Status = evidence.Hashed
		row.Work.Park(ledger.Halted)
		return &ledger.Event{Type: ledger.Waiting, Detail: "The collection is halted."}, nil
	})
}

// blockedBy reports whether another row blocks the attempt. A block is always read
// afresh, since nobody would come for a row stopped by one that has been lifted.
func (a *Attempt) blockedBy(ctx context.Context, id evidence.ItemID, blocks func(*ledger.Row) bool) (bool, error) {
	row, err := a.worker.rowCache.find(ctx, a.worker.ledger, id, a.began)
	if err == nil && blocks(row) {
		row, err = a.worker.ledger.Load(ctx, id)
	}
	return err == nil && blocks(row), err
}
