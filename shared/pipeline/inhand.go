package pipeline

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
)

// A worker extracts a small item "in hand" when it has just found or stored it, so the
// item needs no message and no claim of its own. The claim is a ledger.Draft: the first
// write of the row is then its outcome. An item that turns out to have children stores its
// claim before their rows. Whatever goes wrong, the item is left a row and a message
// like any other, so nothing depends on this shortcut.

const (
	// maxInHand is the largest such item. A larger one repays its own writes.
	maxInHand = 1 << 20
	// inHandBytes bounds the children that a worker holds at each of two levels. Each
	// counts for at least minInHandWeight, so that there are at most 256 of them.
	inHandBytes     = 8 << 20
	minInHandWeight = inHandBytes / 256
)

// inHandRoom is what is free of inHandBytes.
type inHandRoom struct {
	// first is for the children of an item that came by message. Their parent waits for room.
	first *semaphore.Weighted
	// deeper is for the children of those. Their parent holds a parser that the others in
	// hand may need, so it never waits.
	deeper *semaphore.Weighted
}

func newInHandRoom() inHandRoom {
	return inHandRoom{first: semaphore.NewWeighted(inHandBytes), deeper: semaphore.NewWeighted(inHandBytes)}
}

// inHandControls returns the controls in force, or nil if no item may be taken in hand now.
func (w *Worker) inHandControls(ctx context.Context, size int64) *Controls {
	if !w.config.InHand || size > maxInHand || w.stages[evidence.IngestLane] == nil {
		return nil
	}
	controls, err := w.recentControls(ctx, evidence.IngestLane)
	if err != nil || controls.Frozen[evidence.IngestLane] != "" || size >= controls.Settings.LongSize {
		return nil
	}
	// On AWS a cap counts functions. In an embedded matter it counts the items that the queue lets out.
	if w.matter.Launcher == nil && controls.Settings.Concurrency(evidence.IngestLane) > 0 {
		return nil
	}
	return controls
}

// childrenInHand are those that one attempt has taken in hand.
type childrenInHand struct {
	parent *Attempt
	// allowed is false for a parent whose children may have rows already, and for one that
	// has failed before: if a child was the cause, it must now fail by itself.
	allowed bool
	// ctx ends with the parent's work, but does not pass on why.
	ctx  context.Context
	stop func()
	// mark lets the children share their reads of the root and the collection.
	mark  readMark
	group sync.WaitGroup
	taken int
}

func newChildrenInHand(ctx context.Context, parent *Attempt) *childrenInHand {
	item := parent.Row.Item
	h := &childrenInHand{parent: parent, mark: parent.began}
	h.allowed = parent.Row.Work.Attempts == 0 && item.Extraction == 0 && item.Record.Generation == 0
	own, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unlink := context.AfterFunc(ctx, cancel)
	h.ctx = own
	h.stop = func() {
		unlink()
		cancel()
		h.group.Wait()
	}
	return h
}

// take starts to extract a child, if it may. It then calls done from another goroutine,
// with finished set if the child needs nothing more from its parent.
func (h *childrenInHand) take(item *ledger.Item, content *spool.Spool, done func(finished bool)) bool {
	if !h.allowed || item.Record.Size == nil {
		return false
	}
	w := h.parent.worker
	controls := w.inHandControls(h.ctx, content.Size())
	if controls == nil {
		return false
	}
	weight := max(content.Size(), minInHandWeight)
	room := w.room.first
	if h.parent.held != nil {
		room = w.room.deeper
		if !room.TryAcquire(weight) {
			return false
		}
	} else if room.Acquire(h.ctx, weight) != nil {
		return false
	}
	if time.Since(h.mark.time) > readMarkLife/2 {
		h.mark = w.rowCache.now()
	}
	mark := h.mark
	h.taken++
	h.group.Go(func() {
		defer room.Release(weight)
		done(h.extract(item, content, controls, mark))
	})
	return true
}

func (h *childrenInHand) extract(item *ledger.Item, content *spool.Spool, controls *Controls, mark readMark) (finished bool) {
	w := h.parent.worker
	// The parent's row and the child's bytes go before the child's row.
	if h.parent.lease.Store(h.parent.cleanupCtx) != nil {
		return false
	}
	row := &ledger.Row{ID: item.Record.ItemID}
	if _, err := registerChild(row, item); err != nil {
		return false
	}
	prepare := sync.OnceValue(func() error {
		return store.Ensure(h.parent.cleanupCtx, w.matter.Derived, store.BlobKey(content.Digests.SHA256), content)
	})
	lease, row := w.ledger.Draft(row, controls.Settings.Lease, prepare)
	a := w.newAttempt(lease, row, controls, mark)
	a.held = content
	return w.attempt(h.ctx, a) == nil && lease.Stored()
}

// mayWait reports whether the parent's parser can be kept waiting for these children.
func (h *childrenInHand) mayWait() bool { return h.parent.held == nil || h.taken == 0 }
