package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A selector fills a retryPlan from a Selection.
type selector struct {
	*Selection
	plan  *retryPlan
	named []*ledger.Row
	// readers holds OutdatedBy as the extractor column names them.
	readers map[string]bool

	mu sync.Mutex
	Retried
}

func (s *selector) run(ctx context.Context) error {
	s.readers = map[string]bool{}
	for _, format := range s.OutdatedBy {
		s.readers[fmt.Sprintf("%s/%d", format.Name, format.Version)] = true
	}
	for _, row := range s.named {
		if err := s.takeWithSources(ctx, row); err != nil {
			return err
		}
	}
	onlyNamed := !s.DeadLetters && !s.Damaged && len(s.Exceptions) == 0 && s.OutdatedBy == nil
	if onlyNamed && !s.plan.mayHaveChildren {
		return nil
	}
	rows := s.plan.operator.ledger.Rows(ctx, ledger.ItemClass, ledger.HashListClass)
	return each(ctx, rows, s.consider)
}

func (s *selector) consider(ctx context.Context, row *ledger.Row) error {
	if row.Class == ledger.HashListClass {
		return s.retryList(ctx, row)
	}
	if err := s.plan.add(row); err != nil || !s.inScope(row) || slices.Contains(s.Selection.Items, row.ID) {
		return err
	}
	record := &row.Item.Record
	if record.IsRoot() && !pinned(row) {
		return nil
	}
	if s.coversOutcome(row) {
		return s.takeWithSources(ctx, row)
	}
	belowNamed := slices.ContainsFunc(s.named, func(named *ledger.Row) bool { return isBelow(record, &named.Item.Record) })
	if (s.Damaged || belowNamed) && record.Status != evidence.Quarantined {
		intact, err := s.plan.operator.itemIntact(ctx, record)
		if err != nil {
			return err
		}
		if !intact {
			return s.takeWithSources(ctx, row)
		}
	}
	if s.OutdatedBy != nil && outdated(row.Item, s.readers) {
		return s.plan.take(row)
	}
	return nil
}

// takeWithSources takes an item, and each ancestor that must give its bytes again:
// because they are damaged in the store, or because it could not give them all.
func (s *selector) takeWithSources(ctx context.Context, row *ledger.Row) error {
	operator := s.plan.operator
	item := row.Item
	record := &item.Record
	intact, err := operator.contentIntact(ctx, record)
	switch {
	case err != nil:
		return err
	case record.IsRoot() && !intact && record.Status != evidence.DeadLetter:
		// Its outcome is better kept than turned into a dead letter.
		s.unrestorable(record)
		return nil
	case record.IsRoot():
		if !intact {
			s.unrestorable(record)
		}
		return s.plan.take(row)
	}
	incomplete := item.Origin.Fault != nil && record.Status == evidence.Excepted
	if !incomplete || !intact {
		if err := s.plan.take(row); err != nil {
			return err
		}
	}
	if intact && !incomplete {
		return nil
	}
	parent, err := operator.ledger.Load(ctx, record.ParentID)
	if err != nil {
		return err
	}
	return s.takeWithSources(ctx, parent)
}

func (s *selector) retryList(ctx context.Context, row *ledger.Row) error {
	retried := false
	_, err := s.plan.operator.updateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		retried = s.coversList(row)
		if !retried {
			return nil, ledger.ErrNoChange
		}
		row.Work.Restart(evidence.IngestLane)
		return &ledger.Event{Type: ledger.Retried, Detail: s.plan.why}, nil
	})
	if retried && err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Retried.Items++
	}
	return err
}

func (s *selector) unrestorable(root *evidence.Record) {
	const mostNamed = 25
	s.mu.Lock()
	defer s.mu.Unlock()
	name := store.KeyOf(root)
	if at, found := slices.BinarySearch(s.Unrestorable, name); !found && at < mostNamed {
		s.Unrestorable = slices.Insert(s.Unrestorable[:min(len(s.Unrestorable), mostNamed-1)], at, name)
	}
}
