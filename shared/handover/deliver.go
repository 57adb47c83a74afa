package handover

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/nsrl"
	"custody/shared/handover/options"
	"custody/shared/handover/report"
	"custody/shared/handover/volume"
)

var (
	// ErrNotReady means that the Snapshot's Reconciliation forbids a delivery.
	ErrNotReady = errors.New("the matter is not ready to be delivered")
	// ErrUnknown means that a setting names a custodian or a delivery that the matter lacks.
	ErrUnknown = errors.New("this matter has no")
	// ErrChanged means that the matter is no longer as it was reconciled.
	ErrChanged = errors.New("the matter changed while it was being read, so nothing was delivered; let the work finish and run the command again")
)

// An Order asks for one volume.
type Order struct {
	// Out is the folder that is to be the volume.
	Out     string
	Options options.Options
	// Again, unless it is 0, is the number of an earlier delivery to write once
	// more, on its own options.
	Again int
	// Actor goes into the audit events.
	Actor string
}

// An Outcome says how a Result's volume came to be there.
type Outcome int

// The outcomes.
const (
	// Fresh is a new delivery.
	Fresh Outcome = iota
	// Resumed was numbered by a run that was interrupted. It leaves out whatever
	// has arrived since.
	Resumed
	// Repeated is a copy of a finished delivery.
	Repeated
	// Present was in the folder already, and has been checked again.
	Present
)

// A Result is a whole volume that has passed its check.
type Result struct {
	*deliveries.Delivery
	Outcome Outcome
	// Waterfall and Superseded are of the matter as it stands.
	Waterfall  report.Waterfall
	Superseded int64
	// Escaped counts the values that the load files hold in an escaped form.
	Escaped     int64
	SystemFiles *nsrl.Info
}

// Deliver writes a volume of everything that is new.
//
// The order of writes is: the volume without its load file; the lists; the row,
// which fixes the numbers; the load file; and the event that says so. Before the
// row, a crash leaves nothing that counts. After it, the next call writes that
// same volume again from the lists, before anything else is numbered.
func (c *Snapshot) Deliver(ctx context.Context, order Order) (_ *Result, err error) {
	// A document that is held for redaction has been processed like any other.
	if r := c.Reconciliation; r.State != reconcile.Done && r.State != reconcile.InReview || r.Total.Items == 0 {
		return nil, ErrNotReady
	}
	if order.Again < 0 || order.Again > len(c.History) {
		return nil, fmt.Errorf("%w delivery %d; it has had %d", ErrUnknown, order.Again, len(c.History))
	}
	v, err := volume.Open(order.Out)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, v.Close()) }()
	j := &job{Snapshot: c, order: order, volume: v, ledger: &ledger.Ledger{Table: c.matter.Table, Actor: order.Actor}}
	switch last := len(c.History) - 1; {
	case v.Holds != nil:
		return j.confirm(ctx)
	case order.Again > 0:
		return j.rewrite(ctx, c.History[order.Again-1], Repeated)
	case last >= 0 && !c.History[last].Finished:
		return j.rewrite(ctx, c.History[last], Resumed)
	}
	return j.deliver(ctx)
}

type job struct {
	*Snapshot
	order  Order
	volume *volume.Volume
	ledger *ledger.Ledger
}

func (j *job) tables() string { return filepath.Join(j.volume.Staging(), volume.TablesFolder) }

