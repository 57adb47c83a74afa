package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// An Operator does what a person has decided, and puts it on the record.
type Operator struct{ *WorkList }

// Operator returns the role that acts for a person.
func (l *WorkList) Operator() *Operator { return &Operator{l} }

// Freeze stops lanes from taking work until Resume. Work in hand is finished.
func (o *Operator) Freeze(ctx context.Context, lanes []evidence.Lane, why string) error {
	controls, err := o.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) { return freeze(m, lanes, cleanDetail(why)) })
	if err != nil {
		return err
	}
	return o.SyncFlow(ctx, controls)
}

// Alarm freezes the ingest lane because of damage to the matter itself. Unlike
// Freeze, it puts the reason on the record even if the lane is frozen already.
func (o *Operator) Alarm(ctx context.Context, why string) error {
	controls, err := o.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) {
		delete(m.Frozen, evidence.IngestLane)
		return freeze(m, []evidence.Lane{evidence.IngestLane}, cleanDetail(why))
	})
	if err != nil {
		return err
	}
	return o.SyncFlow(ctx, controls)
}

// Resume lifts the freezes of lanes and the halts of collections, and returns
// the names of those that had one. Quarantined files stay quarantined. On a stack it
// only records that, and the sweeper wakes the parked rows.
func (o *Operator) Resume(ctx context.Context, lanes []evidence.Lane, collections []string, why string) (lifted []string, err error) {
	controls, err := o.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) {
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
		if _, err := o.updateCollection(ctx, name, func(c *ledger.Collection, first bool) (*ledger.Event, error) {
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
	return lifted, errors.Join(o.SyncFlow(ctx, controls), o.wakeLifted(ctx))
}

// Configure changes settings by name, and puts those in reset back to their
// defaults: all of that, or nothing if any value is wrong.
func (o *Operator) Configure(ctx context.Context, changes map[string]string, reset []string) error {
	controls, err := o.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) {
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
		if _, err := o.matter.Defaults.With(next); err != nil {
			return nil, err
		}
		m.Settings = next
		return &ledger.Event{Type: ledger.Configured, Detail: strings.Join(said, ", ")}, nil
	})
	if err != nil {
		return err
	}
	return o.SyncFlow(ctx, controls)
}
