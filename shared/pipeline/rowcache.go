package pipeline

import (
	"context"
	"sync"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// Reading a row costs about as much as parsing a small mail, so attempts
// share their reads where reading again would be no safer.

// maxCached bounds the cache. Past it, all rows are forgotten.
const maxCached = 2048

// rowCache lets attempts share one read of a row that they all consult, such as their
// collection's. An attempt only uses a read that began after it did, so it sees
// every halt made before its start. The clock counts the reads that have begun.
type rowCache struct {
	mu    sync.Mutex
	clock int64
	rows  map[evidence.ItemID]*cachedRow
}

type cachedRow struct {
	begun int64
	// done is closed when the read has ended. Row is nil if it failed.
	done chan struct{}
	row  *ledger.Row
}

// A readMark is a point on that clock, with the time.
type readMark struct {
	clock int64
	time  time.Time
}

// readMarkLife keeps an attempt that has hashed for minutes from acting on what
// was true when it began.
const readMarkLife = 100 * time.Millisecond

func (s *rowCache) now() readMark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return readMark{s.clock, time.Now()}
}

// find is Ledger.Load, or the result of one that began after since. The row must
// not be changed.
func (s *rowCache) find(ctx context.Context, l *ledger.Ledger, id evidence.ItemID, since readMark) (*ledger.Row, error) {
	s.mu.Lock()
	if seen := s.rows[id]; seen != nil && seen.begun > since.clock && time.Since(since.time) < readMarkLife {
		s.mu.Unlock()
		select {
		case <-seen.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if seen.row != nil {
			return seen.row, nil
		}
		return l.Load(ctx, id)
	}
	s.clock++
	read := &cachedRow{begun: s.clock, done: make(chan struct{})}
	if s.rows == nil || len(s.rows) == maxCached {
		s.rows = map[evidence.ItemID]*cachedRow{}
	}
	s.rows[id] = read
	s.mu.Unlock()

	defer close(read.done)
	row, err := l.Load(ctx, id)
	if err == nil {
		read.row = row
	}
	return row, err
}