func (j *job) deliver(ctx context.Context) (*Result, error) {
	t := j.order.Options
	documents, err := deliveries.NewList[deliveries.Document](j.matter.Scratch)
	if err != nil {
		return nil, err
	}
	defer documents.Close()
	masters, err := deliveries.NewList[deliveries.Master](j.matter.Scratch)
	if err != nil {
		return nil, err
	}
	defer masters.Close()

	dispositions, err := deliveries.NewList[Disposition](j.matter.Scratch)
	if err != nil {
		return nil, err
	}
	defer dispositions.Close()
	byItem := newDispositionSorter(j.matter.Scratch)
	defer byItem.Close()

	d := &deliveries.Delivery{Format: deliveries.Format, Number: len(j.History) + 1, Options: t, Recipe: cull.Recipe, Range: j.History.Next(t.Prefix)}
	s, err := j.draft(ctx, t, j.tables(), func(f *cull.Family) error {
		for _, m := range f.Members {
			// The reconciliation allowed none of these, so they have come since.
			if r := m.Record; r.Status != evidence.Extracted && r.Status != evidence.Excepted && r.WrittenOff == "" {
				return ErrChanged
			}
		}
		return errors.Join(byItem.addFamily(f), enter(f, d, documents, masters))
	})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if !s.Agrees(j.Reconciliation) || s.Waterfall.Fates[cull.New] != (report.Amount{Items: d.Range.Count, Bytes: d.Bytes}) {
		return nil, ErrChanged
	}
	d.Time, d.Tool, d.SystemFiles = s.facts.Time, s.facts.Tool, s.facts.SystemFiles
	if d.Documents, err = documents.End(); err != nil {
		return nil, err
	}
	if d.Masters, err = masters.End(); err != nil {
		return nil, err
	}
	if d.Dispositions, err = dispositions.Fill(byItem.all()); err != nil {
		return nil, err
	}
	if err := j.stage(ctx, s, d, documents.All()); err != nil {
		return nil, err
	}
	if err := errors.Join(documents.Store(ctx, j.matter.Derived), masters.Store(ctx, j.matter.Derived), dispositions.Store(ctx, j.matter.Derived)); err != nil {
		return nil, err
	}
	if err := deliveries.Record(ctx, j.ledger, d); err != nil {
		return nil, err
	}
	return j.publish(ctx, s, d, Fresh)
}

// enter adds what a family needs delivered to the lists, and counts it in d.
func enter(f *cull.Family, d *deliveries.Delivery, documents *deliveries.List[deliveries.Document], masters *deliveries.List[deliveries.Master]) error {
	if f.Master == nil {
		return nil
	}
	if f.Fate == cull.New {
		d.Families++
	}
	for _, document := range f.Documents {
		if document.Overlay {
			d.Overlaid++
		} else {
			d.Range.Count++
			d.Bytes += document.Record.Bytes()
		}
		if err := documents.Add(document); err != nil {
			return err
		}
	}
	return masters.Add(f.Master)
}

// stage writes and checks all of a volume, and leaves it looking unfinished.
func (j *job) stage(ctx context.Context, s *draft, d *deliveries.Delivery, documents volume.Documents) error {
	layout, err := volume.NewLayout(d.Options)
	if err != nil {
		return err
	}
	written, err := j.volume.Write(ctx, j.matter, layout, documents)
	if err != nil {
		return err
	}
	if err := j.volume.Check(ctx, layout, d, documents); err != nil {
		return err
	}
	d.LoadFile = written.LoadFile

	// The page is seen only once the volume is finished.
	shown := new(*d)
	shown.Finished = true
	s.facts.Volume, s.facts.Escaped = shown, written.Escaped
	s.facts.Deliveries = slices.Concat(j.History[:d.Number-1], deliveries.History{shown}, j.History[min(d.Number, len(j.History)):])
	return s.writePage(j.volume.Staging(), volume.ReportFile)
}

func (j *job) publish(ctx context.Context, s *draft, d *deliveries.Delivery, outcome Outcome) (*Result, error) {
	if err := j.volume.Publish(j.matter.ID, d); err != nil {
		return nil, err
	}
	if err := deliveries.Finish(ctx, j.ledger, d); err != nil {
		return nil, err
	}
	return s.result(d, outcome), nil
}

func (s *draft) result(d *deliveries.Delivery, outcome Outcome) *Result {
	return &Result{Delivery: d, Outcome: outcome, Waterfall: s.Waterfall, Superseded: s.Superseded, Escaped: s.facts.Escaped, SystemFiles: s.list}
}
