package pipeline

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A set is one container in several roots. The reader of its first part asks for the
// others (siblings.go), and they become its parts (parts.go). This file keeps the result
// independent of the order of arrival, by having the first part extracted again whenever
// something that its reader was told stops being true.
//
// Which files there are is settled by Close, which tells each first part to compare its
// listings with the store. What a file holds, and whether it passes the gate, is settled
// by that file's own worker, which tells each first part that was given another answer.

// errAwaitingClose ends an attempt whose reader asked for other files while more may come.
var errAwaitingClose = errors.New("the collection is still open")

// setsPrefix is where the derived store indexes a collection's first parts, by their ids.
func setsPrefix(collection string) string {
	return "sets/" + string(ledger.CollectionID(collection)) + "/"
}

func setKey(first *evidence.Record) string {
	return setsPrefix(first.Collection) + string(first.ItemID)
}

// wasRead reports whether an item's outcome is a reader's.
func wasRead(record *evidence.Record) bool {
	return record.Status == evidence.Extracted || record.Status == evidence.Excepted
}

// setNeedsWorker reports whether a first part must be reviewed, and no worker is coming for it.
func setNeedsWorker(row *ledger.Row) bool {
	idle := row.Work.Parked == ledger.AwaitingClose || !row.Work.Open() && wasRead(&row.Item.Record)
	return idle && row.Item.Set.NeedsReview()
}

// awaitClose parks a first part. If Close has finished meanwhile, the gate offers it again.
func (a *Attempt) awaitClose(ctx context.Context) error {
	return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Record.Status = evidence.Hashed
		row.Work.Park(ledger.AwaitingClose)
		return &ledger.Event{Type: ledger.Waiting, Detail: "It is read with the files beside it, once the collection is closed."}, nil
	})
}

// updateSet changes the Set of a first part, and offers the row to a worker if that calls for one.
func (l *WorkList) updateSet(ctx context.Context, id evidence.ItemID, edit func(*ledger.Set)) error {
	_, err := l.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		if !pinned(row) {
			return nil, ledger.ErrNoChange
		}
		edit(&row.Item.Set)
		applyGate(row)
		return nil, nil
	})
	return err
}

// tellSets is the last step of Close. A first part that its listing misses has yet
// to look at the collection, and will find it closed.
func (in *Intake) tellSets(ctx context.Context, collection *ledger.Collection) error {
	keys := in.matter.Derived.Keys(ctx, setsPrefix(collection.Name), "")
	return each(ctx, keys, func(ctx context.Context, key string) error {
		return in.updateSet(ctx, evidence.ItemID(path.Base(key)), func(set *ledger.Set) {
			set.Closes = max(set.Closes, collection.Closes)
		})
	})
}

// tellReaders marks each first part as stale that was given other bytes of this root than
// it would be given now. That comes before the root's own commit, so a crash repeats it.
func (a *Attempt) tellReaders(ctx context.Context, sha256 evidence.Digest, mismatched bool) error {
	if mismatched || outOfUse(&a.Row.Item.Record) {
		sha256 = ""
	}
	for _, reading := range a.Row.Item.Custody.ReadBy {
		if reading.SHA256 == sha256 {
			continue
		}
		if err := a.worker.updateSet(ctx, reading.By, func(set *ledger.Set) {
			set.Stale = true
			set.Rejected = set.Rejected || reading.SHA256 != ""
		}); err != nil {
			return err
		}
	}
	return nil
}

func outOfUse(root *evidence.Record) bool {
	return root.Status == evidence.Quarantined || root.WrittenOff != ""
}

// needsSetReview reports whether reviewSet must come before any other work on an item.
func needsSetReview(item *ledger.Item) bool {
	return item.Set.NeedsReview() && (item.Record.Status.Open() || wasRead(&item.Record))
}

// reviewSet has a first part extracted again if its set has changed, and ends the attempt.
func (a *Attempt) reviewSet(ctx context.Context) error {
	set := a.Row.Item.Set
	changed := set.Stale
	for _, earlier := range set.Listings {
		_, digest, err := a.worker.listSiblings(ctx, &a.Row.Item.Record, earlier.Prefix)
		if err != nil {
			return err
		}
		changed = changed || digest != earlier.Digest
	}
	if changed {
		if err := a.storeChildLists(ctx); err != nil {
			return err
		}
	}
	return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Set.Compared = set.Closes
		switch {
		case changed:
			if row.Item.Set.Rejected {
				// This takes every member out of use at once, though a halt may put off the extraction.
				row.Item.Record.Generation++
			}
			row.Item.Set.Stale = false
			row.Item.Set.Rejected = false
			row.Item.Set.Listings = nil
			extractAgain(row)
			return &ledger.Event{Type: ledger.Retried, Detail: "A file that it is read with has come or changed."}, nil
		case row.Item.Record.Status.Open():
			row.Work.Offer(a.Lane, 0)
		default:
			row.Work.Finish()
		}
		return nil, nil
	})
}

// storeChildLists does for the attempt's root what a retry does before it offers an item.
func (a *Attempt) storeChildLists(ctx context.Context) error {
	plan := a.worker.Operator().newRetryPlan("")
	defer plan.close()
	plan.restart = func(*ledger.Row) (*ledger.Event, error) { return nil, ledger.ErrNoChange }
	if err := plan.take(a.Row); err != nil {
		return err
	}
	for row, err := range a.worker.ledger.Rows(ctx, ledger.ItemClass) {
		if err == nil && row.Item.Record.RootID == a.Row.ID {
			err = plan.add(row)
		}
		if err != nil {
			return err
		}
	}
	_, err := plan.carryOut(ctx)
	return err
}

// folderKey returns the start of the key of each file in a root's folder.
func folderKey(root *evidence.Record) string {
	key := store.KeyOf(root)
	return key[:strings.LastIndexByte(key, '/')+1]
}

// withReading returns readings with this one in place of any by the same root, in the order of their ids.
func withReading(readings []ledger.Reading, reading ledger.Reading) []ledger.Reading {
	readings = slices.Clone(readings)
	at, found := slices.BinarySearchFunc(readings, reading.By, func(r ledger.Reading, by evidence.ItemID) int {
		return strings.Compare(string(r.By), string(by))
	})
	if found {
		readings[at] = reading
		return readings
	}
	return slices.Insert(readings, at, reading)
}

// readingBy returns what the reader of first was given of a root, and whether it has asked.
func readingBy(custody *ledger.Custody, first evidence.ItemID) (ledger.Reading, bool) {
	at := slices.IndexFunc(custody.ReadBy, func(r ledger.Reading) bool { return r.By == first })
	if at < 0 {
		return ledger.Reading{}, false
	}
	return custody.ReadBy[at], true
}
