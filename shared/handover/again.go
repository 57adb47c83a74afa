package handover

import (
	"context"
	"errors"
	"fmt"

	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/volume"
)

// rewrite writes a recorded delivery's volume from its list of documents.
func (j *job) rewrite(ctx context.Context, d *deliveries.Delivery, outcome Outcome) (*Result, error) {
	// The report is of the matter as it stands, under the options that now apply.
	o := j.History.Options()
	o.SystemFiles = j.order.Options.SystemFiles
	culled, err := j.cull(ctx, culling{options: o, tables: j.tables()})
	if err != nil {
		return nil, err
	}
	defer culled.Close()
	if err := j.stage(ctx, culled, d, j.withoutWithheld(ctx, d.ListDocuments(ctx, j.matter.Derived))); err != nil {
		return nil, err
	}
	return j.publish(ctx, culled, d, outcome)
}

// withoutWithheld marks the documents whose upload has been quarantined, replaced or
// withdrawn since they were numbered. They keep their rows and lose their content.
func (j *job) withoutWithheld(ctx context.Context, documents volume.Documents) volume.Documents {
	return func(yield func(*deliveries.Document, error) bool) {
		root := new(evidence.Record)
		for d, err := range documents {
			if err == nil && d.Record.RootID != root.ItemID {
				root, err = j.root(ctx, d.Record)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if root.WrittenOff != "" && d.Record.IsRoot() && !d.NativeLost {
				// The file may have been lost and written off since it was delivered.
				d.NativeLost, err = nativeIsLost(ctx, j.matter, d.Record)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			// Only the verdict is taken. The rest of the row must stay as it was delivered.
			now := *d.Record
			now.Inherit(root)
			if now.Status == evidence.Quarantined || now.Withdrawn != "" {
				d.Record.Status = now.Status
				d.Record.Withdrawn = now.Withdrawn
				d.Record.Exception = ""
				d.Record.Metadata = evidence.Metadata{}
				d.TermHits = nil
			}
			if !yield(d, nil) {
				return
			}
		}
	}
}

func (j *job) root(ctx context.Context, r *evidence.Record) (*evidence.Record, error) {
	row, err := j.matter.Table.Load(ctx, r.RootID)
	if err != nil {
		return nil, fmt.Errorf("reading the row behind %q: %w", r.Path, err)
	}
	return &row.Item.Record, nil
}

// confirm answers an order for a folder that holds a finished volume. That is a
// success only if the order would add nothing to it.
func (j *job) confirm(ctx context.Context) (*Result, error) {
	held := j.volume.Holds
	taken := fmt.Errorf("%q already holds %s; give the next delivery a folder of its own", j.order.Out, held.Volume())
	if held.Matter != j.matter.ID || held.Number < 1 || held.Number > len(j.History) || j.order.Again > 0 && j.order.Again != held.Number {
		return nil, taken
	}
	d := j.History[held.Number-1]
	asked := j.order.Again > 0 || !d.Finished
	if !asked && (d.Number < len(j.History) || !j.order.Options.Equal(d.Options)) {
		return nil, taken
	}
	culled, err := j.cull(ctx, culling{options: j.order.Options, visit: func(f *cull.Family) error {
		if !asked && f.Master != nil {
			return taken
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	defer culled.Close()
	layout, err := volume.LayoutOf(d)
	if err != nil {
		return nil, err
	}
	if err := j.recheck(ctx, layout, d); errors.Is(err, volume.ErrDamaged) {
		return nil, fmt.Errorf("%w; custody deliver --again %d writes that volume to another folder", err, d.Number)
	} else if err != nil {
		return nil, err
	}
	if !d.Finished {
		if err := deliveries.Finish(ctx, j.ledger, d); err != nil {
			return nil, err
		}
	}
	return j.result(culled, d, Present), nil
}

// recheck passes a volume as it was numbered, or as rewrite would write it now.
func (j *job) recheck(ctx context.Context, layout *volume.Layout, d *deliveries.Delivery) error {
	documents := d.ListDocuments(ctx, j.matter.Derived)
	err := j.volume.Check(ctx, layout, d, documents)
	if errors.Is(err, volume.ErrDamaged) && j.volume.Check(ctx, layout, d, j.withoutWithheld(ctx, documents)) == nil {
		return nil
	}
	return err
}
