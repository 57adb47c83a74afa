package pipeline

import (
	"context"
	"sync"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// Reading a row costs about as much as parsing a small mail, so a Pipeline
// recalls rows in two cases where a fresh reading would be no safer.

// maxRecalled bounds each kind. Past it, all are forgotten.
const maxRecalled = 2048

// offers holds rows that this process has just made ready, for its own workers.
// One that is out of date is harmless: the claim is conditional, and fails.
type offers struct {
	mu   sync.Mutex
	rows map[evidence.ItemID]*ledger.Row
}

func (o *offers) keep(row *ledger.Row) {
	row = row.Clone()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.rows == nil || len(o.rows) == maxRecalled {
		o.rows = map[evidence.ItemID]*ledger.Row{}
	}
	o.rows[row.ID] = row
}

func (o *offers) take(id evidence.ItemID) *ledger.Row {
	o.mu.Lock()
	defer o.mu.Unlock()
	row := o.rows[id]
	delete(o.rows, id)
	return row
}

// sightings lets attempts share one reading of a row that they all consult, such
// as their collection's. Its clock counts the readings begun.
type sightings struct {
	mu    sync.Mutex
	clock int64
	rows  map[evidence.ItemID]sighting
}

type sighting struct {
	begun int64
	row   *ledger.Row
}

// A moment is a point on that clock, with the time.
type moment struct {
	clock int64
	time  time.Time
}

// momentLife keeps an attempt that has hashed for minutes from acting on what
// was true when it began.
const momentLife = 100 * time.Millisecond

func (s *sightings) now() moment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return moment{s.clock, time.Now()}
}

// find is Ledger.Load, or the result of one that began after since. The row must
// not be changed.
func (s *sightings) find(ctx context.Context, l *ledger.Ledger, id evidence.ItemID, since moment) (*ledger.Row, error) {
	s.mu.Lock()
	if seen := s.rows[id]; seen.begun > since.clock && time.Since(since.time) < momentLife {
		s.mu.Unlock()
		return seen.row, nil
	}
	s.clock++
	begun := s.clock
	s.mu.Unlock()

	row, err := l.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == nil || len(s.rows) == maxRecalled {
		s.rows = map[evidence.ItemID]sighting{}
	}
	s.rows[id] = sighting{begun, row}
	return row, nil
}
