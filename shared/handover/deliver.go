package handover

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"custody/shared/analysis/duplicates"
	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/nsrl"
	"custody/shared/handover/options"
	"custody/shared/handover/report"
	"custody/shared/handover/volume"
	"custody/shared/meter"
)

var (
	// ErrNotReady means that the Snapshot's Reconciliation forbids a delivery.
	ErrNotReady = errors.New("the matter is not ready to be delivered")
	// ErrChanged means that the matter is no longer as it was reconciled.
	ErrChanged = errors.New("the matter changed while it was being read, so nothing was delivered; " +
		"let the work finish and run the command again")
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
	// Counts are of the matter as it stands.
	report.Counts
	// Escaped counts the values that the load files hold in an escaped form.
	Escaped     int64
	SystemFiles *nsrl.Info
	// Sidecars is a line about the file manager's own files in the volume, if it has any.
	Sidecars string
}

// Deliver writes a volume of everything that is new.
//
// The order of writes is: the volume without its load file; the lists; the row,
// which fixes the numbers; the load file; and the event that says so. Before the
// row, a crash leaves nothing that counts. After it, the next call writes that
// same volume again from the lists, before anything else is numbered.
func (s *Snapshot) Deliver(ctx context.Context, order Order) (_ *Result, err error) {
	// A document that is held for redaction has been processed like any other.
	if r := s.Reconciliation; r.State != reconcile.Done && r.State != reconcile.InReview || r.Total.Items == 0 {
		return nil, ErrNotReady
	}
	if order.Again < 0 || order.Again > len(s.History) {
		return nil, options.Errorf("this matter has no delivery %d; it has had %d", order.Again, len(s.History))
	}
	v, err := volume.Open(order.Out)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, v.Close()) }()
	j := &job{Snapshot: s, order: order, volume: v, ledger: &ledger.Ledger{Table: s.matter.Table, Actor: order.Actor}}
	switch last := len(s.History) - 1; {
	case v.Holds != nil:
		return j.confirm(ctx)
	case order.Again > 0:
		return j.rewrite(ctx, s.History[order.Again-1], Repeated)
	case last >= 0 && !s.History[last].Finished:
		return j.rewrite(ctx, s.History[last], Resumed)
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
	o := j.order.Options
	d := &deliveries.Delivery{
		Format: deliveries.Format, Number: len(j.History) + 1, Options: o, Recipe: duplicates.Recipe, Range: j.History.Next(o.Prefix),
	}
	lists, err := newLists(d, j.matter.Scratch)
	if err != nil {
		return nil, err
	}
	defer lists.close()
	culled, err := j.cull(ctx, culling{options: o, tables: j.tables(), numbering: true, visit: func(f *cull.Family) error {
		if err := markLosses(ctx, j.matter, f.Documents); err != nil {
			return err
		}
		return lists.add(f)
	}})
	if err != nil {
		return nil, err
	}
	defer culled.Close()
	if !culled.Agrees(j.Reconciliation) || culled.Waterfall.Fates[cull.New] != (report.Amount{Items: d.Range.Count, Bytes: d.Bytes}) {
		return nil, ErrChanged
	}
	d.Time = culled.facts.Time
	d.Tool = culled.facts.Tool
	d.SystemFiles = culled.facts.SystemFiles
	if err := lists.end(); err != nil {
		return nil, err
	}
	if err := j.stage(ctx, culled, d, lists.documents.All()); err != nil {
		return nil, err
	}
	if err := lists.store(ctx, j.matter.Derived); err != nil {
		return nil, err
	}
	if j.only != nil {
		if err := j.only.Store(ctx, j.matter.Derived); err != nil {
			return nil, err
		}
	}
	if err := deliveries.Record(ctx, j.ledger, d); err != nil {
		return nil, err
	}
	return j.publish(ctx, culled, d, Fresh)
}

// stage writes and checks all of a volume, and leaves it looking unfinished.
func (j *job) stage(ctx context.Context, culled *draft, d *deliveries.Delivery, documents volume.Documents) error {
	layout, err := volume.LayoutOf(d)
	if err != nil {
		return err
	}
	counted := meter.Count(ctx, "Writing the volume", "documents", d.Range.Count+d.Overlaid, documents)
	written, err := j.volume.Write(ctx, j.matter, layout, counted)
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
	culled.facts.Volume = shown
	culled.facts.Escaped = written.Escaped
	culled.facts.Deliveries = slices.Concat(j.History[:d.Number-1], deliveries.History{shown}, j.History[min(d.Number, len(j.History)):])
	return culled.writePage(j.volume.Staging(), volume.ReportFile)
}

func (j *job) publish(ctx context.Context, culled *draft, d *deliveries.Delivery, outcome Outcome) (*Result, error) {
	if err := j.volume.Publish(j.matter.ID, d); err != nil {
		return nil, err
	}
	if err := deliveries.Finish(ctx, j.ledger, d); err != nil {
		return nil, err
	}
	return j.result(culled, d, outcome), nil
}

func (j *job) result(culled *draft, d *deliveries.Delivery, outcome Outcome) *Result {
	return &Result{
		Delivery: d, Outcome: outcome, Counts: culled.Counts, Escaped: culled.facts.Escaped, SystemFiles: culled.systemFiles,
		Sidecars: j.volume.Sidecars.Note(),
	}
}
