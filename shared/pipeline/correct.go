package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/upload"
)

// A longCorrection changes many rows. It is on the record as unfinished before
// the first of them, so that an interruption cannot leave it half made unseen.
type longCorrection struct {
	ledger.Correction
	id evidence.ItemID
}

// findCorrection returns the correction of this kind and subject that an earlier
// command left unfinished, or else a new one that is not yet on the record.
func (o *Operator) findCorrection(ctx context.Context, kind ledger.CorrectionKind, subject, why string) (*longCorrection, error) {
	for n := 1; ; n++ {
		c := &longCorrection{id: evidence.DeriveID(string(ledger.CorrectionClass), string(kind), subject, strconv.Itoa(n))}
		row, err := o.ledger.Find(ctx, c.id)
		if err == nil && row.Revision > 0 {
			err = json.Unmarshal(row.Data, &c.Correction)
		}
		if err != nil {
			return nil, err
		}
		if row.Revision == 0 || c.Unfinished {
			c.Kind = kind
			c.Subject = subject
			c.Decision = o.ledger.Decide(cleanDetail(why))
			return c, nil
		}
	}
}

// carryOut records a correction as begun, applies it, and records it as finished.
func (o *Operator) carryOut(ctx context.Context, collection string, c *longCorrection, apply func() error) error {
	if err := o.markCorrected(ctx, collection); err != nil {
		return err
	}
	c.Unfinished = true
	if err := o.ledger.WriteCorrection(ctx, c.id, c.Correction); err != nil {
		return err
	}
	if err := apply(); err != nil {
		return err
	}
	c.Unfinished = false
	return o.ledger.WriteCorrection(ctx, c.id, c.Correction)
}

// markCorrected stores the mark for later uploads, and loads it, since no worker may be running.
func (o *Operator) markCorrected(ctx context.Context, collection string) error {
	key, err := upload.MarkCorrected(ctx, o.matter.Evidence, collection)
	if err != nil {
		return err
	}
	rows, err := o.Intake().receiveKey(ctx, key)
	for _, row := range rows {
		err = errors.Join(err, o.Intake().finishLoading(ctx, row))
	}
	return err
}

// registerAll gives a row to each file under a prefix whose event is still on its way.
func (o *Operator) registerAll(ctx context.Context, prefix string) error {
	return each(ctx, o.matter.Evidence.List(ctx, prefix, ""), func(ctx context.Context, listing store.Listing) error {
		return o.Intake().Receive(ctx, listing, nil)
	})
}

// editRoots applies edit, which reports whether it changed anything, to each root of a collection.
func (o *Operator) editRoots(ctx context.Context, collection string, event ledger.Event, edit func(*ledger.Item) bool) error {
	return each(ctx, o.roots(ctx, collection), func(ctx context.Context, row *ledger.Row) error {
		_, err := o.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
			if !edit(row.Item) {
				return nil, ledger.ErrNoChange
			}
			if row.Class != ledger.ItemClass {
				return nil, nil
			}
			return new(event), nil
		})
		return err
	})
}

// Assign gives the files of a collection, or those at or under a path in it, another
// custodian. Their descendants inherit it. Subject is COLLECTION or COLLECTION/PATH.
// The Count that it returns is 0 if all of them had that custodian already.
func (o *Operator) Assign(ctx context.Context, subject, custodian, why string) (ledger.Correction, error) {
	subject = strings.TrimRight(subject, "/")
	collection, path, _ := strings.Cut(subject, "/")
	custodian = evidence.CleanText(custodian)
	if err := o.registerAll(ctx, store.EvidenceKey(collection, path)); err != nil {
		return ledger.Correction{}, err
	}
	if _, err := o.existingCollection(ctx, collection); err != nil {
		return ledger.Correction{}, err
	}
	covers := func(r *evidence.Record) bool {
		return path == "" || r.Path == path || strings.HasPrefix(r.Path, path+"/")
	}
	c, err := o.findCorrection(ctx, ledger.AssignCustodian, subject, why)
	if err != nil {
		return ledger.Correction{}, err
	}

	const mostNamed = 10
	var covered, changing int64
	earlier := map[string]bool{}
	for row, err := range o.roots(ctx, collection) {
		if err != nil {
			return ledger.Correction{}, err
		}
		record := &row.Item.Record
		if row.Class != ledger.ItemClass || !covers(record) {
			continue
		}
		covered++
		if record.Custodian != custodian {
			changing++
			if len(earlier) < mostNamed {
				earlier[record.Custodian] = true
			} else if !earlier[record.Custodian] {
				earlier["…"] = true
			}
		}
	}
	switch {
	case covered == 0:
		return ledger.Correction{}, fmt.Errorf("collection %q has no uploaded file or folder %q; custody items lists the paths", collection, path)
	case changing == 0 && !c.Unfinished:
		return ledger.Correction{}, nil
	case !c.Unfinished || c.After != custodian:
		c.Count = changing
		c.Before = joinCustodians(earlier)
		c.After = custodian
	}
	event := ledger.Event{Type: ledger.Assigned, Detail: c.Reason}
	err = o.carryOut(ctx, collection, c, func() error {
		return o.editRoots(ctx, collection, event, func(root *ledger.Item) bool {
			if !covers(&root.Record) || root.Record.Custodian == custodian {
				return false
			}
			root.Record.Custodian = custodian
			root.Custody.Assigned = true
			return true
		})
	})
	return c.Correction, err
}

func joinCustodians(set map[string]bool) string {
	names := slices.Sorted(maps.Keys(set))
	if len(names) > 0 && names[0] == "" {
		names[0] = "(no custodian)"
	}
	return strings.Join(names, "; ")
}

// WithdrawCollection takes back a wrong load. Its items stay on the record, and each
// inherits Record.Withdrawn from its root. The collection is closed and never halts,
// so that every item still comes to an outcome.
func (o *Operator) WithdrawCollection(ctx context.Context, name, why string) (ledger.Correction, error) {
	if err := o.registerAll(ctx, store.EvidenceKey(name, "")); err != nil {
		return ledger.Correction{}, err
	}
	if _, err := o.existingCollection(ctx, name); err != nil {
		return ledger.Correction{}, err
	}
	c, err := o.findCorrection(ctx, ledger.WithdrawCollection, name, why)
	if err != nil {
		return ledger.Correction{}, err
	}
	event := ledger.Event{Type: ledger.Withdrawn, Detail: c.Reason}
	err = o.carryOut(ctx, name, c, func() error {
		_, err := o.updateCollection(ctx, name, func(collection *ledger.Collection, _ bool) (*ledger.Event, error) {
			collection.Withdrawn = c.Reason
			collection.Halted = ""
			return new(event), nil
		})
		if err == nil {
			err = o.Intake().Close(ctx, name)
		}
		if err == nil {
			err = o.editRoots(ctx, name, event, func(root *ledger.Item) bool {
				changed := root.Record.Withdrawn == ""
				if changed {
					root.Record.Withdrawn = c.Reason
				}
				return changed
			})
		}
		if err != nil {
			return err
		}
		c.Count, err = o.countUploaded(ctx, name)
		return errors.Join(err, o.wakeLifted(ctx))
	})
	return c.Correction, err
}

func (o *Operator) countUploaded(ctx context.Context, collection string) (count int64, err error) {
	for row, err := range o.roots(ctx, collection) {
		if err != nil {
			return 0, err
		}
		if pinned(row) {
			count++
		}
	}
	return count, nil
}
