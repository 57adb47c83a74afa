package handover

import (
	"context"
	"errors"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
)

// lists gathers what a new delivery stores, and counts it in the delivery's row.
type lists struct {
	delivery     *deliveries.Delivery
	documents    *deliveries.List[deliveries.Document]
	masters      *deliveries.List[deliveries.Master]
	dispositions *deliveries.List[Disposition]
	byItem       dispositionSorter
}

func newLists(d *deliveries.Delivery, dir string) (*lists, error) {
	l := &lists{delivery: d, byItem: newDispositionSorter(dir)}
	var errs [3]error
	l.documents, errs[0] = deliveries.NewList[deliveries.Document](dir)
	l.masters, errs[1] = deliveries.NewList[deliveries.Master](dir)
	l.dispositions, errs[2] = deliveries.NewList[Disposition](dir)
	if err := errors.Join(errs[:]...); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lists) close() {
	_ = errors.Join(l.documents.Close(), l.masters.Close(), l.dispositions.Close(), l.byItem.Close())
}

func (l *lists) add(f *cull.Family) error {
	for _, m := range f.Members {
		r := m.Record
		// The reconciliation allowed no other state, so an item in one has changed since.
		final := r.Status == evidence.Extracted || r.Status == evidence.Excepted || r.WrittenOff != ""
		if !final && m.Fate != cull.Withdrawn && m.Fate != cull.Superseded {
			return ErrChanged
		}
	}
	if err := l.byItem.addFamily(f); err != nil || f.Master == nil {
		return err
	}
	l.count(f)
	for _, document := range f.Documents {
		if err := l.documents.Add(document); err != nil {
			return err
		}
	}
	return l.masters.Add(f.Master)
}

func (l *lists) count(f *cull.Family) {
	d := l.delivery
	size := int64(len(f.Documents))
	if f.Fate == cull.New {
		d.Families++
		d.Range.Count += size
		for _, document := range f.Documents {
			d.Bytes += document.Record.Bytes()
		}
		return
	}
	d.Overlaid += size
	if f.Corrected {
		d.Corrected += size
	}
	if f.Reassigned {
		d.Reassigned += size
	}
}

// end puts the lists' digests in the row.
func (l *lists) end() (err error) {
	if l.delivery.Documents, err = l.documents.End(); err != nil {
		return err
	}
	if l.delivery.Masters, err = l.masters.End(); err != nil {
		return err
	}
	l.delivery.Dispositions, err = l.dispositions.Fill(l.byItem.all())
	return err
}

func (l *lists) store(ctx context.Context, derived store.Blobs) error {
	return errors.Join(l.documents.Store(ctx, derived), l.masters.Store(ctx, derived), l.dispositions.Store(ctx, derived))
}
