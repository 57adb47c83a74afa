package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
)

// A retryPlan has items extracted again. It is given every item of the ledger with
// add, and those to be extracted with take, from any number of goroutines.
//
// Before it offers anything to a worker, it stores the list of children of each item
// taken and of each descendant, from which the worker knows whom to retire.
type retryPlan struct {
	operator *Operator
	why      string
	ocr      *evidence.OCRChoice
	// restart, if set, is the change that restarts an item, in place of a retry's.
	restart ledger.Change

	mu sync.Mutex
	// byPath holds a plannedItem for each call, under its root and path.
	byPath *disksort.Sorter
	// mayHaveChildren is false while every item taken is known to have none.
	mayHaveChildren bool
}

type plannedItem struct {
	ID, Parent evidence.ItemID
	Taken      bool
}

func (o *Operator) newRetryPlan(why string) *retryPlan {
	return &retryPlan{operator: o, why: why, byPath: disksort.New(o.matter.Scratch)}
}

func (p *retryPlan) close() { _ = p.byPath.Close() }

func (p *retryPlan) add(row *ledger.Row) error {
	if row.Item.Record.IsRoot() {
		return nil
	}
	return p.put(&row.Item.Record, false)
}

func (p *retryPlan) take(row *ledger.Row) error { return p.put(&row.Item.Record, true) }

func (p *retryPlan) put(record *evidence.Record, taken bool) error {
	value, err := json.Marshal(plannedItem{ID: record.ItemID, Parent: record.ParentID, Taken: taken})
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	childless := record.Status == evidence.Extracted && record.Children != nil && *record.Children == 0
	p.mayHaveChildren = p.mayHaveChildren || taken && !childless
	// With this key, an item's descendants follow it, and their keys start with its own.
	return p.byPath.Add(fmt.Appendf(nil, "%s%s/", record.RootID, record.Path), value)
}

// carryOut does what was planned, and returns how many items will be extracted again.
func (p *retryPlan) carryOut(ctx context.Context) (int64, error) {
	byParent := disksort.New(p.operator.matter.Scratch)
	defer byParent.Close()
	if err := p.sortByParent(byParent); err != nil {
		return 0, err
	}
	if err := p.storeChildLists(ctx, byParent); err != nil {
		return 0, err
	}
	// A child whose parent is also taken waits for it, since its bytes may be about to
	// change. It must be waiting before the parent starts.
	var count atomic.Int64
	for _, awaitParent := range []bool{true, false} {
		err := each(ctx, taken(byParent, awaitParent), func(ctx context.Context, id evidence.ItemID) error {
			changed, err := p.retry(ctx, id, awaitParent)
			if changed && err == nil {
				count.Add(1)
			}
			return err
		})
		if err != nil {
			return count.Load(), err
		}
	}
	return count.Load(), nil
}

// The sorter by parent has three kinds of pair. Under an item's own id is the news
// that it was taken. Under its parent's id and its own is one pair that lists it as
// a child, and one more if it was taken.
const idLength = 32

var isTaken = []byte("taken")

func (p *retryPlan) sortByParent(byParent *disksort.Sorter) error {
	// outermost is the key of the last item taken that is not below another.
	var outermost []byte
	for pair, err := range p.byPath.Sorted() {
		var item plannedItem
		if err == nil {
			err = json.Unmarshal(pair.Value, &item)
		}
		if err != nil {
			return err
		}
		below := outermost != nil && bytes.HasPrefix(pair.Key, outermost)
		parent := item.Parent
		if parent == "" {
			parent = noParent
		}
		switch {
		case item.Taken:
			if !below {
				outermost = bytes.Clone(pair.Key)
			}
			err = errors.Join(byParent.Add([]byte(item.ID), isTaken), byParent.Add([]byte(parent+item.ID), isTaken))
		case below && len(pair.Key) > len(outermost):
			err = byParent.Add([]byte(parent+item.ID), nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noParent stands in for a root's parent. It has an id's length, and is no id.
const noParent evidence.ItemID = "--------------------------------"

func (p *retryPlan) storeChildLists(ctx context.Context, byParent *disksort.Sorter) error {
	matter := p.operator.matter
	storing := newBatch(ctx, 0, nil)
	var parent evidence.ItemID
	var list *spool.Spool
	endList := func() error {
		if list == nil {
			return nil
		}
		finished, key := list, childListKey(parent)
		list = nil
		err := finished.Finish()
		if err == nil {
			err = storing.start(func(ctx context.Context) error {
				defer finished.Close()
				return matter.Derived.Put(ctx, key, finished)
			})
		}
		if err != nil {
			return errors.Join(err, finished.Close())
		}
		return nil
	}
	for pair, err := range byParent.Sorted() {
		if err == nil && len(pair.Value) > 0 {
			continue
		}
		if err == nil && string(pair.Key[:idLength]) != string(parent) {
			err = endList()
			parent = evidence.ItemID(pair.Key[:idLength])
			list = spool.New(matter.Scratch, spool.SHA256)
		}
		if err == nil {
			_, err = fmt.Fprintf(list, "%s\n", pair.Key[idLength:])
		}
		if err != nil {
			if list != nil {
				err = errors.Join(err, list.Close())
			}
			return errors.Join(err, storing.wait())
		}
	}
	return errors.Join(endList(), storing.wait())
}

// taken yields once each item taken whose parent was taken too, or each of the others.
func taken(byParent *disksort.Sorter, withParent bool) iter.Seq2[evidence.ItemID, error] {
	return func(yield func(evidence.ItemID, error) bool) {
		var takenParent, last string
		for pair, err := range byParent.Sorted() {
			if err != nil {
				yield("", err)
				return
			}
			if len(pair.Value) == 0 {
				continue
			}
			parent, id := string(pair.Key[:idLength]), string(pair.Key[idLength:])
			switch {
			case id == "":
				takenParent = parent
			case id != last && (parent == takenParent) == withParent:
				last = id
				if !yield(evidence.ItemID(id), nil) {
					return
				}
			}
		}
	}
}

func (p *retryPlan) retry(ctx context.Context, id evidence.ItemID, awaitParent bool) (changed bool, err error) {
	_, err = p.operator.Update(ctx, id, func(row *ledger.Row) (event *ledger.Event, err error) {
		if p.restart != nil && !awaitParent {
			event, err = p.restart(row)
		} else {
			event, err = p.retryRow(row, awaitParent)
		}
		changed = err == nil
		return event, err
	})
	return changed, err
}

func (p *retryPlan) retryRow(row *ledger.Row, awaitParent bool) (*ledger.Event, error) {
	item := row.Item
	quarantinedRoot := item.Record.IsRoot() && item.Record.Status == evidence.Quarantined
	switch {
	case row.Work.Open() || quarantinedRoot && !row.Work.Dead():
		return nil, ledger.ErrNoChange
	case quarantinedRoot:
		// It stays quarantined, and only its later uploads are compared again.
		row.Work.Restart(evidence.IngestLane)
	case awaitParent:
		item.AwaitsParent = true
	default:
		extractAgain(row)
	}
	if p.ocr != nil {
		item.WantOCR = *p.ocr
	}
	return &ledger.Event{Type: ledger.Retried, Detail: p.why}, nil
}
