package dynamo

import (
	"context"
	"sync"

	"custody/shared/evidence"
)

// sharedReads lets callers who want one row at the same time share a request. Every item
// of a batch consults its collection's row, and DynamoDB serves one row 3,000 times a
// second at most. A caller only shares a read that is sent after it came, so it sees
// every write that was complete by then.
type sharedReads struct {
	mu sync.Mutex
	// waiting has a key for each row that is being read. Its value is the read that will
	// follow, or nil if nobody has asked for one.
	waiting map[evidence.ItemID]*sharedRead
}

type sharedRead struct {
	// turn is given one token when the read may be sent, and done is closed when it has been.
	turn, done chan struct{}
	callers    int

	result item
	err    error
}

// do returns what read gives, to this caller or to another. The item must not be changed.
func (s *sharedReads) do(ctx context.Context, id evidence.ItemID, read func(context.Context) (item, error)) (item, error) {
	next := s.join(id)
	if next == nil {
		defer s.finish(id)
		return read(ctx)
	}
	select {
	case <-next.turn:
		next.result, next.err = read(ctx)
		close(next.done)
		s.finish(id)
		return next.result, next.err
	case <-next.done:
		if next.err != nil {
			// The failure may be the sender's own, such as a context that ended.
			return read(ctx)
		}
		return next.result, nil
	case <-ctx.Done():
		s.leave(id, next)
		return nil, context.Cause(ctx)
	}
}

// join returns the read to wait for, or nil if the caller is to read at once.
func (s *sharedReads) join(id evidence.ItemID) *sharedRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, busy := s.waiting[id]
	if s.waiting == nil {
		s.waiting = map[evidence.ItemID]*sharedRead{}
	}
	if busy && next == nil {
		next = &sharedRead{turn: make(chan struct{}, 1), done: make(chan struct{})}
	}
	if next != nil {
		next.callers++
	}
	s.waiting[id] = next
	return next
}

// finish ends a read of the row, and lets the next one go.
func (s *sharedReads) finish(id evidence.ItemID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pass(id)
}

func (s *sharedReads) pass(id evidence.ItemID) {
	next := s.waiting[id]
	if next == nil || next.callers == 0 {
		delete(s.waiting, id)
		return
	}
	s.waiting[id] = nil
	next.turn <- struct{}{}
}

// leave withdraws a caller. If it was the last and the turn has come, the turn is passed on.
func (s *sharedReads) leave(id evidence.ItemID, read *sharedRead) {
	s.mu.Lock()
	defer s.mu.Unlock()
	read.callers--
	if read.callers == 0 && len(read.turn) > 0 {
		s.pass(id)
	}
}
