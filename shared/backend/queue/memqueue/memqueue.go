// Package memqueue is the queue of an embedded matter: in one process, and bounded.
package memqueue

import (
	"context"
	"sync"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// A Queue holds a bounded number of messages for each lane. Send never waits,
// since the workers that would make room may be the senders. It drops what does
// not fit and says so through WaitForOverflow, and the ledger supplies those later.
type Queue struct {
	capacity int
	mu       sync.Mutex
	changed  *sync.Cond
	lanes    map[evidence.Lane]*lane
}

type lane struct {
	ready      *sync.Cond
	waiting    []evidence.ItemID
	queued     map[evidence.ItemID]bool
	busy       map[evidence.ItemID]int
	flow       queue.Flow
	overflowed bool
}

// New returns a Queue that holds capacity messages for each lane.
func New(capacity int) *Queue {
	q := &Queue{capacity: capacity, lanes: map[evidence.Lane]*lane{}}
	q.changed = sync.NewCond(&q.mu)
	for _, name := range evidence.Lanes() {
		q.lanes[name] = &lane{ready: sync.NewCond(&q.mu), queued: map[evidence.ItemID]bool{}, busy: map[evidence.ItemID]int{}}
	}
	return q
}

// Send implements queue.Queue.
func (q *Queue) Send(_ context.Context, name evidence.Lane, ids ...evidence.ItemID) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, id := range ids {
		q.add(q.lanes[name], id)
	}
	return nil
}

// Refill is Send for a row found in the ledger, which may be in a worker's hands
// already.
func (q *Queue) Refill(name evidence.Lane, id evidence.ItemID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lanes[name]; l.busy[id] == 0 {
		q.add(l, id)
	}
}

func (q *Queue) add(l *lane, id evidence.ItemID) {
	switch {
	case l.queued[id]:
	case len(l.waiting) >= q.capacity:
		l.overflowed = true
	default:
		l.waiting, l.queued[id] = append(l.waiting, id), true
		l.ready.Signal()
	}
}

// Depth implements queue.Queue. Dead letters go straight to the ledger.
func (q *Queue) Depth(_ context.Context, name evidence.Lane) (queue.Depth, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return queue.Depth{Waiting: int64(len(q.lanes[name].waiting))}, nil
}

// SetFlow implements queue.Queue.
func (q *Queue) SetFlow(_ context.Context, name evidence.Lane, flow queue.Flow) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lanes[name]; l.flow != flow {
		l.flow = flow
		l.ready.Broadcast()
		q.changed.Broadcast()
	}
	return nil
}

// await waits, with q.mu held, until met holds or ctx ends. It reports met.
func (q *Queue) await(ctx context.Context, cond *sync.Cond, met func() bool) bool {
	if met() {
		return true
	}
	defer context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		cond.Broadcast()
	})()
	for ctx.Err() == nil {
		cond.Wait()
		if met() {
			return true
		}
	}
	return false
}

// Receive waits for a message, and returns false if ctx ends first. The worker
// calls Done when it has finished with the message.
func (q *Queue) Receive(ctx context.Context, name evidence.Lane) (evidence.ItemID, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[name]
	if !q.await(ctx, l.ready, func() bool {
		return len(l.waiting) > 0 && !l.flow.Paused && (l.flow.Concurrency == 0 || len(l.busy) < l.flow.Concurrency)
	}) {
		return "", false
	}
	id := l.waiting[0]
	l.waiting = l.waiting[1:]
	delete(l.queued, id)
	l.busy[id]++
	if len(l.waiting) == q.capacity/4 {
		q.changed.Broadcast()
	}
	return id, true
}

// Done ends a Receive.
func (q *Queue) Done(name evidence.Lane, id evidence.ItemID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[name]
	l.busy[id]--
	if l.busy[id] == 0 {
		delete(l.busy, id)
	}
	if l.flow.Concurrency > 0 {
		l.ready.Signal()
	}
	if len(l.busy) == 0 {
		q.changed.Broadcast()
	}
}

// WaitForRoom holds back a sender that is no worker, such as the directory walk,
// while the lane is more than half full. A paused lane holds back nobody.
func (q *Queue) WaitForRoom(ctx context.Context, name evidence.Lane) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[name]
	q.await(ctx, q.changed, func() bool { return l.flow.Paused || len(l.waiting) <= q.capacity/2 })
}

// WaitForOverflow waits until a lane that dropped messages has room again, and
// returns false if ctx ends first.
func (q *Queue) WaitForOverflow(ctx context.Context, name evidence.Lane) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[name]
	hungry := q.await(ctx, q.changed, func() bool { return l.overflowed && !l.flow.Paused && len(l.waiting) <= q.capacity/4 })
	l.overflowed = l.overflowed && !hungry
	return hungry
}

// WaitForIdle waits until no worker is busy and no message can be delivered, and
// returns false if ctx ends first.
func (q *Queue) WaitForIdle(ctx context.Context) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.await(ctx, q.changed, func() bool {
		for _, l := range q.lanes {
			if len(l.busy) > 0 || len(l.waiting) > 0 && !l.flow.Paused {
				return false
			}
		}
		return true
	})
}
