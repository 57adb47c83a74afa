package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
)

// WithdrawnList is the result of WithdrawList.
type WithdrawnList struct {
	ledger.Correction
	// NewestKept is set if the list had several versions, and the newest still counts.
	NewestKept bool
	// HaltLifted is set if the list was all that the collection was halted for.
	HaltLifted bool
}

// WithdrawList makes a hash list stop counting, and judges each file again by the lists
// that remain. Name is _hashlists/COLLECTION/NAME, or the id of one version. Of several
// versions under one name, the newest is taken to be the corrected list, and stays.
func (o *Operator) WithdrawList(ctx context.Context, name, why string) (result WithdrawnList, err error) {
	versions, err := o.listsNamed(ctx, name)
	if err != nil {
		return result, err
	}
	list := versions[0].HashList
	c, err := o.findCorrection(ctx, ledger.WithdrawList, store.HashListKey(list.Collection, list.Name), why)
	if err != nil {
		return result, err
	}
	if !c.Unfinished {
		for _, row := range versions {
			if row.HashList.Counts() {
				c.Lists = append(c.Lists, row.ID)
			}
		}
		result.NewestKept = len(c.Lists) > 1
		if result.NewestKept {
			c.Lists = c.Lists[:len(c.Lists)-1]
		}
	}
	if len(c.Lists) == 0 {
		return result, nil
	}
	err = o.carryOut(ctx, list.Collection, c, func() (err error) {
		for _, id := range c.Lists {
			if err := o.markWithdrawn(ctx, id, c.Reason); err != nil {
				return err
			}
		}
		if err := o.judgeAgain(ctx, list.Collection, c); err != nil {
			return err
		}
		if err := o.FreeDescendants(ctx, list.Collection, c.Reason); err != nil {
			return err
		}
		result.HaltLifted, err = o.LiftSettledHalt(ctx, list.Collection, c.Reason)
		return err
	})
	result.Correction = c.Correction
	return result, err
}

// NamesList reports whether name is meant for WithdrawList, and is not a collection's.
func (o *Operator) NamesList(ctx context.Context, name string) (bool, error) {
	id := evidence.ItemID(strings.ToLower(name))
	if !id.Valid() {
		return strings.HasPrefix(name, store.HashListPrefix), nil
	}
	row, err := o.ledger.Find(ctx, id)
	return err == nil && row.HashList != nil, err
}

// listsNamed returns the rows of the collector's list that name means: one at least.
func (o *Operator) listsNamed(ctx context.Context, name string) (rows []*ledger.Row, err error) {
	if id := evidence.ItemID(strings.ToLower(name)); id.Valid() {
		var row *ledger.Row
		row, err = o.ledger.Find(ctx, id)
		rows = append(rows, row)
	} else {
		rows, err = o.listVersions(ctx, name)
	}
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0 || rows[0].HashList == nil:
		return nil, fmt.Errorf("there is no hash list %q; give _hashlists/COLLECTION/NAME, with the names that custody status shows", name)
	case rows[0].HashList.Own:
		return nil, fmt.Errorf("%q is Custody's own record of an upload, and cannot be withdrawn", name)
	}
	return rows, nil
}

// markWithdrawn marks a list's row. It waits for a worker that is loading the list,
// since that would go on adding entries to files after they had been removed.
func (o *Operator) markWithdrawn(ctx context.Context, id evidence.ItemID, why string) error {
	for {
		row, err := o.ledger.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
			if row.HashList.Withdrawn != "" || row.Work.Leased() && !row.Work.Lapsed() {
				return nil, ledger.ErrNoChange
			}
			row.HashList.Withdrawn = why
			row.Work.Finish()
			return &ledger.Event{Type: ledger.Withdrawn, Detail: why}, nil
		})
		if err != nil || row.HashList.Withdrawn != "" {
			return err
		}
		if err := clock.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// judgeAgain removes the withdrawn lists' entries from a collection's files.
func (o *Operator) judgeAgain(ctx context.Context, name string, c *longCorrection) error {
	collection, err := o.collection(ctx, name)
	if err != nil {
		return err
	}
	hasList, err := o.reloadLists(ctx, name)
	if err != nil {
		return err
	}
	withdrawn := func(listed ledger.Listed) bool { return slices.Contains(c.Lists, listed.List) }
	// dropEntries reports whether a root's custody changed.
	dropEntries := func(custody *ledger.Custody) bool {
		changed := slices.ContainsFunc(custody.Listed, withdrawn) || custody.HasList && !hasList
		custody.Listed = slices.DeleteFunc(custody.Listed, withdrawn)
		if changed && !collectorListed(custody) {
			custody.AbsentAt = 0
			custody.HasList = hasList && (custody.HasList || collection.Closed)
			custody.Closed = custody.Closed || collection.Closed
		}
		return changed
	}

	// A root that leaves quarantine is extracted again.
	plan := o.newRetryPlan(c.Reason)
	defer plan.close()
	plan.restart = func(row *ledger.Row) (*ledger.Event, error) {
		if err := keepEarlierMismatch(row); err != nil {
			return nil, err
		}
		if !dropEntries(row.Item.Custody) {
			return nil, ledger.ErrNoChange
		}
		extractAgain(row)
		applyGate(row)
		settle := func(h *ledger.History) { h.Settle(ledger.ByWithdrawal, c.Decision) }
		return &ledger.Event{Type: ledger.Checked, Detail: "The hash list that it differed from was withdrawn."}, row.EditHistory(settle)
	}
	err = each(ctx, o.ledger.Rows(ctx, ledger.ItemClass, ledger.ExpectedClass), func(ctx context.Context, row *ledger.Row) error {
		record, custody := &row.Item.Record, row.Item.Custody
		switch {
		case record.Collection != name:
			return nil
		case !record.IsRoot():
			return plan.add(row)
		case !dropEntries(custody):
			return nil
		case record.Status == evidence.Quarantined && quarantineReason(custody, record.Digests) == nil:
			return plan.take(row)
		}
		return o.Intake().updateRoot(ctx, name, record.Path, func(row *ledger.Row) bool { return dropEntries(row.Item.Custody) })
	})
	if err != nil {
		return err
	}
	released, err := plan.carryOut(ctx)
	c.Count += released
	return err
}

// reloadLists applies a collection's remaining lists once more, and reports whether it
// has any. Format 1 kept only one entry for a file where two lists agreed on it.
func (o *Operator) reloadLists(ctx context.Context, collection string) (hasList bool, err error) {
	intake := o.Intake()
	for listing, err := range o.matter.Evidence.List(ctx, store.HashListKey(collection, ""), "") {
		var lists []*ledger.Row
		if err == nil {
			lists, _, err = intake.register(ctx, listing, nil)
		}
		if err != nil {
			return false, err
		}
		for _, row := range lists {
			if row.HashList == nil || !row.HashList.Counts() {
				continue
			}
			hasList = true
			if err := intake.finishLoading(ctx, row); err != nil {
				return false, fmt.Errorf("loading the hash list %q: %w", row.HashList.Name, err)
			}
		}
	}
	return hasList, nil
}
