package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
)

func (p *Pipeline) updateMatter(ctx context.Context, change func(*ledger.Matter) (*ledger.Event, error)) (*Controls, error) {
	row, err := p.ledger.Update(ctx, ledger.MatterID(), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Matter == nil {
			row.Class, row.Matter = ledger.MatterClass, &ledger.Matter{}
		}
		return change(row.Matter)
	})
	if err != nil {
		return nil, err
	}
	return p.remember(row)
}

// Freeze stops lanes from taking work until Resume. Work in hand is finished.
func (p *Pipeline) Freeze(ctx context.Context, lanes []queue.Lane, why string) error {
	controls, err := p.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) { return freeze(m, lanes, sentence(why)) })
	if err != nil {
		return err
	}
	return p.SyncFlow(ctx, controls)
}

// Alarm freezes the ingest lane because of damage to the matter itself. Unlike
// Freeze, it puts the reason on the record even if the lane is frozen already.
func (p *Pipeline) Alarm(ctx context.Context, why string) error {
	controls, err := p.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) {
		delete(m.Frozen, queue.Ingest)
		return freeze(m, []queue.Lane{queue.Ingest}, sentence(why))
	})
	if err != nil {
		return err
	}
	return p.SyncFlow(ctx, controls)
}

func freeze(m *ledger.Matter, lanes []queue.Lane, why string) (*ledger.Event, error) {
	if m.Frozen == nil {
		m.Frozen = map[queue.Lane]string{}
	}
	before := len(m.Frozen)
	for _, lane := range lanes {
		if m.Frozen[lane] == "" {
			m.Frozen[lane] = why
		}
	}
	if len(m.Frozen) == before {
		return nil, ledger.ErrNoChange
	}
	return &ledger.Event{Type: ledger.Freeze, Detail: why}, nil
}

// Resume lifts the freezes of lanes and the halts of collections, and returns
// the names of those that had one. Quarantined files stay quarantined.
func (p *Pipeline) Resume(ctx context.Context, lanes []queue.Lane, collections []string, why string) (lifted []string, err error) {
	controls, err := p.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) {
		lifted = nil
		for _, lane := range lanes {
			if m.Frozen[lane] != "" {
				delete(m.Frozen, lane)
				lifted = append(lifted, fmt.Sprintf("the %s lane", lane))
			}
		}
		if len(lifted) == 0 {
			return nil, ledger.ErrNoChange
		}
		m.Resumes++
		return &ledger.Event{Type: ledger.Resumed, Detail: why}, nil
	})
	if err != nil {
		return nil, err
	}
	for _, name := range collections {
		halted := false
		if _, err := p.updateCollection(ctx, name, func(c *ledger.Collection, first bool) (*ledger.Event, error) {
			if first {
				return nil, fmt.Errorf("there is no collection %q; custody status lists the collections", name)
			}
			halted = c.Halted != ""
			if !halted {
				return nil, ledger.ErrNoChange
			}
			c.Halted = ""
			return &ledger.Event{Type: ledger.Resumed, Detail: why}, nil
		}); err != nil {
			return lifted, err
		}
		if halted {
			lifted = append(lifted, fmt.Sprintf("collection %q", name))
		}
	}
	return lifted, errors.Join(p.SyncFlow(ctx, controls), p.WakeAll(ctx))
}

// Collections returns the name of every collection, in order.
func (p *Pipeline) Collections(ctx context.Context) ([]string, error) {
	var names []string
	for row, err := range p.ledger.Rows(ctx, ledger.CollectionClass) {
		if err != nil {
			return nil, err
		}
		names = append(names, row.Collection.Name)
	}
	slices.Sort(names)
	return names, nil
}

// Configure changes settings by name, and puts those in reset back to their
// defaults: all of that, or nothing if any value is wrong.
func (p *Pipeline) Configure(ctx context.Context, changes map[string]string, reset []string) error {
	controls, err := p.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) {
		next := map[string]string{}
		maps.Copy(next, m.Settings)
		maps.Copy(next, changes)
		var said []string
		for _, name := range slices.Sorted(maps.Keys(changes)) {
			said = append(said, name+"="+changes[name])
		}
		for _, name := range reset {
			delete(next, name)
			said = append(said, name+" reset")
		}
		if _, err := p.matter.Defaults.With(next); err != nil {
			return nil, err
		}
		m.Settings = next
		return &ledger.Event{Type: ledger.Configured, Detail: strings.Join(said, ", ")}, nil
	})
	if err != nil {
		return err
	}
	return p.SyncFlow(ctx, controls)
}
